//! Takes rows away, or strips them down to their cleanup components.

use std::ops::Range;

use super::Storage;
use super::archetype::Change;
use super::rows::Placed;
use crate::entity::Entity;

impl Storage {
    pub(super) fn despawn_runs(&mut self, id: u32, runs: &[Range<usize>], version: u64) {
        self.log_despawns(id, runs);
        let table = self.table(id);
        if !table.flags.cleanup {
            self.free_rows(id, runs, version);
        } else if !table.flags.awaits_cleanup {
            let edge = self.archetypes.follow_plain(table.archetype, Change::Despawn);
            self.strip_runs(id, runs, edge, version);
        }
    }

    #[inline]
    fn log_despawns(&mut self, id: u32, runs: &[Range<usize>]) {
        let table = &self.tables.list[id as usize];
        if self.despawned.is_started() && !table.flags.awaits_cleanup {
            runs.iter().for_each(|run| self.despawned.note(&table.entities()[run.clone()]));
        }
    }

    #[inline(always)]
    pub(super) fn despawn_row(&mut self, placed: Placed, version: u64) {
        let table = &self.tables.list[placed.1.table as usize];
        if self.despawned.is_started() && !table.flags.awaits_cleanup {
            self.despawned.note(&[placed.0]);
        }
        if !table.flags.cleanup {
            self.free_row(placed, version);
        } else if !table.flags.awaits_cleanup {
            let edge = self.archetypes.follow_plain(table.archetype, Change::Despawn);
            self.strip_row(placed, edge, &[], version);
        }
    }

    /// Frees those of `entities` that exist, for a change that a panic has cut short.
    pub(super) fn abandon(&mut self, entities: &[Entity], version: u64) {
        for &entity in entities.iter().rev() {
            if let Some(location) = self.slots.locate(entity) {
                self.free_row((entity, location), version);
            }
        }
        self.tables.panics.discard();
    }

    /// Has all rows of an archetype follow an edge, or else frees them.
    pub(super) fn clear_archetype(&mut self, archetype: usize, edge: Option<u32>, version: u64) {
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
}
