//! The enabled bits of one column: bit `i` belongs to row `i`.
//!
//! Rows share words, so the words are atomics. Only one thread writes a word at a time: the access
//! model allows one writer per column, and a parallel job that writes bits is cut at multiples of
//! 64 rows. A plain load and store therefore loses no update.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Empty for a type that is not enableable. Bits past the last row mean nothing.
#[derive(Default)]
pub(crate) struct EnabledBits(Vec<AtomicU64>);

/// A mask of the lowest `count` bits, for `count` from 1 to 128.
#[inline(always)]
pub(crate) fn low_bits(count: usize) -> u128 {
    u128::MAX >> (128 - count)
}

impl EnabledBits {
    pub(super) fn resize(&mut self, rows: usize) {
        self.0.resize_with(rows.div_ceil(64), AtomicU64::default);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }

    /// Copies the bits of the first `rows` rows, if both columns have bits.
    pub(super) fn copy_from(&mut self, source: &Self, rows: usize) {
        for (word, theirs) in self.0.iter_mut().zip(&source.0).take(rows.div_ceil(64)) {
            *word.get_mut() = theirs.load(Relaxed);
        }
    }

    #[inline(always)]
    pub(crate) fn words(&self) -> &[AtomicU64] {
        &self.0
    }

    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> bool {
        self.0[row / 64].load(Relaxed) >> (row % 64) & 1 != 0
    }

    #[inline(always)]
    pub(crate) fn set(&self, row: usize, enabled: bool) {
        store_masked(&self.0[row / 64], 1 << (row % 64), enabled);
    }

    #[inline]
    pub(crate) fn fill(&self, rows: Range<usize>, enabled: bool) {
        let mut row = rows.start;
        while row < rows.end {
            let count = (64 - row % 64).min(rows.end - row);
            store_masked(&self.0[row / 64], u64::MAX >> (64 - count) << (row % 64), enabled);
            row += count;
        }
    }

    /// The bits of a chunk, which starts at `first`, from bit 0 on. Higher bits mean nothing.
    #[inline]
    pub(crate) fn chunk(&self, first: usize) -> u128 {
        let word = |index: usize| self.0.get(index).map_or(0, |word| word.load(Relaxed));
        (u128::from(word(first / 64)) | u128::from(word(first / 64 + 1)) << 64) >> (first % 64)
    }
}

#[inline(always)]
pub(crate) fn store_masked(word: &AtomicU64, mask: u64, enabled: bool) {
    let bits = u64::from(enabled).wrapping_neg();
    word.store(word.load(Relaxed) & !mask | bits & mask, Relaxed);
}
