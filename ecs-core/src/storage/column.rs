//! The values, enabled bits and versions of one component type in one table.
//!
//! A column does not know which of its rows hold values; its table does.

use std::ops::Range;
use std::ptr;

use super::at::At;
use super::bits::EnabledBits;
use super::shared::SharedValue;
use super::versions::ChunkVersions;
use crate::component::form::{LANES, Room, Word, gather, lane_of, scatter, tile_words, words_in};
use crate::component::{ComponentType, Place};
use crate::util::block::{Block, Spare, copy_value, prefetch, with_fixed_size};
use crate::util::panics::Panics;

/// What moving and stamping a value need comes first, in one cache line.
#[repr(C, align(64))]
pub(crate) struct Column {
    /// The bytes from one row to the next: zero for tags, and for shared, chunk and `lanes` components.
    pub(super) stride: usize,
    pub(super) block: Block,
    pub(crate) versions: ChunkVersions,
    pub(crate) ty: &'static ComponentType,
    pub(crate) bits: EnabledBits,
    /// When a bit of each chunk was last set, if the type is enableable. Unlike `versions`, it can be
    /// read while a job writes the values.
    pub(crate) flips: Option<Box<ChunkVersions>>,
    /// The table's value of a shared component.
    pub(super) shared: Option<SharedValue>,
    /// How many values of a chunk component `block` holds.
    pub(super) chunk_values: usize,
}

/// A block holds whole units of so many rows and bytes.
#[derive(Clone, Copy)]
pub(super) struct Sizing {
    pub(super) rows: usize,
    pub(super) bytes: usize,
}

impl Sizing {
    pub(super) fn bytes(self, rows: usize) -> usize {
        rows.div_ceil(self.rows).checked_mul(self.bytes).expect("a column is too large")
    }

    pub(super) fn rows(self, bytes: usize) -> usize {
        bytes / self.bytes * self.rows
    }
}

/// The first value of a column, for a cache to keep.
#[derive(Clone, Copy)]
pub(crate) struct ColumnPtr(pub(crate) *mut u8);

// SAFETY: It is only an address. Reading through it takes `unsafe`, and declared access to the column.
unsafe impl Send for ColumnPtr {}
// SAFETY: As for `Send`.
unsafe impl Sync for ColumnPtr {}

impl Column {
    pub(super) fn new(ty: &'static ComponentType, shared: Option<SharedValue>) -> Self {
        assert_eq!(ty.place == Place::Table, shared.is_some());
        Self {
            ty,
            stride: if ty.lanes { 0 } else { ty.row_size() },
            block: Block::new(ty.layout),
            shared,
            chunk_values: 0,

            versions: ChunkVersions::default(),
            bits: EnabledBits::default(),
            flips: ty.options.enableable.then(Box::default),
        }
    }

    /// The first value: of a row, of a chunk, or of the table.
    #[inline]
    pub(crate) fn data(&self) -> *mut u8 {
        self.shared.as_ref().map_or(self.block.data(), SharedValue::address)
    }

    pub(crate) fn shared(&self) -> Option<&SharedValue> {
        self.shared.as_ref()
    }

    /// The place of a row's value. It is in bounds for rows below the table's capacity.
    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> *mut u8 {
        self.block.data().wrapping_add(row * self.stride)
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, row: usize) {
        prefetch(self.row(row));
    }

    /// How the block grows with the rows, if it does.
    #[inline]
    pub(super) fn sizing(&self) -> Option<Sizing> {
        match self.ty.lanes {
            true => {
                Some(Sizing { rows: LANES, bytes: tile_words(self.words()) * size_of::<Word>() })
            }
            false => (self.stride > 0).then_some(Sizing { rows: 1, bytes: self.stride }),
        }
    }

    /// Sizes the versions and bits for `rows` rows.
    pub(super) fn resize_records(&mut self, rows: usize, shift: u32) {
        self.versions.resize(rows, shift, self.ty.options.track_rows);
        if let Some(flips) = &mut self.flips {
            flips.resize(rows, shift, false);
            self.bits.resize(rows);
        }
    }

    /// Makes the versions of chunks that have lost their rows as good as new.
    #[inline]
    pub(super) fn reset_stamps(&mut self, chunks: Range<usize>) {
        self.flips.iter_mut().for_each(|flips| flips.reset(chunks.clone()));
        self.versions.reset(chunks);
    }

    /// Copies the versions of the first `chunks` chunks.
    pub(super) fn copy_stamps(&mut self, source: &Self, chunks: usize) {
        self.versions.copy_from(&source.versions, chunks);
        if let (Some(ours), Some(theirs)) = (&mut self.flips, &source.flips) {
            ours.copy_from(theirs, chunks);
        }
    }

