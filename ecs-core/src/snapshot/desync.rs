//! Where two runs first differ.

use std::fmt;

use super::survey::{PARTS, Spot};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::schedule::Place;

/// The first difference between two runs, as [`Schedule::sync_test`](crate::Schedule::sync_test) or
/// [`Schedule::find_desync`](crate::Schedule::find_desync) found it. It prints as a sentence.
#[derive(Clone, PartialEq, Eq)]
pub struct Desync {
    place: Place,
    entity: Option<Entity>,
    name: String,
    field: String,
    /// `None` if the difference did not come again when it was looked for.
    values: Option<[String; 2]>,
}

impl Desync {
    pub(super) fn new(place: Place, spots: Option<[Spot; 2]>) -> Self {
        let Some([ours, theirs]) = spots else {
            return Self {
                place,
                entity: None,
                name: String::new(),
                field: String::new(),
                values: None,
            };
        };
        let entity = [ours.entity, theirs.entity]
            .into_iter()
            .flatten()
            .min_by_key(|it| (it.index(), it.generation()));
        let value = |spot: &Spot| {
            if spot.entity == entity { spot.value.clone() } else { "no such entity".to_owned() }
        };
        Self {
            place,
            entity,
            values: Some([value(&ours), value(&theirs)]),
            name: ours.name,
            field: ours.field,
        }
    }

    /// The tick, or outside a group with a clock the frame.
    pub fn tick(&self) -> u64 {
        self.place.tick
    }

    /// The system after whose turn the runs differ. At a playback point, the first whose commands have played. `None` if they
    /// differ between two ticks, as they do after other inputs.
    pub fn system(&self) -> Option<&str> {
        self.place.systems.first().copied()
    }

    /// The one with the lowest index that differs.
    pub fn entity(&self) -> Option<Entity> {
        self.entity
    }

    /// The name of the component or resource, if both runs have it.
    pub fn component(&self) -> Option<&str> {
        Some(&*self.name).filter(|name| !name.is_empty() && !PARTS.contains(name))
    }

    /// The path to the value in that, such as `route[3].x`.
    pub fn field(&self) -> Option<&str> {
        Some(&*self.field).filter(|field| !field.is_empty())
    }

    /// The value in this run or the first, and in the other.
    pub fn values(&self) -> Option<[&str; 2]> {
        self.values.as_ref().map(|values| values.each_ref().map(String::as_str))
    }
}

impl fmt::Display for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { place: Place { tick, systems, point }, entity, name, field, values } = self;
        let systems = Vec::from_iter(systems.iter().map(|name| format!("`{name}`"))).join(", ");
        match (point, &*systems) {
            (None, "") => write!(f, "desync after tick {tick}, outside the systems: "),
            (None, _) => write!(f, "desync in tick {tick}, system {systems}: "),
            (Some(point), "") => write!(f, "desync in tick {tick}, at `{point}`: "),
            (Some(point), _) => {
                write!(f, "desync in tick {tick}, by the commands of {systems} at `{point}`: ")
            }
        }?;
        let Some([ours, theirs]) = values else {
            return f.write_str("the checksums differed, and did not when it was run again");
        };
        let dot = if field.is_empty() || field.starts_with('[') { "" } else { "." };
        match (entity, self.component()) {
            (Some(entity), Some(_)) => write!(f, "`{name}{dot}{field}` of {entity} is"),
            (Some(entity), None) => write!(f, "{entity} is"),
            (None, Some(_)) => write!(f, "the resource `{name}{dot}{field}` is"),
            (None, None) if name.is_empty() => f.write_str("the resources are"),
            (None, None) => write!(f, "in {name}, `{field}` is"),
        }?;
        write!(f, " {ours} in one run and {theirs} in the other")
    }
}

impl fmt::Debug for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Desync {}

impl From<Desync> for Error {
    fn from(desync: Desync) -> Self {
        Self::caused_by(ErrorKind::Desync, Box::new(desync))
    }
}

impl Error {
    /// The details of an error of the kind [`ErrorKind::Desync`].
    ///
    /// See [`Schedule::sync_test`](crate::Schedule::sync_test) for an example.
    pub fn desync(&self) -> Option<&Desync> {
        std::error::Error::source(self)?.downcast_ref()
    }
}
