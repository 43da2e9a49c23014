//! Reads format 1, which lists for each type the entities that have it, and says nothing of tables.

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::body::{Body, Encoding, Layout, SavedKind, Section, list_once};
use super::codec::{self, Items};
use super::envelope::damaged;
use crate::error::Error;
use crate::storage::{NewArchetype, NewRows};

/// The first item.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Roster {
    /// For each entity, whether it has not been despawned.
    living: Vec<bool>,
}

/// The item in front of the values of a component type.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Heading<'a> {
    name: &'a str,
    version: u32,
    kind: SavedKind,
    /// The numbers of the entities that have it.
    entities: Vec<u32>,
    /// If the kind has runs: how many of `entities` each value is for.
    runs: Vec<u32>,
    /// Those of `entities` whose enabled bit is clear.
    disabled: Vec<u32>,
}

pub(super) fn parse(mut input: &[u8]) -> Result<Body<'_>, Error> {
    let Roster { living } = codec::next(&mut input)?;
    let (mut listed, mut sections) = (vec![false; living.len()], Vec::new());
    // An entity's place, a type, and the index of its value. Then the places of those with chunk components.
    let (mut parts, mut in_chunks) = (Vec::new(), Vec::new());
    while !input.is_empty() {
        let heading: Heading<'_> = codec::next(&mut input)?;
        let Heading { name, version, kind, .. } = heading;
        let mut check = || {
            Section::check_heading(name, version, &sections)?;
            let values = Items::of(codec::take(&mut input)?)
                .ok_or_else(|| damaged("the values are not an array"))?;
            check_counts(&heading, values.len)?;
            check_numbers(&heading, &mut listed).map(|()| values)
        };
        let values = check().map_err(Section::within(name))?;
        let lengths = heading.runs.iter().copied().chain(std::iter::repeat(1));
        let indices =
            (0..).zip(lengths).flat_map(|(index, len)| std::iter::repeat_n(index, len as usize));
        let places = heading.entities.iter().map(|number| number - 1);
        parts.extend(
            places.clone().zip(indices).map(|(place, index)| (place, sections.len() as u32, index)),
        );
        in_chunks.extend(places.filter(|_| kind == SavedKind::Chunk));
        let disabled = heading.disabled.iter().map(|number| number - 1).collect();
        sections.push(Section {
            name,
            version,
            kind,
            len: values.len,
            values: Encoding::Items(values),
            disabled,
        });
    }
    // Those with chunk components keep the order that they had, which makes the same chunks again.
    let mut order = Vec::from_iter(in_chunks.into_iter().chain(0..living.len() as u32));
    order.retain(|&place| !std::mem::replace(&mut listed[place as usize], true));
    Ok(Body { layout: lay_out(&living, parts, order, &sections), sections, ..Body::default() })
}

fn lay_out(
    living: &[bool],
    mut parts: Vec<(u32, u32, u32)>,
    order: Vec<u32>,
    sections: &[Section<'_>],
) -> Layout {
    parts.sort_unstable();
    let mut starts = vec![0; living.len() + 1];
    parts.iter().for_each(|&(place, ..)| starts[place as usize + 1] += 1);
    (1..starts.len()).for_each(|place| starts[place] += starts[place - 1]);

    let (mut layout, mut known) = (Layout::default(), FxHashMap::default());
    for (row, place) in order.iter().map(|&place| place as usize).enumerate() {
        let own = &parts[starts[place]..starts[place + 1]];
        let archetype = NewArchetype {
            types: own.iter().map(|part| part.1).collect(),
            is_despawned: !living[place],
        };
        let archetype = *known.entry(archetype).or_insert_with_key(|archetype| {
            layout.archetypes.push(archetype.clone());
            layout.archetypes.len() - 1
        });
        let goes_on = |run: &&mut NewRows| {
            let step = |ty: u32| {
                if sections[ty as usize].kind.has_runs() { 0 } else { run.rows.len() as u32 }
            };
            run.archetype == archetype
                && own.iter().zip(&run.firsts).all(|(part, first)| part.2 == first + step(part.1))
        };
        match layout.runs.last_mut().filter(goes_on) {
            Some(run) => run.rows.end += 1,
            None => layout.runs.push(NewRows {
                archetype,
                rows: row..row + 1,
                firsts: own.iter().map(|part| part.2).collect(),
            }),
        }
    }
    Layout { order, ..layout }
}

fn check_counts(heading: &Heading<'_>, values: usize) -> Result<(), Error> {
    let Heading { entities, runs, .. } = heading;
    let agree = if heading.kind.has_runs() {
        let covered = runs.iter().map(|&run| u64::from(run)).sum::<u64>();
        runs.len() == values && !runs.contains(&0) && covered == entities.len() as u64
    } else {
        runs.is_empty() && entities.len() == values
    };
    if agree {
        Ok(())
    } else {
        Err(damaged(format_args!("{values} values do not fit {} entities", entities.len())))
    }
}

/// `listed` has a place for each entity. It is all false before, and again after a success.
fn check_numbers(heading: &Heading<'_>, listed: &mut [bool]) -> Result<(), Error> {
    let place = |number: u32| (number as usize).wrapping_sub(1);
    heading.entities.iter().try_for_each(|&number| list_once(listed, number))?;
    for &number in &heading.disabled {
        if !listed.get_mut(place(number)).is_some_and(std::mem::take) {
            return Err(damaged(format_args!(
                "entity {number} is disabled twice, or lacks the component"
            )));
        }
    }
    heading.entities.iter().for_each(|&number| listed[place(number)] = false);
    Ok(())
}