    /// Records that any enabled bit of a chunk may have been set.
    #[inline(always)]
    pub(crate) fn stamp_bits(&self, chunk: usize, version: u64) {
        self.versions.raise(chunk, version);
        self.flips.iter().for_each(|flips| flips.raise_alone(chunk, version));
    }

    #[inline(always)]
    fn inherit_flips(&self, to: At, source: &Self, from: At) {
        if let (Some(ours), Some(theirs)) = (&self.flips, &source.flips) {
            ours.inherit(to.chunk(), theirs, from.chunk());
        }
    }

    /// Gives a chunk component default values up to `chunks`. `Default` may panic.
    pub(super) fn open_chunks(&mut self, chunks: usize, spare: &mut Spare) {
        let Some(write_default) = self.ty.default else { return };
        let size = self.ty.layout.size();
        let bytes = size.checked_mul(chunks.next_power_of_two()).expect("a column is too large");
        spare.grow(&mut self.block, bytes, self.chunk_values * size);
        while self.chunk_values < chunks {
            // SAFETY: The block has room for `chunks` values, and holds those before this one.
            unsafe { write_default(self.block.data().add(self.chunk_values * size)) };
            self.chunk_values += 1;
        }
    }

    /// Drops the values of a chunk component from `chunks` on.
    pub(super) fn close_chunks(&mut self, chunks: usize, panics: &mut Panics) {
        let closed = self.chunk_values.saturating_sub(chunks);
        self.chunk_values -= closed;
        if let (Some(drop), 1..) = (self.ty.drop, closed) {
            // SAFETY: These places held values, and are no longer counted.
            panics.hold(|| unsafe {
                drop(self.block.data().add(chunks * self.ty.layout.size()), closed)
            });
        }
    }

    /// # Safety
    ///
    /// `rows` must hold values, which are never used again.
    #[inline(always)]
    pub(super) unsafe fn drop_rows(&self, rows: Range<usize>, panics: &mut Panics) {
        if let (Some(drop), Place::Row) = (self.ty.drop, self.ty.place) {
            // SAFETY: The rows hold values of this type, which their table no longer counts.
            panics.hold(|| unsafe { drop(self.row(rows.start), rows.len()) });
        }
    }

    /// Moves `count` rows of `source`, which may be `self`, here: values, bits and versions.
    ///
    /// # Safety
    ///
    /// - Both columns have one type, and no job is running.
    /// - The rows at `from` hold values, and count as vacant afterwards.
    /// - The rows at `to` are vacant, within the capacity, and not among those at `from`.
    pub(super) unsafe fn move_in(
        &self,
        to: At,
        source: &Self,
        from: At,
        count: usize,
        version: u64,
    ) {
        // SAFETY: Both ranges lie within their columns, which have one stride, and do not overlap.
        unsafe {
            ptr::copy_nonoverlapping(source.row(from.row), self.row(to.row), count * self.stride)
        };
        if self.ty.lanes {
            // SAFETY: Both ranges lie within their columns, which are tiles of one type, and do not overlap.
            unsafe { self.copy_lanes(to.row, source, from.row, count) };
        }
        if self.ty.options.enableable {
            (0..count).for_each(|i| self.bits.set(to.row + i, source.bits.get(from.row + i)));
        }
        self.inherit_versions(to, source, from, count, version);
    }

    /// Moves each value, which need not be aligned, to its row.
    ///
    /// # Safety
    /// The values are of the column's type and lie outside it. The rows are vacant, and within the capacity.
    #[inline(always)]
    pub(super) unsafe fn write_each(
        &self,
        values: impl Iterator<Item = (*const u8, usize)> + Clone,
    ) {
        if self.ty.lanes {
            // SAFETY: The rows are within the capacity, and a value has the size of the type.
            return values.for_each(|(value, row)| unsafe { self.pack(value, row) });
        }
        let first = self.block.data();
        with_fixed_size(
            self.stride,
            #[inline(always)]
            |size| {
                // SAFETY: A value has the size of a row, and the row is within the block.
                values.clone().for_each(|(value, row)| unsafe {
                    copy_value(value, first.add(row * size), size)
                });
            },
        );
    }

    /// Whether `set_records` has anything to do.
    #[inline(always)]
    pub(super) fn has_records(&self) -> bool {
        self.ty.options.enableable || self.ty.options.track_rows || self.ty.lanes
    }

    /// Gives a row that has come in its mark, and if it had the type, its enabled bit and its value in lanes.
    ///
    /// # Safety
    /// The origin is of this type, and both rows are within the capacity. Nothing else uses the row.
    #[inline(always)]
    pub(super) unsafe fn set_records(&self, at: At, origin: Option<(&Self, At)>, version: u64) {
        if let (true, Some((source, from))) = (self.ty.lanes, origin) {
            // SAFETY: Both columns are tiles of one type, and have these rows.
            unsafe { self.copy_lanes(at.row, source, from.row, 1) };
        }
        if self.ty.options.enableable {
            self.bits.set(at.row, origin.is_none_or(|(source, from)| source.bits.get(from.row)));
            origin.into_iter().for_each(|(source, from)| self.inherit_flips(at, source, from));
        }
        if self.ty.options.track_rows {
            self.versions.mark_one(at, version);
        }
    }

