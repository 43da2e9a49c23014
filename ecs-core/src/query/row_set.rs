//! A set of the rows of one chunk.

use std::fmt;
use std::ops::{BitAnd, BitOr};

/// Some of the rows of a chunk. It iterates over their indices in ascending order.
///
/// See [`Chunk::enabled`](crate::Chunk::enabled) for an example.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct RowSet(pub(crate) u128);

impl RowSet {
    /// Whether the row is in the set.
    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        row < 128 && self.0 >> row & 1 != 0
    }

    /// Whether the set has no rows.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0 == 0
    }
}

impl Iterator for RowSet {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let (low, high) = (self.0 as u64, (self.0 >> 64) as u64);
        if low != 0 {
            self.0 = u128::from(high) << 64 | u128::from(low & (low - 1));
            Some(low.trailing_zeros() as usize)
        } else if high != 0 {
            self.0 = u128::from(high & (high - 1)) << 64;
            Some(64 + high.trailing_zeros() as usize)
        } else {
            None
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.0.count_ones() as usize;
        (len, Some(len))
    }
}

impl ExactSizeIterator for RowSet {}

impl BitOr for RowSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for RowSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl fmt::Debug for RowSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.clone()).finish()
    }
}
