//! The values of a save that belong to no entity: resources, and what systems keep.

use std::any::Any;
use std::cell::Cell;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::codec::{self, Decode};
use super::envelope::damaged;
use super::migration::{OldValue, check_version};
use super::registry::Registry;
use super::saved::{Saved, Serde};
use super::{renames, round_trip};
use crate::component::Probe;
use crate::error::{Error, ErrorKind, Faults};
use crate::param::KeepsValue;
use crate::state::{
    Encoded, Resource, SaveReader, SaveWriter, SavedValue, StateType, StoredValues, ValueCodec,
};
use crate::util::name::ShortName;
use crate::util::panics::Panics;
use crate::world::{StateImages, World};

/// A resource in the program's list of those that a save may hold.
pub struct SavedResource {
    pub(super) ty: &'static StateType,
    /// What a world that has loaded it needs beside.
    pub(super) after_load: fn(&mut World),
}

inventory::collect!(SavedResource);

impl SavedResource {
    /// The entry of `T`.
    pub const fn of<T: Resource>() -> Self {
        Self { ty: StateType::of::<T>(), after_load: |_| {} }
    }
}

/// The bytes of a value that would load as it is.
pub(super) fn encode_checked<T: Serde>(value: &T, is_lossy: bool) -> Result<Vec<u8>, Error> {
    encode_for(value, is_lossy, codec::decode)
}

fn encode_for<T: Serialize>(
    value: &T,
    is_lossy: bool,
    decode: Decode<T>,
) -> Result<Vec<u8>, Error> {
    let refusal = |cause: &str| {
        let cause = cause.replace("#[component(", "#[resource(");
        Error::new(
            ErrorKind::NotSaveable,
            format!("cannot save `{}`: {cause}", ShortName::of::<T>()),
        )
    };
    let mut bytes = Vec::new();
    codec::write(&mut bytes, value).map_err(|cause| refusal(&cause))?;
    let item = codec::take(&mut &bytes[..])
        .map_err(|error| refusal(&format!("it would not load: {error}")))?;
    let (copy, notes) =
        decode(item).map_err(|cause| refusal(&format!("it would not load: {cause}")))?;
    if !is_lossy {
        round_trip::check(value, &copy, notes.short).map_err(refusal)?;
    }
    Ok(bytes)
}

/// A value as its type has it now.
pub(super) fn read_checked<T: Saved>(old: OldValue<'_>) -> Result<T, Error> {
    const HELP: &str = "\nhelp: give a new field `#[serde(default)]`; for another change, raise `version` and add `migrate`";
    let help = if old.version == T::VERSION { HELP } else { "" };
    let value = check_version(old.version, T::VERSION, T::MIGRATE.is_some()).and_then(|()| {
        old.read_saved().map_err(|cause| (ErrorKind::ChangedComponent, cause + help))
    });
    value.map_err(|(kind, cause)| {
        Error::new(
            kind,
            format!("cannot load {:?} as `{}`: {cause}", T::NAME, ShortName::of::<T>()),
        )
    })
}

