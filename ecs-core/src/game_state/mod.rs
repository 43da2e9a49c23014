//! The states of a game, such as "playing" and "paused".
//!
//! A [`State`] is a resource that only this module writes. A change is asked for at any time, and made by the
//! schedule at its next playback point (`schedule/transitions.rs`).

mod changes;
mod value;

use std::fmt::Debug;

use ecs_macros::Component;

pub use changes::{is_local_state, state_if};
pub use value::State;

use crate::component::{HashFn, StateHasher};
use crate::state::hash_with;

/// A type whose values are the states that a game can be in. Only [the derive](macro@crate::States) implements it.
///
/// See [`States`](macro@crate::States) for an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a type of states",
    label = "not `States`",
    note = "add `#[derive(States, Clone, Debug, PartialEq)]` to it"
)]
pub trait States: Clone + Debug + PartialEq + Send + Sync + 'static {
    #[doc(hidden)]
    const STATE_HASH: Option<HashFn<Self>>;
    #[doc(hidden)]
    const IS_LOCAL: bool;

    #[doc(hidden)]
    fn __save(_: &State<Self>, _: &mut crate::SaveWriter) -> Result<(), crate::Error> {
        Ok(())
    }

    #[doc(hidden)]
    fn __load(_: &crate::SaveReader<'_>) -> Result<Option<State<Self>>, crate::Error> {
        Ok(None)
    }
}

fn hash_state<S: States>(state: &S, hasher: &mut StateHasher) {
    hash_with(state, S::STATE_HASH, hasher);
}

/// Has its entity despawned when the world leaves this state: after the `on_exit` systems, and before those of
/// `on_enter`. A prefab stays.
///
/// ```
/// # use ecs_core::prelude::*;
/// #[derive(States, Clone, Debug, PartialEq)]
/// enum Screen { Title, Game }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new());
/// let logo = world.set_state(Screen::Title).spawn(DespawnOnExit(Screen::Title));
/// schedule.update(world.set_state(Screen::Game), 0.01)?;
/// assert!(!world.contains(logo));
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(clone)]
#[doc(alias = "StateScoped")]
pub struct DespawnOnExit<S: States>(
    #[entities(skip)]
    #[state_hash(with = hash_state)]
    pub S,
);
