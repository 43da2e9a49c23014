//! The part of a save that belongs to no entity: a loop over the world's list of states.

use std::cell::Cell;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::body::{Heading, SavedKind, Section};
use super::codec::{self, Items};
use super::migration::OldValue;
use super::registry::Registry;
use super::saved::Saved;
use super::{renames, round_trip};
use crate::error::{Error, ErrorKind, Faults};
use crate::state::{Resource, SaveReader, SaveWriter, SavedValue, StateType};
use crate::util::name::ShortName;
use crate::world::{StateImages, World};

/// A resource in the program's list of those that a save may hold.
pub struct SavedResource(&'static StateType);

inventory::collect!(SavedResource);

impl SavedResource {
    /// The entry of `T`.
    pub const fn of<T: Resource>() -> Self {
        Self(StateType::of::<T>())
    }
}

impl SaveWriter {
    /// Writes a value under a name that stays the same in later builds, as version `version` from 1.
    ///
    /// # Errors
    ///
    /// If it cannot be encoded, or would not load as it is.
    pub fn write<T: Serialize + DeserializeOwned>(
        &mut self,
        name: &'static str,
        version: u32,
        value: &T,
    ) -> Result<(), Error> {
        self.write_checked(name, version, value, false)
    }

    fn write_checked<T: Serialize + DeserializeOwned>(
        &mut self,
        name: &'static str,
        version: u32,
        value: &T,
        is_lossy: bool,
    ) -> Result<(), Error> {
        let refusal = |cause: &str| {
            let cause = cause.replace("#[component(", "#[resource(");
            Error::new(
                ErrorKind::NotSaveable,
                format!("cannot save `{}`: {cause}", ShortName::of::<T>()),
            )
        };
        let mut bytes = Vec::new();
        codec::begin_array(&mut bytes, 1);
        codec::write(&mut bytes, value).map_err(|cause| refusal(&cause))?;
        for copy in Items::of(&bytes).expect("it is an array").read::<T>() {
            let (copy, notes) =
                copy.map_err(|cause| refusal(&format!("it would not load: {cause}")))?;
            if !is_lossy {
                round_trip::check(value, &copy, notes.short).map_err(refusal)?;
            }
        }
        self.0.push(SavedValue { name, version, bytes });
        Ok(())
    }
}

impl<'a> SaveReader<'a> {
    /// The value that was written under `name`, in whichever version it had.
    pub fn get(&self, name: &str) -> Option<OldValue<'a>> {
        let (value, is_read) =
            &self.0[self.0.binary_search_by_key(&name, |(value, _)| value.name).ok()?];
        is_read.set(true);
        Some(OldValue { version: value.version, item: value.bytes })
    }

    /// `sections` are of the kind `Resource`, and sorted by name.
    pub(super) fn new(sections: &[Section<'a>]) -> Self {
        let values = sections.iter().flat_map(|Section { heading, values }| {
            values.split().map(|bytes| SavedValue {
                name: heading.name,
                version: heading.version,
                bytes,
            })
        });
        Self(values.map(|value| (value, Cell::new(false))).collect())
    }

    /// The names that no state has asked for.
    pub(super) fn unread(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(|(_, is_read)| !is_read.get()).map(|(value, _)| value.name)
    }
}

/// The derived `WorldState::save`.
///
/// # Errors
///
/// As for `SaveWriter::write`.
pub fn save_state<T: Saved>(value: &T, to: &mut SaveWriter) -> Result<(), Error> {
    to.write_checked(T::NAME, T::VERSION, value, T::IS_LOSSY)
}

/// The derived `WorldState::load`.
///
/// # Errors
///
/// If the saved value does not fit `T`.
pub fn load_state<T: Saved>(from: &SaveReader<'_>) -> Result<Option<T>, Error> {
    let Some(old) = from.get(T::NAME) else { return Ok(None) };
    let versions = || format!("it has version {}, and the type {}", old.version, T::VERSION);
    let (kind, result) = match T::MIGRATE {
        _ if old.version > T::VERSION => (
            ErrorKind::NewerSave,
            Err(format!("{}\nhelp: load it with a newer program", versions())),
        ),
        _ if old.version == T::VERSION => {
            let value = codec::read(old.item)
                .and_then(|value| renames::check(&value, old.item).map(|()| value));
            let help = "\nhelp: give a new field `#[serde(default)]`; for another change, raise `version` and add `migrate`";
            (ErrorKind::ChangedComponent, value.map_err(|cause| cause + help))
        }
        Some(migrate) => (ErrorKind::ChangedComponent, migrate(old)),
        None => {
            let cause = format!("{}\nhelp: give the type `migrate = some_function`", versions());
            (ErrorKind::ChangedComponent, Err(cause))
        }
    };
    result.map(Some).map_err(|cause| {
        Error::new(
            kind,
            format!("cannot load {:?} as `{}`: {cause}", T::NAME, ShortName::of::<T>()),
        )
    })
}

/// Appends a section for each value that a state writes, and returns whether there is one.
pub(super) fn write_states(
    world: &World,
    registry: &Registry,
    out: &mut Vec<u8>,
) -> Result<bool, Error> {
    let (mut writer, mut faults) = (SaveWriter(Vec::new()), Faults::default());
    for ty in world.state_types() {
        if !world.left_out.of_saves.contains(&ty.label.id) {
            world.state_of(ty).1.save_any(&mut writer).unwrap_or_else(|error| faults.push(error));
        }
    }
    faults.take()?;
    writer.0.sort_by_key(|value| value.name);
    for (index, &SavedValue { name, version, ref bytes }) in writer.0.iter().enumerate() {
        if registry.named(name).is_some() || index > 0 && writer.0[index - 1].name == name {
            let message =
                format!("two types have `save = {name:?}`\nhelp: give the newer one another name");
            return Err(Error::new(ErrorKind::DuplicateSaveName, message));
        }
        let (entities, runs, disabled) = Default::default();
        let heading =
            Heading { name, version, kind: SavedKind::Resource, entities, runs, disabled };
        codec::write(out, &heading).expect("a heading can be written");
        out.extend(bytes);
    }
    Ok(!writer.0.is_empty())
}

/// Has each state read its part of a save. It changes none.
pub(super) fn stage_states(world: &World, from: &SaveReader<'_>) -> Result<StateImages, Error> {
    let mut images = StateImages::default();
    if from.0.is_empty() {
        return Ok(images);
    }
    inventory::iter::<SavedResource>().for_each(|resource| _ = world.core.state_cell(resource.0));
    for ty in world.state_types() {
        if let Some(image) = world.state_of(ty).1.load_any(from)? {
            images.push(ty, image, world.core.version());
        }
    }
    Ok(images)
}
