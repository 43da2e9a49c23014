//! Takes rows away, or strips them down to their cleanup components.

use std::ops::Range;

use super::archetype::{Change, Edge};
use super::hints::prefetch;
use super::{Placed, Rows, Storage, check_runs};
use crate::entity::{Entity, Location};

/// How far down a list of entities the rows are fetched before they are needed.
const AHEAD: usize = 2;

impl Storage {
    /// Drops the rows of `runs` and frees their ids, cleanup components or not.
    pub(super) fn free_rows(&mut self, id: u32, runs: &[Range<usize>], version: u64) {
        let tables = &mut self.tables;
        let table = &mut tables.list[id as usize];
        check_runs(table, runs);
        for run in runs.iter().rev() {
            if run.len() == 1 {
                self.slots.free_one(table.entities()[run.start]);
                // SAFETY: The row exists, since later gaps do not reach it.
                let filler = unsafe { table.drop_row(run.start, version, &mut tables.panics) };
                if let Some(filler) = filler {
                    self.slots.place_one(filler, Location { table: id, row: run.start as u32 });
                }
                continue;
            }
            self.slots.free(&table.entities()[run.clone()]);
            // SAFETY: The rows hold values, as do all after them, since later gaps are closed.
            let filled = unsafe {
                table
                    .columns
                    .iter()
                    .for_each(|column| column.drop_rows(run.clone(), &mut tables.panics));
                table.close_gap(run.clone(), version, &mut tables.panics)
            };
            let first = Location { table: id, row: filled.start as u32 };
            self.slots.place(&table.entities()[filled], first);
        }
        if table.len() == 0 {
            tables.emptied(id, &self.archetypes);
        }
    }

    fn despawn_runs(&mut self, id: u32, runs: &[Range<usize>], version: u64) {
        self.log_despawns(id, runs);
        let table = self.table(id);
        if !table.flags.cleanup {
            self.free_rows(id, runs, version);
        } else if !table.flags.residue {
            let edge = self.archetypes.follow_plain(table.archetype, Change::Bury);
            self.strip_runs(id, runs, edge, version);
        }
    }

    #[inline]
    fn log_despawns(&mut self, id: u32, runs: &[Range<usize>]) {
        let table = &self.tables.list[id as usize];
        if self.despawned.is_started() && !table.flags.residue {
            runs.iter().for_each(|run| self.despawned.note(&table.entities()[run.clone()]));
        }
    }

    #[inline(always)]
    fn despawn_row(&mut self, placed: Placed, version: u64) {
        let table = &self.tables.list[placed.1.table as usize];
        if self.despawned.is_started() && !table.flags.residue {
            self.despawned.note(&[placed.0]);
        }
        if !table.flags.cleanup {
            self.free_row(placed, version);
        } else if !table.flags.residue {
            let edge = self.archetypes.follow_plain(table.archetype, Change::Bury);
            self.strip_row(placed, edge, &[], version);
        }
    }

    pub(crate) fn despawn(&mut self, placed: Placed, version: u64) {
        self.despawn_row(placed, version);
        self.tables.panics.resume();
    }

    /// Despawns those of `entities` that are alive.
    pub(crate) fn despawn_all(&mut self, entities: &[Entity], version: u64) {
        for (index, &entity) in entities.iter().enumerate() {
            if let Some(&later) = entities.get(index + 2 * AHEAD) {
                prefetch(self.slots.address(later));
            }
            if let Some((table, row)) =
                entities.get(index + AHEAD).and_then(|&next| self.row_of(next))
            {
                table.prefetch_row(row);
                table.prefetch_records(row);
            }
            if let Some(location) = self.slots.locate(entity) {
                self.despawn_row((entity, location), version);
            }
        }
        self.tables.panics.resume();
    }

    pub(crate) fn despawn_in(&mut self, table: u32, runs: &[Range<usize>], version: u64) {
        self.despawn_runs(table, runs, version);
        self.tables.panics.resume();
    }

    pub(crate) fn despawn_rows(&mut self, rows: &Rows, version: u64) {
        rows.iter().for_each(|(table, runs)| self.despawn_runs(table, runs, version));
        self.tables.panics.resume();
    }

    /// Frees those of `entities` that exist, for a change that a panic has cut short.
    pub(crate) fn abandon(&mut self, entities: &[Entity], version: u64) {
        for &entity in entities.iter().rev() {
            if let Some(location) = self.slots.locate(entity) {
                self.free_row((entity, location), version);
            }
        }
        self.tables.panics.discard();
    }

    /// Despawns every entity. With `cleanup`, those with cleanup components keep the ones that are not
    /// derived, and stay if there are any.
    pub(crate) fn clear(&mut self, cleanup: bool, version: u64) {
        // From the last, so that the first entity's id is the first to be reused.
        for archetype in (0..self.archetypes().len()).rev() {
            let edge = (cleanup
                && self.archetypes()[archetype].flags.cleanup
                && !self.tables.occupied(archetype).is_empty())
            .then(|| self.archetypes.follow_plain(archetype as u32, Change::Clear));
            let stays = |edge: &Edge| edge.to as usize == archetype && !edge.ends_residue;
            if edge.is_some_and(|edge| stays(self.archetypes.edge(edge))) {
                continue;
            }
            while let Some(&id) = self.tables.occupied(archetype).last() {
                let rows = 0..self.table(id).len();
                let runs = std::slice::from_ref(&rows);
                self.log_despawns(id, runs);
                match edge {
                    Some(edge) => self.strip_runs(id, runs, edge, version),
                    None => self.free_rows(id, runs, version),
                }
            }
        }
        self.tables.panics.resume();
    }
}
