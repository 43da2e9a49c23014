//! The ids in a generic field that has neither a mark nor a bound.
//!
//! The derive cannot ask such a type for a trait, and a bound of its own would refuse the many
//! arguments that hold no id. So the actual type is looked at when the program runs.

use std::any::type_name;

use super::erased::standard_mapping;
use super::{BundleTypes, ComponentType, Reach};
use crate::entity::{Entity, Mapper, is_unwind_safe};
use crate::error::{Error, ErrorKind};
use crate::util::name::ShortName;

impl Reach {
    /// That of a `T` for which the derive found no mapping.
    #[inline]
    pub fn of<T: ?Sized>(has_room: bool) -> Self {
        let name = type_name::<T>();
        if !has_room {
            Self::NoIds
        } else if standard_mapping::<T>().is_some() {
            Self::Mapped(name)
        // The name shows an id behind a lock.
        } else if !is_unwind_safe::<T>() || name.contains(type_name::<Entity>()) {
            Self::Hidden(name)
        } else {
            Self::NoIds
        }
    }

    /// That of two parts together.
    #[inline]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::NoIds, _) | (Self::Mapped(_), Self::Hidden(_)) => other,
            _ => self,
        }
    }

    /// That of a part which cannot be written.
    #[inline]
    pub fn unwritable(self) -> Self {
        if let Self::Mapped(name) = self { Self::Hidden(name) } else { self }
    }

    /// Whether there may be an id.
    #[inline]
    pub fn has_ids(self) -> bool {
        !matches!(self, Self::NoIds)
    }

    /// For an `Owner` inside another type, where nobody has been able to ask before the ids are rewritten.
    ///
    /// # Panics
    ///
    /// If an id may be hidden.
    #[inline]
    #[track_caller]
    pub fn require<Owner>(self) {
        if let Self::Hidden(name) = self {
            panic!("`{}` {}", ShortName::of::<Owner>(), refusal(name));
        }
    }
}

#[cold]
fn refusal(name: &'static str) -> String {
    format!(
        "holds a `{}`, and the entities that may be in it cannot be remapped\n\
         help: mark the generic field `#[entities]`, and add `#[derive(MapEntities)]` to each type of your \
         own around an id\n\
         help: if the field holds no id, or its ids are to stay as they are, mark it `#[entities(skip)]`",
        ShortName(name)
    )
}

/// Rewrites the ids in a `T` whose [`Reach`] is `Mapped`, and leaves any other alone.
#[inline]
pub fn map_generic<T: ?Sized>(value: &mut T, map: Mapper<'_>) {
    if let Some(map_entities) = standard_mapping::<T>() {
        map_entities(value, map);
    }
}

impl ComponentType {
    /// Whether `map_entities` is present, and has anything to do for these generic arguments.
    #[inline]
    pub(crate) fn has_ids(&self) -> bool {
        self.map_entities.is_some()
            && (self.options.holds_entities
                || self.options.reach.is_some_and(|reach| reach().has_ids()))
    }

    /// Refuses a type in which `map_entities` may pass over an id. Call it before the first change.
    #[inline]
    pub(crate) fn check_ids(&self) -> Result<(), Error> {
        match self.options.reach.map(|reach| reach()) {
            Some(Reach::Hidden(name)) => {
                Err(Error::new(ErrorKind::NotRemappable, format!("`{self}` {}", refusal(name))))
            }
            _ => Ok(()),
        }
    }
}

impl BundleTypes {
    /// Whether `check_ids` has anything to ask.
    pub(crate) const fn has_generic_ids(self) -> bool {
        match self {
            Self::One(ty) => ty.options.reach.is_some(),
            Self::Many([]) => false,
            Self::Many([first, rest @ ..]) => {
                first.has_generic_ids() || Self::Many(rest).has_generic_ids()
            }
        }
    }

    /// For a bundle that is recorded where it can hold a placeholder.
    ///
    /// # Panics
    ///
    /// If playback may pass over one.
    #[track_caller]
    pub(crate) fn require_ids(self) {
        match self {
            Self::One(ty) => {
                if let Err(error) = ty.check_ids() {
                    panic!("cannot record a command: {error}");
                }
            }
            Self::Many(parts) => {
                for part in parts {
                    part.require_ids();
                }
            }
        }
    }
}
