//! What a table does to one row.
//!
//! Most structural changes come through here. The loops over columns therefore make almost no
//! call and check no index: a table has a version for each chunk within its capacity. Enabled bits, row marks
//! and destructors, which most tables lack, have passes of their own.

use std::hint::assert_unchecked;

use super::archetype::Edge;
use super::at::At;
use super::column::Column;
use super::table::Table;
use super::versions::ChunkVersions;
use super::watch::Disposal;
use crate::entity::Entity;
use crate::util::block::{copy_value, prefetch};

impl ChunkVersions {
    /// # Safety
    ///
    /// The chunk must be within the table's capacity.
    #[inline(always)]
    pub(super) unsafe fn set_unchecked(&self, chunk: usize, version: u64) {
        debug_assert!(chunk < self.room());
        // SAFETY: `Table::grow` keeps a version for each chunk within the capacity.
        unsafe { assert_unchecked(chunk < self.room()) };
        self.set(chunk, version);
    }

    /// # Safety
    ///
    /// Both chunks must be within their table's capacity.
    #[inline(always)]
    pub(super) unsafe fn inherit_unchecked(
        &self,
        chunk: usize,
        source: &Self,
        source_chunk: usize,
    ) {
        debug_assert!(chunk < self.room() && source_chunk < source.room());
        // SAFETY: `Table::grow` keeps a version for each chunk within the capacity.
        unsafe {
            assert_unchecked(chunk < self.room());
            assert_unchecked(source_chunk < source.room());
        }
        self.inherit(chunk, source, source_chunk);
    }
}

impl Column {
    /// Copies one row's value, unless it is in lanes, and its chunk's version.
    ///
    /// # Safety
    /// Both columns have one type, and the rows are two within their capacities.
    #[inline(always)]
    pub(super) unsafe fn copy_row(&self, to: At, source: &Self, from: At) {
        // SAFETY: There is a value and a version for each row within the capacity.
        unsafe {
            copy_value(
                source.row(from.row),
                self.block.data().add(to.row * source.stride),
                source.stride,
            );
            self.versions.inherit_unchecked(to.chunk(), &source.versions, from.chunk());
        }
    }
}

impl Table {
    /// Appends the row past the end, in which every type is new.
    ///
    /// # Safety
    ///
    /// As for `append`.
    #[inline(always)]
    pub(super) unsafe fn start_row(&mut self, entity: Entity, version: u64) {
        let chunk = self.len >> self.shift;
        for column in &self.columns {
            // SAFETY: The row is within the capacity.
            unsafe { column.versions.set_unchecked(chunk, version) };
        }
        if self.flags.row_records {
            // SAFETY: The row is within the capacity.
            unsafe { self.start_records(version) };
        }
        // SAFETY: The row is within the capacity, and every column has a value there.
        unsafe { self.push_entity(entity, version) };
    }

    /// # Safety
    ///
    /// As for `append`.
    #[inline(always)]
    unsafe fn push_entity(&mut self, entity: Entity, version: u64) {
        let row = self.len;
        debug_assert!(row < self.capacity());
        (self.len, self.changes) = (row + 1, self.changes + 1);
        // SAFETY: The row is within the capacity.
        unsafe {
            self.order.set_unchecked(row >> self.shift, version);
            self.entities.data().cast::<Entity>().add(row).write(entity);
        }
    }