    /// Gives each chunk at `to` the newer of its version and that of the rows that came in.
    #[inline(always)]
    pub(super) fn inherit_versions(
        &self,
        mut to: At,
        source: &Self,
        mut from: At,
        mut count: usize,
        version: u64,
    ) {
        while count > 0 {
            let step = count.min(to.rest_of_chunk()).min(from.rest_of_chunk());
            self.versions.inherit(to.chunk(), &source.versions, from.chunk());
            self.inherit_flips(to, source, from);
            if self.ty.options.track_rows {
                self.versions.mark(to, step, version);
            }
            (to.row, from.row, count) = (to.row + step, from.row + step, count - step);
        }
    }

    /// Stamps `count` rows as written by a structural change.
    #[inline(always)]
    pub(super) fn stamp(&self, mut at: At, mut count: usize, version: u64) {
        if count == 0 {
            return;
        }
        self.versions.set_all(at.chunk()..((at.row + count - 1) >> at.shift) + 1, version);
        while self.ty.options.track_rows && count > 0 {
            let step = count.min(at.rest_of_chunk());
            self.versions.mark(at, step, version);
            (at.row, count) = (at.row + step, count - step);
        }
    }

    /// Stamps and enables rows that are new to this type.
    pub(super) fn start_rows(&self, at: At, count: usize, version: u64) {
        self.stamp(at, count, version);
        if self.ty.options.enableable {
            self.bits.fill(at.row..at.row + count, true);
        }
    }
}

/// What differs for the columns of `lanes` components.
impl Column {
    fn words(&self) -> usize {
        words_in(self.ty.layout.size())
    }

    fn lane(&self, row: usize) -> *mut Word {
        debug_assert!(
            self.ty.lanes && self.sizing().is_some_and(|it| row < it.rows(self.block.bytes()))
        );
        lane_of(self.block.data(), self.words(), row)
    }

    /// # Safety
    /// Both columns are tiles of one type. The two ranges are within their capacities and do not overlap, and nothing
    /// else uses the one that is written.
    #[inline(never)]
    pub(super) unsafe fn copy_lanes(
        &self,
        mut to: usize,
        source: &Self,
        mut from: usize,
        mut count: usize,
    ) {
        while count > 0 {
            let step = count.min(LANES - to % LANES).min(LANES - from % LANES);
            let (source, target) = (source.lane(from), self.lane(to));
            for array in (0..self.words()).map(|word| word * LANES) {
                // SAFETY: The step stays within one tile on each side.
                unsafe {
                    match step {
                        1 => target.add(array).write(source.add(array).read()),
                        _ => ptr::copy_nonoverlapping(source.add(array), target.add(array), step),
                    }
                }
            }
            (to, from, count) = (to + step, from + step, count - step);
        }
    }

    /// # Safety
    /// `value` has the size of the type. The row is within the capacity, and nothing else uses it.
    #[inline(never)]
    unsafe fn pack(&self, value: *const u8, row: usize) {
        let room = &mut Room::new();
        // SAFETY: A `lanes` component fits a room.
        unsafe {
            ptr::copy_nonoverlapping(value, room.words().cast(), self.ty.layout.size());
            scatter(room.words(), self.words(), self.lane(row));
        }
    }

    /// Shows `read` the value at `index` in one piece: in place, or as a copy.
    ///
    /// # Safety
    /// There is such a value, and nobody writes it meanwhile.
    #[inline(always)]
    pub(crate) unsafe fn with_value<R>(&self, index: usize, read: impl FnOnce(*mut u8) -> R) -> R {
        if !self.ty.lanes {
            return read(self.data().wrapping_add(index * self.ty.layout.size()));
        }
        let room = &mut Room::new();
        // SAFETY: The row exists, and a `lanes` component fits a room.
        unsafe { gather(self.lane(index), self.words(), room.words()) };
        read(room.words().cast())
    }

    /// As `with_value`, for a change.
    ///
    /// # Safety
    /// The row has a value, and nobody else uses it meanwhile.
    #[inline(always)]
    pub(super) unsafe fn with_value_mut(&self, row: usize, change: impl FnOnce(*mut u8)) {
        // SAFETY: The value is the caller's, and a copy of it is of the type.
        unsafe {
            self.with_value(row, |value| {
                change(value);
                if self.ty.lanes {
                    self.pack(value, row);
                }
            });
        }
    }
}
