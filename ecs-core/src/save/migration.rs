//! What a migration hook is given.

use std::fmt;

use serde::Deserialize;

use super::saved::Saved;
use super::{codec, renames};
use crate::error::{Error, ErrorKind};

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// A migration hook, with its error as text.
pub type Migrate<T> = fn(OldValue<'_>) -> Result<T, String>;

/// Runs the function that `migrate` names.
pub fn migrate<T, E: Into<Cause>>(
    hook: fn(OldValue<'_>) -> Result<T, E>,
    old: OldValue<'_>,
) -> Result<T, String> {
    hook(old).map_err(|error| error.into().to_string())
}

/// A component, or one element of a buffer, as an older version of its type saved it.
///
/// ```
/// use ecs_core::{Component, Error, OldValue};
/// use serde::{Deserialize, Serialize};
///
/// #[derive(Component, Serialize, Deserialize)]
/// #[component(save = "game.stamina", version = 2, migrate = from_points)]
/// struct Stamina { fraction: f32 }
///
/// fn from_points(old: OldValue) -> Result<Stamina, Error> {
///     Ok(Stamina { fraction: f32::from(old.read::<u8>()?) / 100.0 })
/// }
/// ```
#[derive(Clone, Copy)]
pub struct OldValue<'a> {
    pub(super) version: u32,
    pub(super) item: &'a [u8],
}

impl<'a> OldValue<'a> {
    /// The `version` that the type had, which is 1 if it gave none.
    pub fn version(self) -> u32 {
        self.version
    }

    /// The value as a `T`, which has the shape of that version. Its entities are remapped.
    ///
    /// # Errors
    ///
    /// If the value has another shape.
    pub fn read<T: Deserialize<'a>>(self) -> Result<T, Error> {
        codec::read(self.item).map_err(|cause| Error::new(ErrorKind::ChangedComponent, cause))
    }
}

impl OldValue<'_> {
    /// As the type has it now. Its version must be one that the type can read.
    pub(super) fn read_saved<T: Saved>(self) -> Result<T, String> {
        match T::MIGRATE {
            Some(migrate) if self.version < T::VERSION => migrate(self),
            _ => renames::read(self.item, codec::decode),
        }
    }
}

/// Refuses a saved version that a type cannot read.
pub(super) fn check_version(
    saved: u32,
    own: u32,
    migrates: bool,
) -> Result<(), (ErrorKind, String)> {
    let refuse = |kind, help: &str| {
        Err((kind, format!("it has version {saved}, and the type {own}\nhelp: {help}")))
    };
    if saved > own {
        refuse(ErrorKind::NewerSave, "load it with a newer program")
    } else if saved < own && !migrates {
        refuse(ErrorKind::ChangedComponent, "give the type `migrate = some_function`")
    } else {
        Ok(())
    }
}

impl fmt::Debug for OldValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OldValue").field("version", &self.version).finish_non_exhaustive()
    }
}
