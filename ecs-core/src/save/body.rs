//! The body of a save of any format, once its numbers and counts are known to agree with each other.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::codec::Items;
use super::envelope::{self, damaged};
use super::packed::Shape;
use super::{format_1, format_2};
use crate::entity::SavedIds;
use crate::error::{Error, ErrorKind};
use crate::storage::{NewArchetype, NewRows};

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(super) enum SavedKind {
    Plain,
    Buffer,
    Shared,
    Chunk,
}

impl SavedKind {
    /// Whether one value stands for all rows of a run.
    pub(super) fn has_runs(self) -> bool {
        matches!(self, Self::Shared | Self::Chunk)
    }
}

impl fmt::Display for SavedKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A name from a save, made fit for a message.
pub(super) fn shown(name: &str) -> String {
    format!("{:?}", format!("{name:.200}"))
}

pub(super) enum Encoding<'a> {
    Items(Items<'a>),
    /// The shape is fit, and there are at least as many bytes as values.
    Packed(Shape, &'a [u8]),
}

/// The values of one component type.
pub(super) struct Section<'a> {
    pub(super) name: &'a str,
    pub(super) version: u32,
    pub(super) kind: SavedKind,
    pub(super) len: usize,
    pub(super) values: Encoding<'a>,
    /// The places of the entities whose enabled bit is clear.
    pub(super) disabled: Vec<u32>,
}

impl Section<'_> {
    pub(super) fn within(name: &str) -> impl Fn(Error) -> Error {
        move |error| error.within(&format_args!("in {}", shown(name)))
    }

    /// What holds in every format. `earlier` are the sections before it.
    pub(super) fn check_heading(name: &str, version: u32, earlier: &[Self]) -> Result<(), Error> {
        if earlier.last().is_some_and(|last| last.name >= name) {
            Err(damaged("the component is listed twice or out of order"))
        } else if version == 0 {
            Err(damaged("there is no version 0"))
        } else {
            Ok(())
        }
    }
}

/// Who has what. An entity's *place* is its number less one, and a type is the place of its section.
#[derive(Default)]
pub(super) struct Layout {
    pub(super) archetypes: Vec<NewArchetype>,
    pub(super) runs: Vec<NewRows>,
    /// Each place once, in the order of the rows.
    pub(super) order: Vec<u32>,
}

impl Layout {
    /// The place of each entity that has a type, and the index of its value.
    pub(super) fn owners(&self, ty: usize, kind: SavedKind) -> impl Iterator<Item = (u32, usize)> {
        let with_type = self.runs.iter().filter_map(move |run| {
            let column = self.archetypes[run.archetype].types.binary_search(&(ty as u32)).ok()?;
            Some((&self.order[run.rows.clone()], run.firsts[column] as usize))
        });
        let step = usize::from(!kind.has_runs());
        with_type.flat_map(move |(places, first)| {
            (0..).zip(places).map(move |(nth, &it)| (it, first + step * nth))
        })
    }

    /// The number of the first entity that has a value.
    pub(super) fn owner(&self, ty: usize, kind: SavedKind, value: usize) -> u32 {
        self.owners(ty, kind).find(|&(_, index)| index == value).map_or(0, |(place, _)| place + 1)
    }
}

/// What only the save of a whole world has.
pub(super) struct Whole<'a> {
    pub(super) ids: SavedIds,
    /// It holds ids, and so is decoded later.
    pub(super) game: &'a [u8],
}

#[derive(Default)]
pub(super) struct Body<'a> {
    pub(super) layout: Layout,
    /// By name.
    pub(super) sections: Vec<Section<'a>>,
    pub(super) resources: Vec<format_2::Resource<'a>>,
    pub(super) whole: Option<Whole<'a>>,
}

impl<'a> Body<'a> {
    pub(super) fn parse(save: &'a [u8]) -> Result<Self, Error> {
        match envelope::open(save)? {
            (body, true) => format_1::parse(body),
            (body, false) => format_2::parse(body),
        }
    }
}

/// Sets the mark of an entity, which must be clear.
pub(super) fn list_once(listed: &mut [bool], number: u32) -> Result<(), Error> {
    let count = listed.len();
    match listed
        .get_mut((number as usize).wrapping_sub(1))
        .map(|mark| std::mem::replace(mark, true))
    {
        Some(false) => Ok(()),
        Some(true) => Err(Error::new(
            ErrorKind::DuplicateEntity,
            format!("the save is damaged: entity {number} is listed twice"),
        )),
        None => Err(damaged(format_args!("it lists entity {number} of {count}"))),
    }
}
