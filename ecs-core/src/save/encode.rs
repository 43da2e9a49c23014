//! Writes a save, in two steps. Only the first needs the world.

use std::fmt;
use std::rc::Rc;

use super::column::{BadValue, Written};
use super::format_2::{Contents, Heading, Run};
use super::game::Game;
use super::ids::Numbering;
use super::registry::Registry;
use super::rows::{Rows, Scope};
use super::states::write_states;
use super::{Save, codec, envelope};
use crate::entity::{Entity, SavedIds};
use crate::error::{Error, ErrorKind, Faults};
use crate::state::{Encoded, SaveWriter};
use crate::util::numbers::Numbers;
use crate::world::World;

/// A copy of all that a save needs of a world, for another thread to [`finish`](Self::finish) while the game goes on.
///
/// ```
/// # use ecs_core::prelude::*;
/// # let (mut world, mut schedule) = (World::new(), Schedule::new());
/// let pending = schedule.begin_save(&mut world)?;
/// let saving = std::thread::spawn(|| pending.finish());
/// schedule.update(&mut world, 0.01)?;
/// let save = saving.join().unwrap()?;
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[must_use = "nothing is saved until it is finished"]
pub struct PendingSave {
    rows: Rows,
    ids: Numbering,
    /// With the game, encoded.
    whole: Option<(SavedIds, Vec<u8>)>,
    /// For each type.
    sections: Vec<Encoded<Written, BadValue>>,
    resources: SaveWriter,
}

impl<T, E> Encoded<T, E> {
    pub(super) fn finish(self) -> Result<T, E> {
        match self {
            Self::Done(encoded) => Ok(encoded),
            Self::Later(encode) => encode(),
        }
    }
}

/// Chooses the entities, and numbers them by index. No job is running.
pub(super) fn choose(
    world: &World,
    scope: Scope,
    faults: &mut Faults,
) -> Result<(Rows, Rc<Numbering>), Error> {
    let is_whole = !matches!(scope, Scope::Entities(_));
    let rows = Rows::choose(world, Registry::get()?, scope, faults);
    let mut entities = rows.ids.clone();
    if is_whole && !entities.is_sorted_by_key(|entity| entity.index()) {
        entities = vec![Entity::NULL; world.core.storage().slots().index_bound()];
        rows.ids.iter().for_each(|&entity| entities[entity.index() as usize] = entity);
        entities.retain(|entity| !entity.is_null());
    } else {
        entities.sort_unstable_by_key(|entity| entity.index());
    }
    Ok((rows, Rc::new(Numbering::new(entities, |_| true))))
}

impl PendingSave {
    /// `game` is given for a whole world. `faults` are those so far. Unless it `defers`, all values are encoded at once.
    pub(super) fn new(
        world: &World,
        (rows, ids): (Rows, Rc<Numbering>),
        game: Option<Game>,
        defers: bool,
        mut faults: Faults,
    ) -> Result<Self, Error> {
        let mut resources = SaveWriter { values: Vec::new(), defers };
        if game.is_some() {
            ids.apply(|| write_states(world, &mut resources, &mut faults))?;
        }
        faults.take()?;
        let whole = game.map(|game| {
            let (slots, mut bytes) = (world.core.storage().slots(), Vec::new());
            ids.apply(|| codec::write(&mut bytes, &game)).expect("a record can be written");
            (
                SavedIds::of(
                    world.core.next_ids.settled(slots).as_ref().unwrap_or(slots),
                    &ids.entities,
                ),
                bytes,
            )
        });
        let write = |ty: usize| {
            let saved = rows.types[ty];
            let write = |nulls_strangers| {
                ids.nulls_strangers.set(nulls_strangers);
                (saved.codec.write)(world, &rows.spans[ty], defers)
            };
            // In a part of a world the ids of the rest mean nothing, unless they tell the entries of a map or set apart.
            let merged = (whole.is_none() && !saved.is_lossy).then(|| write(true).ok()).flatten();
            merged.map_or_else(|| write(false), Ok).map_err(|bad| rows.refusal(ty, bad))
        };
        let sections = ids.apply(|| (0..rows.types.len()).map(write).collect::<Result<_, _>>())?;
        Ok(Self {
            rows,
            ids: Rc::into_inner(ids).expect("it is no longer applied"),
            whole,
            sections,
            resources,
        })
    }

