//! Stand-ins for what an entity job writes, which let its loop vectorise.
//!
//! A small value, or one in a tile, is copied in and back whole. Enabled bits are unpacked into a flag per row, so
//! that no row waits for the word of the last. Each stand-in is written back when it is dropped, and so also if the
//! job panics.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{ptr, slice};

use super::tiles::Tile;
use super::transpose::{Shelf, Transposed};
use crate::access::Term;
use crate::component::form::{LANES, Word, words_in};
use crate::entity::Entity;
use crate::query::{BitsAt, Cursor, QueryData, Spot};

/// Query data for the rows of one span.
pub struct Fetched<D: QueryData> {
    fetch: D::Fetch,
    /// The column's first value, if it can be transposed.
    first: *mut u8,
    /// The first lane of the tile that its rows are in now, or null.
    tile: *mut Word,
    /// The words of bits that cover the rows.
    words: Range<usize>,
    flags: MaybeUninit<D::Flags>,
}

impl<D: QueryData> Fetched<D> {
    /// # Safety
    ///
    /// The cursor's next sources are those of `D`, in a table that has `rows`. No other thread writes the words that
    /// hold their bits.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn new(cursor: &mut Cursor<'_>, rows: Range<usize>) -> Self {
        // SAFETY: The sources are those of `D`, and a term that can be transposed is one column.
        let (first, fetch) = unsafe {
            (
                if const { D::TERM.transposable().is_some() } {
                    cursor.peek()
                } else {
                    ptr::null_mut()
                },
                D::fetch(cursor),
            )
        };
        let words = rows.start / 64..rows.end.div_ceil(64);
        let mut fetched =
            Self { fetch, first, tile: ptr::null_mut(), words, flags: MaybeUninit::uninit() };
        if const { size_of::<D::Flags>() > 0 } {
            let (words, flags) = fetched.bits();
            words
                .iter()
                .zip(flags)
                .for_each(|(word, flags)| _ = flags.write(unpack(word.load(Relaxed))));
        }
        fetched
    }

    /// The words, and 64 flags for each.
    #[inline(always)]
    fn bits(&mut self) -> (&[AtomicU64], &mut [MaybeUninit<Flags>]) {
        let Some(&mut BitsAt::Words(first)) = D::bits(&mut self.fetch) else {
            return (&[], &mut []);
        };
        let count = self.words.len();
        assert!(count <= size_of::<D::Flags>() / 64, "a job that writes bits has short spans");
        // SAFETY: The words cover rows that exist, and `flags` has room for them.
        unsafe {
            (
                slice::from_raw_parts(first.add(self.words.start), count),
                slice::from_raw_parts_mut(self.flags.as_mut_ptr().cast(), count),
            )
        }
    }

    /// # Safety
    /// The tile is of the span, and the caller has the access of `D` to its rows. The result is dropped before the
    /// shelf's scratch is. Until the next call, only rows of the tile are staged, and none after that drop.
    #[inline(always)]
    pub(super) unsafe fn transpose(&mut self, tile: &Tile, shelf: &mut Shelf) -> Transposed {
        let Some(ty) = (const { D::TERM.transposable() }) else { return Transposed::NOT };
        let (words, is_written) =
            (words_in(ty.layout.size()), const { matches!(D::TERM, Term::Write(_)) });
        // SAFETY: `first` starts the column of this type, whose rows are whole words, and more than four.
        let transposed = unsafe { Transposed::new(self.first, words, is_written, tile, shelf) };
        self.tile = transposed.tile;
        transposed
    }

    /// # Safety
    /// The row is one of the span, and the caller may read it.
    #[inline(always)]
    pub(super) unsafe fn first_id(&self, row: usize) -> Entity {
        // SAFETY: `fetch` is that of the row's table.
        unsafe { D::first_id(self.fetch, row) }
    }

    /// # Safety
    /// The row must be one of the span, and the caller must have the access of `D` to it until the result is dropped.
    #[inline(always)]
    pub(super) unsafe fn stage(&mut self, spot: Spot) -> Staged<D> {
        let mut staged = Staged::<D> { fetch: self.fetch, spot, room: ptr::null_mut() };
        staged.spot.transposed = self.tile;
        if const { size_of::<D::Flags>() > 0 }
            && let Some(bits) = D::bits(&mut staged.fetch)
        {
            *bits = BitsAt::Flags(self.flags.as_mut_ptr().cast());
            staged.spot.row -= self.words.start * 64;
        }
        staged
    }
}

