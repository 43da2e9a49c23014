//! Gathers neighbouring despawn commands, so that their rows go in runs.
//!
//! A job records in the order of the rows, so its commands usually fill whole tables' worth of
//! runs. What is gathered depends only on the order of the commands, and not on how they were cut
//! into lists.

use std::ops::Range;

use crate::entity::{Entity, Location};
use crate::storage::RowTarget;
use crate::storage::operations::Despawn;
use crate::world::World;

/// Rows of one table in ascending order, or else the owners of groups.
#[derive(Default)]
pub(super) struct DespawnBatch {
    table: u32,
    runs: Vec<Range<usize>>,
    owners: Vec<Entity>,
}

impl DespawnBatch {
    /// Adds a row if it is the very next one.
    #[inline(always)]
    pub(super) fn extend(&mut self, at: Location) -> bool {
        let run =
            self.runs.last_mut().filter(|run| self.table == at.table && run.end == at.row as usize);
        run.map(|run| run.end += 1).is_some()
    }

    /// Adds a row if it lies after the others.
    #[inline]
    pub(super) fn add(&mut self, at: Location) -> bool {
        let row = at.row as usize;
        let fits = self.owners.is_empty()
            && self.runs.last().is_none_or(|run| self.table == at.table && run.end < row);
        if fits {
            self.table = at.table;
            self.runs.push(row..row + 1);
        }
        fits
    }

    /// Adds the owner of a group, if no rows are waiting.
    #[inline]
    pub(super) fn add_owner(&mut self, owner: Entity) -> bool {
        if self.runs.is_empty() {
            self.owners.push(owner);
        }
        self.runs.is_empty()
    }

    /// Despawns all that was added. Nothing else may have changed the world's structure since the first.
    #[inline]
    pub(super) fn flush(&mut self, world: &mut World) {
        if !self.runs.is_empty() {
            // After a panic in a destructor the rows are gone all the same.
            let mut runs = std::mem::take(&mut self.runs);
            world.core.apply(Despawn(RowTarget::Runs(self.table, &runs)));
            runs.clear();
            self.runs = runs;
        } else if !self.owners.is_empty() {
            let mut owners = std::mem::take(&mut self.owners);
            world.despawn_batch(&owners);
            owners.clear();
            self.owners = owners;
        }
    }
}