#[cold]
pub(super) fn duplicate_name(name: &str) -> Error {
    Error::new(
        ErrorKind::DuplicateSaveName,
        format!("two types have `save = {name:?}`\nhelp: give the newer one another name"),
    )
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
        if version == 0 {
            return Err(Error::new(
                ErrorKind::NotSaveable,
                format!("cannot save {name:?}: the first version is 1"),
            ));
        }
        self.values.push(SavedValue {
            name,
            version,
            bytes: Encoded::Done(encode_checked(value, false)?),
        });
        Ok(())
    }

    /// All that `write` writes, for a system or a parameter.
    pub(crate) fn gather(
        write: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<StoredValues, Error> {
        let mut writer = Self { values: Vec::new(), defers: false };
        write(&mut writer)?;
        writer.sort()?;
        writer
            .values
            .into_iter()
            .map(|it| Ok((it.name.to_owned(), it.version, it.bytes.finish()?.into())))
            .collect()
    }

    fn sort(&mut self) -> Result<(), Error> {
        self.values.sort_by_key(|value| value.name);
        self.values
            .array_windows()
            .find(|[a, b]| a.name == b.name)
            .map_or(Ok(()), |[it, _]| Err(duplicate_name(it.name)))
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

    /// The values are sorted by name, and each is one item.
    pub(super) fn new(values: impl IntoIterator<Item = (&'a str, u32, &'a [u8])>) -> Self {
        Self(
            values
                .into_iter()
                .map(|(name, version, bytes)| {
                    (SavedValue { name, version, bytes }, Cell::new(false))
                })
                .collect(),
        )
    }

    /// Has `read` read what `gather` gave.
    pub(crate) fn with_stored<R>(
        values: &'a StoredValues,
        read: impl FnOnce(&Self) -> Result<R, Error>,
    ) -> Result<R, Error> {
        if !values.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(damaged("a value is listed twice or out of order"));
        }
        let items = values
            .iter()
            .map(|(name, version, bytes)| Ok((&**name, *version, codec::take(&mut &bytes[..])?)));
        read(&Self::new(items.collect::<Result<Vec<_>, Error>>()?))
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
pub fn save_state<T: Saved>(
    value: &T,
    clone: Option<fn(&T) -> Box<dyn Any + Send>>,
    to: &mut SaveWriter,
) -> Result<(), Error> {
    let bytes = match clone.filter(|_| to.defers).map(|clone| clone(value)) {
        Some(copy) => Encoded::Later(Box::new(move || {
            encode_checked::<T>(copy.downcast_ref().expect("it is a clone"), T::IS_LOSSY)
        })),
        None => Encoded::Done(encode_checked(value, T::IS_LOSSY)?),
    };
    to.values.push(SavedValue { name: T::NAME, version: T::VERSION, bytes });
    Ok(())
}

/// The derived `WorldState::load`.
///
/// # Errors
///
/// If the saved value does not fit `T`.
pub fn load_state<T: Saved>(from: &SaveReader<'_>) -> Result<Option<T>, Error> {
    from.get(T::NAME).map(read_checked).transpose()
}

// To ask for `DeserializeOwned` would fail the build of a program that has a `Local<&'static str>`.
impl<P: KeepsValue<Value: Serialize + Deserialize<'static> + Send + 'static>> Probe<P> {
    /// Saves the parameter's value.
    pub const CODEC: Option<&'static ValueCodec> =
        Some(&ValueCodec { write: write_kept::<P::Value>, read: read_kept::<P::Value> });
}

fn write_kept<T: Serialize + Deserialize<'static> + 'static>(
    value: &(dyn Any + Send),
    to: &mut SaveWriter,
) -> Result<(), Error> {
    let bytes = encode_for::<T>(
        value.downcast_ref().expect("a value keeps its type"),
        false,
        codec::decode_copying,
    )?;
    to.values.push(SavedValue { name: "", version: 1, bytes: Encoded::Done(bytes) });
    Ok(())
}

fn read_kept<T: Serialize + Deserialize<'static> + Send + 'static>(
    from: &SaveReader<'_>,
) -> Result<Option<Box<dyn Any + Send>>, Error> {
    let value =
        from.get("").map(|old| renames::read::<T>(old.item, codec::decode_copying)).transpose();
    let refusal = |cause| {
        Error::new(
            ErrorKind::ChangedComponent,
            format!("cannot load it as `{}`: {cause}", ShortName::of::<T>()),
        )
    };
    Ok(value.map_err(refusal)?.map(|value| Box::new(value) as _))
}

/// The types of the world's states, and of all resources that a save may hold.
pub(super) fn all_states(world: &World) -> SmallVec<[&'static StateType; 16]> {
    inventory::iter::<SavedResource>().for_each(|resource| _ = world.core.state_cell(resource.ty));
    world.state_types()
}

pub(super) fn write_states(
    world: &World,
    writer: &mut SaveWriter,
    faults: &mut Faults,
) -> Result<(), Error> {
    for ty in world
        .state_types()
        .into_iter()
        .filter(|ty| !ty.is_local && !world.left_out.of_saves.contains(&ty.label.id))
    {
        world.state_of(ty).1.save_any(writer).unwrap_or_else(|error| faults.push(error));
    }
    writer.sort()?;
    let registry = Registry::get()?;
    writer
        .values
        .iter()
        .find(|it| registry.named(it.name).is_some())
        .map_or(Ok(()), |it| Err(duplicate_name(it.name)))
}

/// The states that a save has values for.
#[derive(Default)]
pub(super) struct LoadedStates {
    pub(super) images: StateImages,
    pub(super) types: Vec<&'static StateType>,
}

impl LoadedStates {
    /// Has each state read its part of a save. It changes none.
    pub(super) fn new(world: &World, from: &SaveReader<'_>) -> Result<Self, Error> {
        let mut loaded = Self::default();
        for ty in if from.0.is_empty() { SmallVec::new() } else { all_states(world) } {
            if let Some(image) = world.state_of(ty).1.load_any(from)? {
                loaded.images.push(ty, image, world.core.version());
                loaded.types.push(ty);
            }
        }
        Ok(loaded)
    }

    pub(super) fn has(&self, ty: &StateType) -> bool {
        self.types.iter().any(|other| other.label.id == ty.label.id)
    }

    /// What they replace is dropped with `self`.
    pub(super) fn commit(&mut self, world: &mut World, panics: &mut Panics) {
        self.images.commit(world, panics);
        inventory::iter::<SavedResource>()
            .filter(|it| self.has(it.ty))
            .for_each(|it| (it.after_load)(world));
    }
}