impl<D: QueryData> Drop for Fetched<D> {
    #[inline(always)]
    fn drop(&mut self) {
        if const { size_of::<D::Flags>() > 0 } {
            let (words, flags) = self.bits();
            for (word, flags) in words.iter().zip(flags) {
                // SAFETY: `new` filled these flags.
                word.store(pack(unsafe { flags.assume_init_ref() }), Relaxed);
            }
        }
    }
}

/// One row of query data.
pub struct Staged<D: QueryData> {
    fetch: D::Fetch,
    spot: Spot,
    /// Null until it has been lent.
    room: *mut D::Room,
}

impl<D: QueryData> Staged<D> {
    /// # Safety
    /// It is called once. The `Fetched` that this came from has not moved, and `room` stays untouched until this is dropped.
    #[inline(always)]
    pub(super) unsafe fn lend<'a>(&'a mut self, room: *mut D::Room) -> D::Lent<'a> {
        // SAFETY: The job may reach the row, and the lane is the row's.
        let lent = unsafe { D::lend(self.fetch, self.spot, room) };
        self.room = room;
        lent
    }
}

impl<D: QueryData> Drop for Staged<D> {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.room.is_null() {
            // SAFETY: `lend` has returned, and its result borrowed `self`.
            unsafe { D::take_back(self.fetch, self.spot, self.room) };
        }
    }
}

impl Tile {
    /// The next lane.
    #[inline(always)]
    pub fn next_lane(&mut self) -> Option<usize> {
        let lane = self.lanes.next()?;
        // SAFETY: `Tiles` ends each tile's lanes there.
        unsafe { std::hint::assert_unchecked(lane < LANES) };
        Some(lane)
    }

    /// For each lane, whether its row matches.
    #[inline(always)]
    pub fn flags(&self) -> LaneFlags {
        let [low, high] = self.mask();
        LaneFlags([unpack(low), unpack(high)])
    }
}

/// A byte for each lane of a tile, which a loop can load beside the values.
pub struct LaneFlags([Flags; 2]);

impl LaneFlags {
    /// Whether the lane's row matches.
    #[inline(always)]
    pub fn has(&self, lane: usize) -> bool {
        self.0.as_flattened().as_flattened()[lane] != 0
    }
}

/// The bits of one word, as bytes that are 0 or 1.
type Flags = [[u8; 8]; 8];

const ONES: u64 = 0x0101_0101_0101_0101;

#[inline(always)]
fn unpack(word: u64) -> Flags {
    word.to_le_bytes().map(|bits| {
        // Byte `i` keeps bit `i`, and the sum carries that into the byte's top bit.
        let spread = (u64::from(bits) * ONES) & 0x8040_2010_0804_0201;
        ((spread + 0x7f * ONES) >> 7 & ONES).to_le_bytes()
    })
}

#[inline(always)]
fn pack(flags: &Flags) -> u64 {
    // The product gathers the low bit of byte `i` in bit `56 + i`.
    let gather =
        |bytes| (u64::from_le_bytes(bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    u64::from_le_bytes(flags.map(gather))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_bit_has_its_own_flag() {
        for word in (0..=255).flat_map(|byte: u64| [byte * ONES, byte << 20, !(byte << 53)]) {
            let flags = unpack(word);
            let expected: Vec<u8> = (0..64).map(|bit| (word >> bit & 1) as u8).collect();
            assert_eq!(flags.as_flattened(), expected);
            assert_eq!(pack(&flags), word);
        }
    }
}