    /// Encodes the values, and waits for the tasks among them.
    ///
    /// # Errors
    ///
    /// If a value would not load as it is.
    pub fn finish(self) -> Result<Save, Error> {
        let Self { mut rows, ids, whole, sections, resources } = self;
        let (ids, (saved_ids, game)) = (Rc::new(ids), whole.unzip());
        let runs = rows.layout.runs.iter().zip(std::mem::take(&mut rows.disabled)).map(
            |(run, disabled)| {
                let disabled = disabled
                    .into_iter()
                    .map(|(place, offsets)| (place, Numbers::new(offsets)))
                    .collect();
                Run(run.archetype as u32, run.rows.len() as u32, run.firsts.to_vec(), disabled)
            },
        );
        let contents = Contents {
            types: rows.types.len() as u32,
            archetypes: rows
                .layout
                .archetypes
                .iter()
                .map(|it| (it.types.to_vec(), it.is_despawned))
                .collect(),
            runs: runs.collect(),
            rows: Numbers::new(rows.ids.iter().map(|&entity| ids.number(entity))),
            ids: saved_ids,
        };
        let finish = |(ty, section): (usize, Encoded<_, _>)| {
            section.finish().map_err(|bad| rows.refusal(ty, bad))
        };
        let sections: Vec<Written> =
            ids.apply(|| sections.into_iter().enumerate().map(finish).collect::<Result<_, _>>())?;

        let mut bytes = envelope::begin();
        codec::write(&mut bytes, &contents).expect("a record can be written");
        bytes.extend(game.into_iter().flatten());
        bytes.reserve(sections.iter().map(|it| it.bytes.len() + 512).sum());
        for ((saved, spans), Written { shape, bytes: values }) in
            rows.types.iter().zip(&rows.spans).zip(sections)
        {
            let len = spans.iter().map(|(_, rows)| rows.len() as u32).sum();
            let heading = Heading {
                name: saved.name,
                version: saved.version,
                kind: saved.kind(),
                len,
                shape,
            };
            codec::write(&mut bytes, &heading).expect("a record can be written");
            // A `Vec` takes any write, and `seal` refuses a length that does not fit.
            _ = heading.shape.map(|_| rmp::encode::write_bin_len(&mut bytes, values.len() as u32));
            bytes.extend(values);
        }
        for value in resources.values {
            codec::write(&mut bytes, &(value.name, value.version))
                .expect("a record can be written");
            bytes.extend(ids.apply(|| value.bytes.finish())?);
        }
        envelope::seal(&mut bytes)?;
        let entities = Rc::into_inner(ids).expect("it is no longer applied").entities;
        Ok(Save { bytes, entities, left_out: rows.left_out })
    }
}

impl Rows {
    #[cold]
    fn refusal(&self, ty: usize, (index, cause): BadValue) -> Error {
        let (layout, saved) = (&self.layout, self.types[ty]);
        let owners = layout.runs.iter().filter_map(|run| {
            let first = run.firsts
                [layout.archetypes[run.archetype].types.binary_search(&(ty as u32)).ok()?]
                as usize;
            let len = if saved.kind().has_runs() { 1 } else { run.rows.len() };
            (first..first + len).contains(&index).then(|| self.ids[run.rows.start + index - first])
        });
        let entity = owners.into_iter().next().unwrap_or_default();
        Error::new(
            ErrorKind::NotSaveable,
            format!("cannot save `{}` of {entity}: {cause}", saved.ty),
        )
    }
}

impl fmt::Debug for PendingSave {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PendingSave")
            .field("entities", &self.ids.entities.len())
            .finish_non_exhaustive()
    }
}
