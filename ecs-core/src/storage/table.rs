//! The rows of all entities that have one archetype and one set of shared values.
//!
//! The columns and `entities()` share their row numbers. Rows `0..len` hold values, and every column
//! has room for `capacity`. A chunk is only a window of `1 << shift` rows on the columns.
//!
//! Removal moves the last rows into the gap, so a row number is good until the next structural
//! change.

use std::alloc::Layout;
use std::any::TypeId;
use std::ops::Range;
use std::{ptr, slice};

use super::archetype::{Archetype, Edge, Flags};
use super::at::At;
use super::column::{Column, Sizing};
use super::shared::SharedValue;
use super::versions::ChunkVersions;
use super::watch::Disposal;
use crate::component::{AnyComponent, Place, Stored, kind::Kind};
use crate::entity::Entity;
use crate::util::block::{Block, Spare, populate};
use crate::util::panics::Panics;
use crate::util::type_list::TypeList;

/// Versions, marks and bits have to be written before they are used. So the capacity rises by at most this many rows
/// more than are wanted, even when the blocks double.
const RECORDS_AHEAD: usize = 32 * 1024;

/// What every access needs comes first, in one cache line.
#[repr(C, align(64))]
pub(crate) struct Table {
    pub(super) len: usize,
    pub(crate) shift: u32,
    pub(crate) archetype: u32,
    pub(crate) columns: Box<[Column]>,
    /// The type of each column.
    pub(super) types: TypeList,
    pub(super) entities: Block,
    pub(super) capacity: usize,
    /// Rises whenever a row enters, leaves or moves.
    pub(super) changes: u64,
    pub(crate) flags: Flags,
    /// When a row last entered or left each chunk.
    pub(crate) order: ChunkVersions,
    /// How many rows the blocks held before they were last given up.
    pub(super) former_capacity: usize,
}

impl Table {
    /// `shared` yields the value of each shared component, in the order of the columns.
    pub(super) fn new(
        id: u32,
        archetype: &Archetype,
        mut shared: impl Iterator<Item = SharedValue>,
    ) -> Self {
        let column = |ty: &&'static crate::ComponentType| {
            let value = if ty.place == Place::Table { shared.next() } else { None };
            assert!(value.as_ref().is_none_or(|value| value.ty == *ty));
            Column::new(ty, value)
        };
        Self {
            len: 0,
            shift: archetype.shift,
            archetype: id,
            entities: Block::new(Layout::new::<Entity>()),
            columns: archetype.types.iter().map(column).collect(),
            types: archetype.types.iter().map(|ty| ty.id()).collect(),
            capacity: 0,
            former_capacity: 0,
            order: ChunkVersions::default(),
            flags: archetype.flags,
            changes: 0,
        }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    pub(crate) fn changes(&self) -> u64 {
        self.changes
    }

    #[inline(always)]
    pub(crate) fn chunk_count(&self) -> usize {
        self.chunks_of(0..self.len).end
    }

    /// The chunks that hold `rows`.
    #[inline(always)]
    pub(crate) fn chunks_of(&self, rows: Range<usize>) -> Range<usize> {
        rows.start >> self.shift..(rows.end + (1 << self.shift) - 1) >> self.shift
    }

    #[inline(always)]
    pub(crate) fn rows_of(&self, chunk: usize) -> Range<usize> {
        chunk << self.shift..((chunk + 1) << self.shift).min(self.len)
    }

    #[inline(always)]
    pub(crate) fn entities(&self) -> &[Entity] {
        // SAFETY: The first `len` places hold ids, and change only through `&mut self`.
        unsafe { slice::from_raw_parts(self.entities.data().cast(), self.len) }
    }

    #[inline(always)]
    pub(crate) fn column(&self, id: TypeId) -> Option<&Column> {
        self.columns.get(self.types.position(id)?)
    }

    /// The column of `T`, its first value, and the index of the one that `row` sees.
    #[inline(always)]
    pub(crate) fn value<T: AnyComponent>(
        &self,
        row: usize,
    ) -> Option<(&Column, *mut Stored<T>, usize)> {
        let column = self.column(TypeId::of::<T>())?;
        let (first, index) = match T::Kind::PLACE {
            Place::Row => (column.block.data(), row),
            Place::Chunk => (column.block.data(), row >> self.shift),
            Place::Table | Place::Local => (column.data(), 0),
        };
        Some((column, first.cast(), index))
    }

    #[inline(always)]
    pub(super) fn at(&self, row: usize) -> At {
        At { row, shift: self.shift }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.entities.bytes()
            + self.columns.iter().map(|column| column.block.bytes()).sum::<usize>()
    }

    /// The blocks that grow with the rows.
    fn row_blocks(&mut self) -> impl Iterator<Item = (&mut Block, Sizing)> {
        let columns = self
            .columns
            .iter_mut()
            .filter_map(|column| column.sizing().map(|it| (&mut column.block, it)));
        std::iter::once((&mut self.entities, Sizing { rows: 1, bytes: size_of::<Entity>() }))
            .chain(columns)
    }

