//! Where components live: archetypes, tables, columns, versions and enabled bits.
//!
//! Structural changes take `&mut Storage` and are safe to call. Each does everything that can fail
//! or panic first, and holds back the panic of any destructor until it has finished, so an entity is
//! always wholly in one table.
//!
//! Through `&Storage`, values are reached by raw pointer only. The access model decides who may.

mod archetype;
mod bits;
mod block;
mod column;
mod copy;
mod despawn;
mod despawn_log;
mod epoch;
mod hints;
mod invariants;
mod mirror;
mod one_row;
mod shared;
mod shrink;
mod spawn;
mod stamps;
mod table;
mod table_row;
mod tables;
mod transfer;
mod transitions;
mod unpack;

use std::any::TypeId;
use std::ops::Range;

pub(crate) use archetype::Archetype;
pub(crate) use bits::{low_bits, store_masked};
pub(crate) use column::Column;
pub(crate) use copy::Originals;
pub(crate) use epoch::{EpochOf, TableChange};
pub(crate) use hints::prefetch;
pub(crate) use mirror::Image;
pub(crate) use one_row::Placed;
pub(crate) use spawn::Ids;
pub(crate) use stamps::Stamps;
pub(crate) use table::Table;
pub(crate) use transitions::Transition;

use crate::entity::{Entity, Slots};
use archetype::Archetypes;
use despawn_log::DespawnLog;
use spawn::LastSpawn;
use tables::Tables;

pub(crate) struct Storage {
    slots: Slots,
    archetypes: Archetypes,
    tables: Tables,
    last_spawn: LastSpawn,
    pub(crate) despawned: DespawnLog,
}

/// Rows to change at once: runs within tables.
#[derive(Default)]
pub(crate) struct Rows {
    /// Each table, with the end of its part of `runs`.
    tables: Vec<(u32, usize)>,
    runs: Vec<Range<usize>>,
}

impl Rows {
    pub(crate) fn clear(&mut self) {
        self.tables.clear();
        self.runs.clear();
    }

    /// The runs of one table must come together, in ascending order.
    pub(crate) fn push(&mut self, table: u32, run: Range<usize>) {
        match (self.tables.last_mut(), self.runs.last_mut()) {
            (Some((last, _)), Some(open)) if *last == table && open.end == run.start => {
                open.end = run.end
            }
            (Some((last, end)), _) if *last == table => {
                self.runs.push(run);
                *end += 1;
            }
            _ => {
                self.runs.push(run);
                self.tables.push((table, self.runs.len()));
            }
        }
    }

    /// Keeps the rows of the tables that `keep` accepts.
    pub(crate) fn retain(&mut self, keep: impl Fn(u32) -> bool) {
        if !self.tables.iter().all(|&(table, _)| keep(table)) {
            for (table, runs) in std::mem::take(self).iter().filter(|&(table, _)| keep(table)) {
                runs.iter().for_each(|run| self.push(table, run.clone()));
            }
        }
    }

    pub(crate) fn len(&self) -> usize {
        total(&self.runs)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &[Range<usize>])> {
        let starts = std::iter::once(0).chain(self.tables.iter().map(|(_, end)| *end));
        self.tables.iter().zip(starts).map(|(&(table, end), start)| (table, &self.runs[start..end]))
    }
}

#[inline(always)]
fn total(runs: &[Range<usize>]) -> usize {
    runs.iter().map(|run| run.len()).sum()
}

/// Panics unless `runs` are distinct rows of `table`, in ascending order. Returns their number.
#[inline(always)]
fn check_runs(table: &Table, runs: &[Range<usize>]) -> usize {
    let end = runs
        .iter()
        .try_fold(0, |end, run| (end <= run.start && run.start < run.end).then_some(run.end));
    assert!(
        end.is_some_and(|end| 0 < end && end <= table.len()),
        "these are not rows of the table"
    );
    total(runs)
}

impl Storage {
    pub(crate) fn new() -> Self {
        Self {
            slots: Slots::default(),
            archetypes: Archetypes::new(),
            tables: Tables::default(),
            last_spawn: LastSpawn::NONE,
            despawned: DespawnLog::default(),
        }
    }

    #[inline(always)]
    pub(crate) fn slots(&self) -> &Slots {
        &self.slots
    }

    #[inline(always)]
    pub(crate) fn archetypes(&self) -> &[Archetype] {
        self.archetypes.all()
    }

    /// Rises when a restore takes archetypes away, after which their numbers go to others.
    pub(crate) fn numbering(&self) -> u64 {
        self.archetypes.numbering
    }

    #[inline(always)]
    pub(crate) fn tables(&self) -> &Tables {
        &self.tables
    }

    /// The tables with rows that have the type, in the order of iteration.
    pub(crate) fn tables_with(&self, ty: TypeId) -> impl Iterator<Item = &Table> {
        let archetypes = self.archetypes.with_type.get(&ty).into_iter().flatten();
        archetypes.flat_map(|&it| self.tables.occupied(it as usize)).map(|&id| self.table(id))
    }

    #[inline(always)]
    pub(crate) fn table(&self, id: u32) -> &Table {
        &self.tables.all()[id as usize]
    }

    /// For a change outside the tables that conditions have to be checked again after.
    pub(crate) fn raise_epoch(&mut self) {
        self.tables.epoch.raise(archetype::EMPTY, 0);
    }

    /// The version at which that last happened to any entity, or zero.
    #[inline]
    pub(crate) fn last_transition(&self, of: (TypeId, Transition)) -> u64 {
        self.archetypes.transitions.version(of)
    }

    /// The table and row of a live entity.
    #[inline(always)]
    pub(crate) fn row_of(&self, entity: Entity) -> Option<(&Table, usize)> {
        let location = self.slots.locate(entity)?;
        Some((self.table(location.table), location.row as usize))
    }

    /// Appends ids that exist only once they are given rows.
    pub(crate) fn reserve_ids(&mut self, count: usize, ids: &mut Vec<Entity>) {
        self.slots.reserve_many(count, ids);
    }

    /// Frees those of `ids` that are still waiting for rows.
    pub(crate) fn release_ids(&mut self, ids: &[Entity]) {
        self.slots.release(ids);
    }

    /// As `Slots::settle`.
    pub(crate) fn settle_ids(
        &mut self,
        taken: &mut Vec<Entity>,
        unused: &[Entity],
        abandoned: &[Entity],
    ) {
        self.slots.settle(taken, unused, abandoned);
    }
}