    /// Moves the row of `entity` to the end of `target`, and drops the values that it has no column
    /// for. Returns the entity that takes its place.
    ///
    /// # Safety
    ///
    /// - `edge` leads from this archetype to that of `target`, and the row exists.
    /// - The caller meets the terms of `append` for the added columns.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn send_row(
        &mut self,
        (entity, row): (Entity, usize),
        edge: &Edge,
        target: &mut Self,
        version: u64,
        panics: &mut Disposal,
    ) -> Option<Entity> {
        debug_assert!(row < self.len && target.len < target.capacity());
        debug_assert!(
            edge.kept.iter().all(|&(old, new)| self.columns[old].ty == target.columns[new].ty)
        );
        debug_assert!(edge.added.iter().all(|&new| new < target.columns.len()));
        if target.flags.row_records {
            // SAFETY: The row exists, the target has room, and the edge leads there.
            unsafe { self.send_records(row, edge, target, version) };
        }
        let (from, to, targets) = (self.at(row), target.at(target.len), &*target.columns);
        // SAFETY: The edge pairs columns of one type, the row exists, and `make_room` gave the target
        // a row past its end.
        unsafe {
            for &(old, new) in &edge.kept {
                targets.get_unchecked(new).copy_row(to, self.columns.get_unchecked(old), from);
            }
            for &new in &edge.added {
                targets.get_unchecked(new).versions.set_unchecked(to.chunk(), version);
            }
            target.push_entity(entity, version);
            if self.flags.drops {
                self.drop_values(edge.dropped.iter().copied(), row, panics);
            }
            self.close_row(row, version, panics)
        }
    }

    /// A processor waits for stores one by one, and for loads all at once.
    #[inline(always)]
    pub(super) fn prefetch_row(&self, row: usize) {
        prefetch(self.entities.data().cast::<Entity>().wrapping_add(row));
        self.columns.iter().for_each(|column| column.prefetch(row));
    }

    #[inline]
    pub(super) fn prefetch_records(&self, row: usize) {
        self.columns.iter().for_each(|column| column.versions.prefetch(row >> self.shift));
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
        panics: &mut Disposal,
    ) -> Option<Entity> {
        self.prefetch_row(row);
        // SAFETY: The row exists, and is closed once its values are dropped.
        unsafe {
            if self.flags.drops {
                self.drop_values(0..self.columns.len(), row, panics);
            }
            self.close_row(row, version, panics)
        }
    }

    /// # Safety
    ///
    /// The row must exist, and its values have been moved out or dropped.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn close_row(
        &mut self,
        row: usize,
        version: u64,
        panics: &mut Disposal,
    ) -> Option<Entity> {
        debug_assert!(row < self.len);
        let (hole, last) = (self.at(row), self.at(self.len - 1));
        (self.len, self.changes) = (last.row, self.changes + 1);
        let mut filler = None;
        // SAFETY: Both rows existed. The last is another row than the hole, and no longer counts.
        unsafe {
            self.order.set_unchecked(last.chunk(), version);
            if hole.row < last.row {
                self.order.set_unchecked(hole.chunk(), version);
                let ids = self.entities.data().cast::<Entity>();
                ids.add(hole.row).write(*filler.insert(*ids.add(last.row)));
                for column in &self.columns {
                    column.copy_row(hole, column, last);
                }
                if self.flags.row_records {
                    self.fill_records(row, version);
                }
            }
        }
        if last.offset() == 0 {
            self.reset_chunks(last.chunk()..last.chunk() + 1, panics);
        }
        filler
    }

    /// # Safety
    ///
    /// The row must hold values in `columns`, which are never used again.
    #[inline(never)]
    unsafe fn drop_values(
        &self,
        columns: impl Iterator<Item = usize>,
        row: usize,
        panics: &mut Disposal,
    ) {
        // SAFETY: These columns hold values in the row, which is closed next.
        columns.for_each(|column| unsafe { self.columns[column].lose_rows(row..row + 1, panics) });
    }

    /// Enables and marks the row past the end.
    ///
    /// # Safety
    /// The rows are within the capacity.
    #[inline(never)]
    unsafe fn start_records(&self, version: u64) {
        for column in &self.columns {
            // SAFETY: The row is within the capacity.
            unsafe { column.set_records(self.at(self.len), None, version) };
        }
    }

    /// Marks the row past the end of `target`, and gives it the bits and lanes of `row`.
    ///
    /// # Safety
    /// The rows are within the capacity, and the edge leads to `target`.
    #[inline(never)]
    unsafe fn send_records(&self, row: usize, edge: &Edge, target: &Self, version: u64) {
        let to = target.at(target.len);
        // SAFETY: The edge pairs columns of one type, and both rows are within the capacity.
        unsafe {
            for &(old, new) in &edge.kept {
                target.columns[new].set_records(
                    to,
                    Some((&self.columns[old], self.at(row))),
                    version,
                );
            }
            edge.added.iter().for_each(|&new| target.columns[new].set_records(to, None, version));
        }
    }

    /// Marks `row`, and gives it the bits and lanes of the row past the end.
    ///
    /// # Safety
    /// The rows are within the capacity.
    #[inline(never)]
    unsafe fn fill_records(&self, row: usize, version: u64) {
        for column in &self.columns {
            // SAFETY: Both rows are within the capacity, and the one past the end was the last.
            unsafe { column.set_records(self.at(row), Some((column, self.at(self.len))), version) };
        }
    }
}