    /// How many rows all blocks hold.
    fn block_rows(&mut self) -> usize {
        let rows = self.row_blocks().map(|(block, sizing)| sizing.rows(block.bytes())).min();
        rows.expect("there is always the block of ids")
    }

    /// Sets the capacity after the blocks changed, or to reach `wanted` rows that they hold.
    fn measure(&mut self, wanted: usize) {
        self.capacity = self.block_rows().min(wanted.max(self.len).saturating_add(RECORDS_AHEAD));
        self.resize_records(self.capacity.max(self.len));
    }

    fn resize_records(&mut self, rows: usize) {
        self.order.resize(rows, self.shift, false);
        self.columns.iter_mut().for_each(|column| column.resize_records(rows, self.shift));
    }

    /// Makes the capacity at least `wanted`. Blocks that are too small at least double.
    pub(super) fn grow(&mut self, wanted: usize, spare: &mut Spare) {
        let (held, former, len) = (self.block_rows(), self.former_capacity, self.len);
        if wanted > held {
            let mut rows = wanted.max(held * 2);
            // A table that fills and empties in a cycle gets its old size back in one step.
            if former > rows
                && self
                    .row_blocks()
                    .any(|(block, sizing)| spare.can_grow(block, sizing.bytes(former)))
            {
                rows = former;
            }
            for (block, sizing) in self.row_blocks() {
                spare.grow(block, sizing.bytes(rows), sizing.bytes(len).min(block.bytes()));
            }
        }
        self.measure(wanted);
    }

    /// For `count` more rows that are about to be written, within the capacity.
    pub(super) fn populate(&mut self, count: usize) {
        let len = self.len;
        for (block, sizing) in self.row_blocks() {
            populate(ptr::slice_from_raw_parts(
                block.data().wrapping_add(sizing.bytes(len)),
                sizing.bytes(len + count) - sizing.bytes(len),
            ));
        }
    }

    /// Gives the memory of an empty table away.
    pub(super) fn give_up(&mut self, spare: &mut Spare) {
        assert_eq!(self.len, 0);
        self.former_capacity = self.block_rows();
        self.row_blocks().for_each(|(block, _)| spare.put(block.take()));
        self.measure(0);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        let len = self.len;
        self.former_capacity = 0;
        self.row_blocks()
            .for_each(|(block, sizing)| block.resize(sizing.bytes(len), sizing.bytes(len)));
        self.measure(0);
        self.order.shrink_to_fit();
        for column in &mut self.columns {
            column.versions.shrink_to_fit();
            column.bits.shrink_to_fit();
            column.flips.iter_mut().for_each(|flips| flips.shrink_to_fit());
        }
    }

    /// Gives the chunks of the first `rows` rows their chunk components. `Default` may panic.
    pub(super) fn open_chunks(&mut self, rows: usize, spare: &mut Spare) {
        let chunks = self.chunks_of(0..rows).end;
        self.columns.iter_mut().for_each(|column| column.open_chunks(chunks, spare));
    }

    #[inline(always)]
    fn stamp_order(&mut self, rows: Range<usize>, version: u64) {
        self.changes += rows.len() as u64;
        self.order.set_all(self.chunks_of(rows), version);
    }

    /// Appends rows whose values are already in place.
    ///
    /// # Safety
    ///
    /// The rows are within the capacity, and their chunks are open. Every column holds values in
    /// them, or will before anything can read or drop one.
    #[inline(always)]
    pub(super) unsafe fn append(&mut self, entities: &[Entity], version: u64) {
        let rows = self.len..self.len + entities.len();
        // SAFETY: The rows are within the capacity, and `&mut self` rules out an overlap.
        unsafe {
            let first = self.entities.data().cast::<Entity>().add(rows.start);
            ptr::copy_nonoverlapping(entities.as_ptr(), first, rows.len());
        }
        self.len = rows.end;
        self.stamp_order(rows, version);
    }

    /// Moves the kept components of `count` rows from `first` on to the end of `target`, and drops
    /// the others.
    ///
    /// # Safety
    ///
    /// - `edge` leads from this archetype to that of `target`, and the rows hold values.
    /// - The caller closes the gap, and meets the terms of `append` for the added columns.
    #[inline(always)]
    pub(super) unsafe fn send(
        &self,
        first: usize,
        count: usize,
        edge: &Edge,
        target: &mut Self,
        version: u64,
        panics: &mut Disposal,
    ) {
        let (from, to) = (self.at(first), target.at(target.len));
        let (sources, targets) = (&*self.columns, &*target.columns);
        // SAFETY: The edge pairs columns of one type, the runs are rows that exist, and `make_room` gave
        // the target as many past its end.
        unsafe {
            for &(old, new) in &edge.kept {
                targets[new].move_in(to, &sources[old], from, count, version);
            }
            for &old in edge.dropped.iter().filter(|_| self.flags.drops) {
                sources[old].lose_rows(first..first + count, panics);
            }
            for &new in &edge.added {
                targets[new].start_rows(to, count, version);
            }
            target.append(&self.entities()[first..][..count], version);
        }
    }

