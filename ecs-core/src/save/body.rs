//! The records in the body of a save, and the checks that need no knowledge of the program's types.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::codec::{self, Items};
use super::envelope::damaged;
use crate::error::{Error, ErrorKind};

/// The first item.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Roster {
    /// For each entity, whether it has not been despawned. Each thus takes a byte, and a save
    /// cannot claim more entities than its size allows.
    pub(super) living: Vec<bool>,
}

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(super) enum SavedKind {
    Plain,
    Buffer,
    Shared,
    Chunk,
    /// One value that belongs to no entity. Format 1 has none.
    Resource,
}

impl SavedKind {
    /// Whether one value stands for several entities.
    pub(super) fn has_runs(self) -> bool {
        matches!(self, Self::Shared | Self::Chunk)
    }
}

impl fmt::Display for SavedKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The item in front of the values of a component type.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Heading<'a> {
    pub(super) name: &'a str,
    pub(super) version: u32,
    pub(super) kind: SavedKind,
    /// The numbers of the entities that have it.
    pub(super) entities: Vec<u32>,
    /// If the kind has runs: how many of `entities` each value is for.
    pub(super) runs: Vec<u32>,
    /// Those of `entities` whose enabled bit is clear.
    pub(super) disabled: Vec<u32>,
}

impl Heading<'_> {
    /// The entities of each value.
    pub(super) fn owners(&self) -> impl Iterator<Item = &[u32]> {
        let (mut rest, mut runs) = (&self.entities[..], self.runs.iter());
        std::iter::from_fn(move || rest.split_off(..runs.next().map_or(1, |&run| run as usize)))
    }

    /// Components come before resources, each in the order of their names.
    fn rank(&self) -> (bool, &str) {
        (self.kind == SavedKind::Resource, self.name)
    }

    /// The name, made fit for a message.
    pub(super) fn shown(&self) -> String {
        format!("{:?}", format!("{:.200}", self.name))
    }
}

pub(super) struct Section<'a> {
    pub(super) heading: Heading<'a>,
    pub(super) values: Items<'a>,
}

/// A body whose numbers and counts agree with each other.
pub(super) struct Body<'a> {
    pub(super) roster: Roster,
    pub(super) sections: Vec<Section<'a>>,
}

impl<'a> Body<'a> {
    pub(super) fn parse(mut input: &'a [u8]) -> Result<Self, Error> {
        let roster: Roster = codec::read(codec::take(&mut input)?).map_err(damaged)?;
        let mut listed = vec![false; roster.living.len()];
        let mut sections = Vec::<Section<'a>>::new();
        while !input.is_empty() {
            let heading: Heading<'a> = codec::read(codec::take(&mut input)?).map_err(damaged)?;
            let within = |error: Error| error.within(&format_args!("in {}", heading.shown()));
            if sections.last().is_some_and(|last| last.heading.rank() >= heading.rank()) {
                return Err(within(damaged("the component is listed twice or out of order")));
            }
            let values = Items::of(codec::take(&mut input).map_err(within)?)
                .ok_or_else(|| within(damaged("the values are not an array")))?;
            check_counts(&heading, values.len).map_err(within)?;
            check_numbers(&heading, &mut listed).map_err(within)?;
            sections.push(Section { heading, values });
        }
        Ok(Self { roster, sections })
    }
}

fn check_counts(heading: &Heading<'_>, values: usize) -> Result<(), Error> {
    let Heading { entities, runs, .. } = heading;
    let agree = if heading.kind == SavedKind::Resource {
        values == 1 && entities.is_empty() && runs.is_empty()
    } else if heading.kind.has_runs() {
        let covered = runs.iter().map(|&run| u64::from(run)).sum::<u64>();
        runs.len() == values && !runs.contains(&0) && covered == entities.len() as u64
    } else {
        runs.is_empty() && entities.len() == values
    };
    if heading.version == 0 {
        Err(damaged("there is no version 0"))
    } else if !agree {
        Err(damaged(format_args!("{values} values do not fit {} entities", entities.len())))
    } else {
        Ok(())
    }
}

/// `listed` has a place for each entity. It is all false before, and again after a success.
fn check_numbers(heading: &Heading<'_>, listed: &mut [bool]) -> Result<(), Error> {
    let (count, place) = (listed.len(), |number: u32| (number as usize).wrapping_sub(1));
    for &number in &heading.entities {
        match listed.get_mut(place(number)).map(|mark| std::mem::replace(mark, true)) {
            Some(false) => {}
            Some(true) => {
                let message = format!("the save is damaged: entity {number} is listed twice");
                return Err(Error::new(ErrorKind::DuplicateEntity, message));
            }
            None => return Err(damaged(format_args!("it lists entity {number} of {count}"))),
        }
    }
    for &number in &heading.disabled {
        if !listed.get_mut(place(number)).is_some_and(std::mem::take) {
            let cause = format!("entity {number} is disabled twice, or lacks the component");
            return Err(damaged(cause));
        }
    }
    heading.entities.iter().for_each(|&number| listed[place(number)] = false);
    Ok(())
}
