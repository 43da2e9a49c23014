//! The changes to a single row, which most programs make most of.
//!
//! Each does what its counterpart for runs does, without the loops over runs and chunks.

use super::Storage;
use super::hints::prefetch;
use super::shared::SharedValue;
use crate::entity::{Entity, Location};

/// An entity and where its slot says that it is.
pub(crate) type Placed = (Entity, Location);

impl Storage {
    /// Moves a row along an edge, and returns where it is now.
    ///
    /// # Safety
    ///
    /// - `edge` starts at the archetype of the row.
    /// - The caller writes every added column that has a size or a destructor, and runs no user
    ///   code first.
    pub(super) unsafe fn move_row(
        &mut self,
        (entity, from): Placed,
        edge: u32,
        shared: &[SharedValue],
        version: u64,
    ) -> Location {
        self.archetypes.note_move(edge, version);
        let (edge, tables) = (self.archetypes.edge(edge), &mut self.tables);
        let to = tables.find(&self.archetypes, edge.to, shared, Some(from.table));
        if to == from.table {
            return from;
        }
        tables.make_room(to, 1, &self.archetypes);
        let [source, target] =
            tables.list.get_disjoint_mut([from.table as usize, to as usize]).expect("two tables");
        let (row, arrived) = (from.row as usize, Location { table: to, row: target.len() as u32 });
        assert!(row < source.len());
        self.slots.place_one(entity, arrived);
        // SAFETY: The row exists, the target has room, and the caller vouches for the rest.
        let filler =
            unsafe { source.send_row((entity, row), edge, target, version, &mut tables.panics) };
        if let Some(filler) = filler {
            self.slots.place_one(filler, from);
        }
        if !shared.is_empty() {
            target.stamp_new_shared(source, edge, 1, version);
        }
        if arrived.row == 0 {
            tables.filled(to);
        }
        if from.row == 0 && tables.list[from.table as usize].len() == 0 {
            tables.emptied(from.table, &self.archetypes);
        }
        arrived
    }

    /// Follows an edge that adds no column but the tag `Residue`, from the archetype of the row.
    #[inline]
    pub(super) fn strip_row(
        &mut self,
        (entity, from): Placed,
        edge: u32,
        shared: &[SharedValue],
        version: u64,
    ) {
        if self.archetypes.edge(edge).ends_residue {
            self.free_residue((entity, from), version);
        } else {
            // SAFETY: No added column has a size or a destructor.
            unsafe { self.move_row((entity, from), edge, shared, version) };
        }
    }

    #[inline(never)]
    fn free_residue(&mut self, placed: Placed, version: u64) {
        self.free_row(placed, version);
    }

    /// Drops a row and frees its id, cleanup components or not.
    #[inline(always)]
    pub(super) fn free_row(&mut self, (entity, at): Placed, version: u64) {
        let (tables, row) = (&mut self.tables, at.row as usize);
        let table = &mut tables.list[at.table as usize];
        assert!(row < table.len());
        prefetch(self.slots.address(table.entities()[table.len() - 1]));
        self.slots.free_one(entity);
        // SAFETY: The row exists.
        let filler = unsafe { table.drop_row(row, version, &mut tables.panics) };
        match filler {
            Some(filler) => self.slots.place_one(filler, at),
            None if table.len() == 0 => tables.emptied(at.table, &self.archetypes),
            None => {}
        }
    }
}
