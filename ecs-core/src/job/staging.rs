//! Stand-ins for what an entity job writes, which let its loop vectorise.
//!
//! A small value is copied in and back whole, so that conditional writes to it become selects.
//! Enabled bits are unpacked into a flag per row, so that no row waits for the word of the last. The
//! benchmark's `toggle_half` shows what that saves.
//! Each stand-in is written back when it is dropped, and so also if the job panics.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::query::{BitsAt, QueryData};

/// A value up to this size is copied.
const COPIED_BYTES: usize = 32;

/// Query data for the rows of one span.
pub struct Fetched<D: QueryData> {
    fetch: D::Fetch,
    /// The words of bits that cover the rows.
    words: Range<usize>,
    flags: MaybeUninit<D::Flags>,
}

impl<D: QueryData> Fetched<D> {
    /// # Safety
    ///
    /// `fetch` must be for a table that has `rows`, and no other thread may write the words that
    /// hold their bits.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn new(fetch: D::Fetch, rows: Range<usize>) -> Self {
        let words = rows.start / 64..rows.end.div_ceil(64);
        let mut fetched = Self { fetch, words, flags: MaybeUninit::uninit() };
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
    ///
    /// The row must be one of the span, and the caller must have the access of `D` to it until the
    /// result is dropped.
    #[inline(always)]
    pub(super) unsafe fn stage(&mut self, row: usize) -> Staged<D> {
        let mut staged = Staged::<D> { fetch: self.fetch, row, copy: MaybeUninit::uninit() };
        if const { size_of::<D::Flags>() > 0 }
            && let Some(bits) = D::bits(&mut staged.fetch)
        {
            *bits = BitsAt::Flags(self.flags.as_mut_ptr().cast());
            staged.row -= self.words.start * 64;
        }
        if const { Staged::<D>::COPIES }
            && let Some(first) = D::written(&mut staged.fetch)
        {
            // SAFETY: The row exists, only this job writes it, and `Drop` puts the value back.
            staged.copy.write(unsafe { first.add(row).read() });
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
    row: usize,
    copy: MaybeUninit<D::Written>,
}

impl<D: QueryData> Staged<D> {
    const COPIES: bool = matches!(size_of::<D::Written>(), 1..=COPIED_BYTES)
        && !std::mem::needs_drop::<D::Written>();

    /// # Safety
    ///
    /// The `Fetched` that this came from must not have moved.
    #[inline(always)]
    pub(super) unsafe fn item(&mut self) -> D::Item<'_> {
        let (mut fetch, mut row) = (self.fetch, self.row);
        if const { Self::COPIES }
            && let Some(first) = D::written(&mut fetch)
        {
            (*first, row) = (self.copy.as_mut_ptr(), 0);
        }
        // SAFETY: The job may reach the row, or a stand-in takes its place.
        unsafe { D::item(fetch, row) }
    }
}

impl<D: QueryData> Drop for Staged<D> {
    #[inline(always)]
    fn drop(&mut self) {
        if const { Self::COPIES }
            && let Some(first) = D::written(&mut self.fetch)
        {
            // SAFETY: `stage` moved the value out of there.
            unsafe { first.add(self.row).write(self.copy.assume_init_read()) };
        }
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
