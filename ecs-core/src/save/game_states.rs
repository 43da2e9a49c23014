//! The states of a game in a save.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

use super::codec;
use super::envelope::damaged;
use super::migration::{Migrate, OldValue};
use super::saved::Saved;
use super::states::{SavedResource, encode_checked, read_checked};
use crate::error::Error;
use crate::game_state::{DespawnOnExit, State, States};
use crate::state::{SaveReader, SaveWriter, StateType};

/// A type of states that has `save`.
pub trait SavedStates: States + Saved {
    /// The name of its `DespawnOnExit`.
    const SCOPE: &'static str;
}

impl<S: SavedStates> Saved for DespawnOnExit<S> {
    const NAME: &'static str = S::SCOPE;
    const VERSION: u32 = S::VERSION;
    const IS_LOSSY: bool = S::IS_LOSSY;
    const MIGRATE: Option<Migrate<Self>> =
        if S::MIGRATE.is_some() { Some(|old| old.read_saved().map(Self)) } else { None };
}

impl<S: States + Serialize> Serialize for DespawnOnExit<S> {
    fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de, S: States + Deserialize<'de>> Deserialize<'de> for DespawnOnExit<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        S::deserialize(deserializer).map(Self)
    }
}

impl SavedResource {
    /// The entry of `State<S>`.
    pub const fn of_states<S: SavedStates>() -> Self {
        Self {
            ty: StateType::of::<State<S>>(),
            after_load: |world| {
                world.list_states::<S>();
                world.core.activity.states_are_due = true;
            },
        }
    }
}

/// Each of its states is one item, which a migration can be given.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedState {
    current: ByteBuf,
    next: Option<ByteBuf>,
    previous: Option<ByteBuf>,
    left: Vec<ByteBuf>,
    stay: u64,
}

/// # Errors
///
/// As for `SaveWriter::write`.
pub fn save_game_state<S: SavedStates>(state: &State<S>, to: &mut SaveWriter) -> Result<(), Error> {
    let State { current, next, previous, left, stay } = state;
    let one = |state: &S| encode_checked(state, S::IS_LOSSY).map(ByteBuf::from);
    let (next, previous) =
        (next.as_ref().map(one).transpose()?, previous.as_ref().map(one).transpose()?);
    let left = left.iter().map(one).collect::<Result<_, _>>()?;
    to.write(
        S::NAME,
        S::VERSION,
        &SavedState { current: one(current)?, next, previous, left, stay: *stay },
    )
}

/// # Errors
///
/// If a saved state does not fit `S`.
pub fn load_game_state<S: SavedStates>(from: &SaveReader<'_>) -> Result<Option<State<S>>, Error> {
    let Some(OldValue { version, item }) = from.get(S::NAME) else { return Ok(None) };
    let SavedState { current, next, previous, left, stay } = codec::read(item).map_err(damaged)?;
    let one =
        |bytes: ByteBuf| read_checked(OldValue { version, item: codec::take(&mut &bytes[..])? });
    let (next, previous) = (next.map(one).transpose()?, previous.map(one).transpose()?);
    Ok(Some(State {
        current: one(current)?,
        next,
        previous,
        left: left.into_iter().map(one).collect::<Result<_, _>>()?,
        stay,
    }))
}