    /// Stamps the shared values that the last `count` rows did not have in `source`.
    pub(super) fn stamp_new_shared(&self, source: &Self, edge: &Edge, count: usize, version: u64) {
        for &(old, new) in &edge.kept {
            let (old, new) = (&source.columns[old], &self.columns[new]);
            if old.shared().map(SharedValue::address) != new.shared().map(SharedValue::address) {
                new.stamp(self.at(self.len - count), count, version);
            }
        }
    }

    /// As `send` for all rows and an empty target, by swapping the columns' memory. It leaves this
    /// table empty.
    ///
    /// # Safety
    ///
    /// As for `send`, except that `target` need not have the capacity.
    pub(super) unsafe fn hand_over(
        &mut self,
        edge: &Edge,
        target: &mut Self,
        version: u64,
        spare: &mut Spare,
        panics: &mut Disposal,
    ) {
        assert_eq!(target.len, 0);
        let len = self.len;
        for &new in &edge.added {
            let column = &mut target.columns[new];
            let bytes = column.sizing().map_or(0, |sizing| sizing.bytes(len));
            spare.grow(&mut column.block, bytes, 0);
        }
        target.resize_records(len.max(target.capacity));
        let (from, to, chunks) = (self.at(0), target.at(0), self.chunk_count());
        std::mem::swap(&mut self.entities, &mut target.entities);
        for &(old, new) in &edge.kept {
            let (old, new) = (&mut self.columns[old], &mut target.columns[new]);
            if old.stride > 0 || old.ty.lanes {
                std::mem::swap(&mut old.block, &mut new.block);
            }
            std::mem::swap(&mut old.bits, &mut new.bits);
            if from.shift == to.shift && !old.ty.options.track_rows {
                new.copy_stamps(old, chunks);
            } else {
                new.inherit_versions(to, old, from, len, version);
            }
        }
        // SAFETY: These rows hold values, and `truncate` forgets them.
        edge.dropped.iter().for_each(|&old| unsafe { self.columns[old].lose_rows(0..len, panics) });
        edge.added.iter().for_each(|&new| target.columns[new].start_rows(to, len, version));
        target.len = len;
        target.stamp_order(0..len, version);
        self.stamp_order(0..len, version);
        self.truncate(0, panics);
        // Where the blocks only swap back and forth, the records keep their memory.
        target.measure(0);
        self.measure(0);
    }

    /// Fills vacant rows from the end of the table, and returns the rows that were filled.
    ///
    /// # Safety
    ///
    /// The values of `gap` were moved out or dropped, and all later rows hold values.
    pub(super) unsafe fn close_gap(
        &mut self,
        gap: Range<usize>,
        version: u64,
        panics: &mut Panics,
    ) -> Range<usize> {
        let moved = gap.len().min(self.len - gap.end);
        let (from, to) = (self.at(self.len - moved), self.at(gap.start));
        if moved > 0 {
            // SAFETY: The last `moved` rows lie after the gap, and `truncate` forgets them.
            unsafe {
                let ids = self.entities.data().cast::<Entity>();
                ptr::copy_nonoverlapping(ids.add(from.row), ids.add(to.row), moved);
                self.columns
                    .iter()
                    .for_each(|column| column.move_in(to, column, from, moved, version));
            }
            self.stamp_order(to.row..to.row + moved, version);
        }
        let len = self.len - gap.len();
        self.stamp_order(len..self.len, version);
        self.truncate(len, panics);
        to.row..to.row + moved
    }

    /// Forgets the rows from `len` on, and resets the chunks that this empties.
    #[inline(always)]
    pub(super) fn truncate(&mut self, len: usize, panics: &mut Panics) {
        let emptied = self.chunks_of(0..len).end..self.chunk_count();
        self.len = len;
        if !emptied.is_empty() {
            self.reset_chunks(emptied, panics);
        }
    }

    /// Makes `chunks` as good as new, and closes every chunk from their start on.
    pub(super) fn reset_chunks(&mut self, chunks: Range<usize>, panics: &mut Panics) {
        for column in &mut self.columns {
            column.reset_stamps(chunks.clone());
            column.close_chunks(chunks.start, panics);
        }
    }

    /// Drops every value. The caller sees to the ids.
    pub(super) fn clear(&mut self, panics: &mut Panics) {
        let len = std::mem::take(&mut self.len);
        for column in &mut self.columns {
            // SAFETY: These rows held values, and `len` is now zero.
            unsafe { column.drop_rows(0..len, panics) };
            column.close_chunks(0, panics);
            let shared = column.shared.take();
            panics.hold(|| drop(shared));
        }
    }
}
