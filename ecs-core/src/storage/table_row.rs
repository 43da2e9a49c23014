//! What a table does to one row. Most structural changes come through here, so it checks no index:
//! a table has a version for each chunk within its capacity.

use super::archetype::Edge;
use super::column::{At, Column};
use super::panics::Panics;
use super::table::Table;
use crate::entity::Entity;

impl Table {
    /// Appends the row past the end, in which every type is new.
    ///
    /// # Safety
    ///
    /// As for `append`.
    #[inline(always)]
    pub(super) unsafe fn start_row(&mut self, entity: Entity, version: u64) {
        let at = self.at(self.len);
        // SAFETY: As the caller vouches.
        unsafe {
            self.columns.iter().for_each(|column| column.start_row(at, version));
            self.push_entity(entity, version);
        }
    }

    /// # Safety
    ///
    /// As for `append`.
    #[inline(always)]
    unsafe fn push_entity(&mut self, entity: Entity, version: u64) {
        // SAFETY: The row is within the capacity.
        unsafe {
            self.entities.data().cast::<Entity>().add(self.len).write(entity);
            self.order.set_unchecked(self.len >> self.shift, version);
        }
        self.len += 1;
        self.changes += 1;
    }

    /// Moves the row of `entity` to the end of `target`, and drops the values that it has no column
    /// for. Returns the entity that takes its place.
    ///
    /// # Safety
    ///
    /// - `edge` leads from this archetype to that of `target`, and the row exists.
    /// - The caller meets the terms of `append` for the added columns.
    #[inline(always)]
    pub(super) unsafe fn send_row(
        &mut self,
        (entity, row): (Entity, usize),
        edge: &Edge,
        target: &mut Self,
        version: u64,
        panics: &mut Panics,
    ) -> Option<Entity> {
        let (from, to, targets) = (self.at(row), target.at(target.len), &*target.columns);
        // SAFETY: The edge pairs columns of one type, and the rest is the caller's word.
        unsafe {
            for &(old, new) in &edge.kept {
                targets.get_unchecked(new).move_row_in(
                    to,
                    self.columns.get_unchecked(old),
                    from,
                    version,
                );
            }
            if self.flags.drops {
                self.drop_values(edge.dropped.iter().map(|&old| &self.columns[old]), row, panics);
            }
            edge.added.iter().for_each(|&new| targets.get_unchecked(new).start_row(to, version));
            target.push_entity(entity, version);
            self.close_row(from, version, panics)
        }
    }

    /// Drops a row, and returns the entity that takes its place.
    ///
    /// # Safety
    ///
    /// The row must exist.
    #[inline(always)]
    pub(super) unsafe fn drop_row(
        &mut self,
        row: usize,
        version: u64,
        panics: &mut Panics,
    ) -> Option<Entity> {
        // SAFETY: As the caller vouches, and the row is closed once its values are dropped.
        unsafe {
            if self.flags.drops {
                self.drop_values(self.columns.iter(), row, panics);
            }
            self.close_row(self.at(row), version, panics)
        }
    }

    /// # Safety
    ///
    /// The row must hold values in `columns`, which are never used again.
    #[inline(never)]
    unsafe fn drop_values<'a>(
        &self,
        columns: impl Iterator<Item = &'a Column>,
        row: usize,
        panics: &mut Panics,
    ) {
        // SAFETY: As the caller vouches.
        columns.for_each(|column| unsafe { column.drop_rows(row..row + 1, panics) });
    }

    /// # Safety
    ///
    /// The row must exist, and its values have been moved out or dropped.
    #[inline(always)]
    unsafe fn close_row(&mut self, hole: At, version: u64, panics: &mut Panics) -> Option<Entity> {
        let last = self.at(self.len - 1);
        // SAFETY: Both rows exist. The last is another row than the hole, and is forgotten below.
        let filler = unsafe {
            self.order.set_unchecked(last.chunk(), version);
            (hole.row < last.row).then(|| {
                let ids = self.entities.data().cast::<Entity>();
                let filler = *ids.add(last.row);
                ids.add(hole.row).write(filler);
                self.columns
                    .iter()
                    .for_each(|column| column.move_row_in(hole, column, last, version));
                self.order.set_unchecked(hole.chunk(), version);
                filler
            })
        };
        self.len = last.row;
        self.changes += 1;
        if last.offset() == 0 {
            self.reset_chunks(last.chunk()..last.chunk() + 1, panics);
        }
        filler
    }
}
