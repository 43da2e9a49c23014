//! A span, cut where the tiles of its table end.

use std::ops::Range;

use crate::component::form::LANES;
use crate::query::Span;

/// With fewer matching rows than this share, a chunk is faster row by row than masked.
const MASKED_FROM: (usize, usize) = (1, 4);

/// The parts of a span that each lie within one tile.
pub struct Tiles {
    rows: Range<usize>,
    /// A bit for each lane that matches.
    mask: u128,
}

/// Rows within one tile.
pub struct Tile {
    /// Its place among the tiles of the table.
    pub(super) number: usize,
    pub(super) lanes: Range<usize>,
    /// A bit for each lane that matches.
    mask: u128,
}

impl Tiles {
    /// Whether a span goes through the loop over tiles: if all its rows match, or enough for a masked loop to pay.
    #[inline(always)]
    pub fn suit(span: &Span<'_>, may_scatter: bool, takes_masks: bool) -> bool {
        !(may_scatter && span.is_scattered())
            || takes_masks && span.count() * MASKED_FROM.1 >= span.rows.len() * MASKED_FROM.0
    }

    /// A scattered span is one chunk, and so one tile.
    #[inline(always)]
    pub fn of(span: &Span<'_>) -> Self {
        let mask =
            if span.is_scattered() { span.mask << (span.rows.start % LANES) } else { u128::MAX };
        Self { rows: span.rows.clone(), mask }
    }

    /// The next part.
    #[inline(always)]
    pub fn next_tile(&mut self) -> Option<Tile> {
        if self.rows.is_empty() {
            return None;
        }
        let (number, first) = (self.rows.start / LANES, self.rows.start % LANES);
        let lanes = first..LANES.min(first + self.rows.len());
        self.rows.start += lanes.len();
        Some(Tile { number, lanes, mask: self.mask })
    }
}

impl Tile {
    #[inline(always)]
    pub(super) fn row(&self, lane: usize) -> usize {
        self.number * LANES + lane
    }

    #[inline(always)]
    pub(super) fn mask(&self) -> [u64; 2] {
        [self.mask as u64, (self.mask >> 64) as u64]
    }
}
