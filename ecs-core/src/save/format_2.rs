//! The records of format 2, and the checks that need no knowledge of the program's types.

use serde::{Deserialize, Serialize};

use super::body::{Body, Encoding, Layout, SavedKind, Section, Whole, list_once};
use super::codec::{self, Items};
use super::envelope::damaged;
use super::packed::Shape;
use crate::entity::SavedIds;
use crate::error::Error;
use crate::storage::{NewArchetype, NewRows};
use crate::util::numbers::Numbers;

/// The first item. For a whole world the game follows it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Contents {
    /// How many sections there are.
    pub(super) types: u32,
    /// The types of each, rising, and whether its entities have been despawned.
    pub(super) archetypes: Vec<(Vec<u32>, bool)>,
    pub(super) runs: Vec<Run>,
    /// The numbers of the entities, row by row.
    pub(super) rows: Numbers,
    pub(super) ids: Option<SavedIds>,
}

/// Rows that lie side by side: their archetype, how many they are, the index of the first one's value for each type, and
/// for each type that some have disabled its place in the archetype and their places in the run.
#[derive(Serialize, Deserialize)]
pub(super) struct Run(
    pub(super) u32,
    pub(super) u32,
    pub(super) Vec<u32>,
    pub(super) Vec<(u32, Numbers)>,
);

/// The item in front of the values of a component type.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Heading<'a> {
    pub(super) name: &'a str,
    pub(super) version: u32,
    pub(super) kind: SavedKind,
    pub(super) len: u32,
    /// If the values are packed.
    pub(super) shape: Option<Shape>,
}

/// A name, a version, and the bytes of a value.
pub(super) type Resource<'a> = (&'a str, u32, &'a [u8]);

pub(super) fn parse(mut input: &[u8]) -> Result<Body<'_>, Error> {
    let Contents { types, archetypes, runs, rows, ids } = codec::next(&mut input)?;
    let whole =
        ids.map(|ids| codec::take(&mut input).map(|game| Whole { ids, game })).transpose()?;
    let (mut sections, mut resources) = (Vec::new(), Vec::<Resource<'_>>::new());
    for _ in 0..types {
        let heading: Heading<'_> = codec::next(&mut input)?;
        let within = Section::within(heading.name);
        sections.push(section(heading, &mut input, &sections).map_err(within)?);
    }
    while !input.is_empty() {
        let (name, version): (&str, u32) = codec::next(&mut input)?;
        if version == 0 || resources.last().is_some_and(|last| last.0 >= name) {
            return Err(Section::within(name)(damaged(
                "the resource is listed twice or out of order, or has version 0",
            )));
        }
        resources.push((name, version, codec::take(&mut input).map_err(Section::within(name))?));
    }
    let archetypes = archetypes
        .into_iter()
        .map(|(types, is_despawned)| NewArchetype { types: types.into(), is_despawned });
    let layout = lay_out(archetypes.collect(), runs, &rows, &mut sections)?;
    Ok(Body { layout, sections, resources, whole })
}

fn section<'a>(
    heading: Heading<'a>,
    input: &mut &'a [u8],
    earlier: &[Section<'a>],
) -> Result<Section<'a>, Error> {
    let (Heading { name, version, kind, shape, .. }, len) = (&heading, heading.len as usize);
    Section::check_heading(name, *version, earlier)?;
    let values = match shape {
        None => {
            Items::of(codec::take(input)?).filter(|items| items.len == len).map(Encoding::Items)
        }
        Some(shape) => {
            let bytes: &[u8] = codec::next(input)?;
            (shape.is_fit() && !kind.has_runs() && len <= bytes.len())
                .then(|| Encoding::Packed(shape.clone(), bytes))
        }
    };
    let values = values.ok_or_else(|| damaged("the values do not fit their heading"))?;
    Ok(Section { name, version: *version, kind: *kind, len, values, disabled: Vec::new() })
}

fn lay_out(
    archetypes: Vec<NewArchetype>,
    runs: Vec<Run>,
    rows: &Numbers,
    sections: &mut [Section<'_>],
) -> Result<Layout, Error> {
    let order: Vec<u32> = rows.read().ok_or_else(|| damaged("the rows are no list of numbers"))?;
    let mut listed = vec![false; order.len()];
    order.iter().try_for_each(|&number| list_once(&mut listed, number))?;
    let is_sound = |it: &NewArchetype| {
        it.types.is_sorted_by(|a, b| a < b)
            && it.types.iter().all(|&ty| (ty as usize) < sections.len())
    };
    if !archetypes.iter().all(is_sound) {
        return Err(damaged("an archetype has a type twice, or one that there is not"));
    }
    let mut layout = Layout {
        archetypes,
        runs: Vec::new(),
        order: order.into_iter().map(|number| number - 1).collect(),
    };
    // How many values of each section have been used.
    let mut used = vec![0; sections.len()];
    for (run, nth) in runs.into_iter().zip(1_u64..) {
        add_run(&mut layout, run, sections, &mut used)
            .ok_or_else(|| damaged(format_args!("run {nth} does not fit the rest")))?;
    }
    if layout.runs.last().map_or(0, |run| run.rows.end) < layout.order.len() {
        return Err(damaged("some entities are in no run"));
    }
    match sections.iter().zip(used).find(|(section, used)| section.len != *used) {
        Some((section, used)) => Err(Section::within(section.name)(damaged(format_args!(
            "{} values do not fit {used} entities",
            section.len
        )))),
        None => Ok(layout),
    }
}

fn add_run(
    layout: &mut Layout,
    run: Run,
    sections: &mut [Section<'_>],
    used: &mut [usize],
) -> Option<()> {
    let (Run(archetype, len, firsts, disabled), start) =
        (run, layout.runs.last().map_or(0, |run| run.rows.end));
    let (types, rows) = (
        &layout.archetypes.get(archetype as usize)?.types,
        start..start.checked_add(len as usize)?,
    );
    let places = layout
        .order
        .get(rows.clone())
        .filter(|places| !places.is_empty() && firsts.len() == types.len())?;
    for (ty, first) in types.iter().zip(&firsts).map(|(&ty, &first)| (ty as usize, first as usize))
    {
        match sections[ty].kind {
            SavedKind::Shared if first < used[ty] => {}
            kind if first == used[ty] => used[ty] += if kind.has_runs() { 1 } else { places.len() },
            _ => return None,
        }
    }
    for (column, offsets) in disabled {
        let section = &mut sections[*types.get(column as usize)? as usize];
        offsets
            .read::<usize>()?
            .into_iter()
            .try_for_each(|it| places.get(it).map(|&place| section.disabled.push(place)))?;
    }
    layout.runs.push(NewRows { archetype: archetype as usize, rows, firsts: firsts.into() });
    Some(())
}
