//! Writes a save, in two steps. Only the first needs the world.

use std::fmt;
use std::sync::Arc;

use super::column::{BadValue, Written};
use super::format_2::{Contents, Heading, Run};
use super::game::Game;
use super::ids::{Ids, Numbering};
use super::registry::Registry;
use super::rows::{Rows, Scope};
use super::states::write_states;
use super::{Save, codec, envelope};
use crate::entity::{Entity, SlotsCopy};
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
/// schedule.resume(&mut world, save)?;
/// assert_eq!(world.time().tick(), 0); // as it was at `begin_save`
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[must_use = "nothing is saved until it is finished"]
pub struct PendingSave {
    rows: Rows,
    ids: Ids,
    whole: Option<(SlotsCopy, Game)>,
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
) -> Result<(Rows, Ids), Error> {
    let rows = Rows::choose(world, Registry::get()?, scope, faults);
    let (in_rows, bound) = (Arc::clone(&rows.ids), world.core.storage().slots().index_bound());
    let by_index = move || {
        let mut entities = Vec::new();
        if in_rows.len() < bound / 8 {
            entities.extend_from_slice(&in_rows);
            entities.sort_unstable_by_key(|entity| entity.index());
        } else {
            entities.resize(bound, Entity::NULL);
            in_rows.iter().for_each(|&entity| entities[entity.index() as usize] = entity);
            entities.retain(|&entity| entity != Entity::NULL);
        }
        Numbering::new(entities, |_| true)
    };
    Ok((rows, Ids::new(by_index)))
}

/// With fewer entities no worker is woken.
const SHARED_FROM: usize = 2048;

impl PendingSave {
    /// `game` is given for a whole world. `faults` are those so far. Unless it `defers`, all values are encoded at once.
    pub(super) fn new(
        world: &World,
        (rows, ids): (Rows, Ids),
        game: Option<Game>,
        defers: bool,
        mut faults: Faults,
    ) -> Result<Self, Error> {
        let (mut resources, is_whole) = (SaveWriter { values: Vec::new(), defers }, game.is_some());
        if is_whole {
            ids.apply(|| write_states(world, &mut resources, &mut faults))?;
        }
        faults.take()?;
        let slots = world.core.storage().slots();
        let whole = game.map(|game| {
            (SlotsCopy::of(world.core.next_ids.settled(slots).as_ref().unwrap_or(slots)), game)
        });

        let (mut sections, mut due) = (Vec::new(), Vec::new());
        for (ty, (saved, spans)) in rows.types.iter().zip(&rows.spans).enumerate() {
            let copy = defers.then(|| (saved.codec.copy)(world, spans)).flatten();
            due.extend(copy.is_none().then(|| (ty, (saved.codec.write)(world, spans), None)));
            sections.push(copy.map(|write| Encoded::Later(write)));
        }
        let batch = if rows.ids.len() < SHARED_FROM { due.len().max(1) } else { 1 };
        world.workers().for_each_mut(&mut due, batch, |_, (ty, write, written)| {
            // In a part of a world the ids of the rest mean nothing, unless they tell the entries of a map or set apart.
            let merges = !is_whole && !rows.types[*ty].is_lossy;
            let merged =
                merges.then(|| ids.with_null_strangers().apply(&mut *write).ok()).flatten();
            *written = Some(merged.map_or_else(|| ids.apply(write), Ok));
        });
        for (ty, _, written) in due {
            sections[ty] =
                written.transpose().map_err(|bad| rows.refusal(ty, bad))?.map(Encoded::Done);
        }
        Ok(Self { rows, ids, whole, sections: sections.into_iter().flatten().collect(), resources })
    }

    /// Encodes the values, and waits for the tasks among them.
    ///
    /// # Errors
    ///
    /// If a value would not load as it is.
    pub fn finish(self) -> Result<Save, Error> {
        let Self { mut rows, ids, whole, sections, resources } = self;
        let (slots, game) = whole.unzip();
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
            ids: slots.map(|slots| slots.save(&ids.entities)),
        };
        let finish = |(ty, section): (usize, Encoded<_, _>)| {
            section.finish().map_err(|bad| rows.refusal(ty, bad))
        };
        let sections: Vec<Written> =
            ids.apply(|| sections.into_iter().enumerate().map(finish).collect::<Result<_, _>>())?;

        let mut bytes = envelope::begin();
        codec::write(&mut bytes, &contents).expect("a record can be written");
        game.iter().for_each(|game| {
            ids.apply(|| codec::write(&mut bytes, game)).expect("a record can be written")
        });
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
            bytes.extend_from_slice(&values);
        }
        for value in resources.values {
            codec::write(&mut bytes, &(value.name, value.version))
                .expect("a record can be written");
            bytes.extend(ids.apply(|| value.bytes.finish())?);
        }
        envelope::seal(&mut bytes)?;
        let entities = ids.entities.clone();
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
            .field("entities", &self.rows.ids.len())
            .finish_non_exhaustive()
    }
}
