//! Matching rows of one table, and the ways that loops go over them.

use std::ops::Range;

use super::cursor::Source;
use super::{Cursor, QueryState, RowSet, Touch};
use crate::storage::{Storage, Table, low_bits};

/// Matching rows of one table.
pub struct Span<'w> {
    pub(crate) table: &'w Table,
    pub(crate) table_id: u32,
    pub(super) sources: *const Source,
    pub(super) version: u64,
    pub(super) of: (&'w Storage, &'w QueryState),
    pub(crate) rows: Range<usize>,
    /// Which of `rows` match, or zero if all do.
    pub(crate) mask: u128,
    /// How many chunks the earlier tables of the view have, if the spans count chunks. In an order, it is what
    /// wraps the number of the row's chunk around to that of its block.
    pub(crate) chunks_before: usize,
}

impl<'w> Span<'w> {
    /// A cursor that stamps the span's chunks for each column that is fetched for writing.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn cursor(&self) -> Cursor<'w> {
        self.cursor_for(Touch::Rows(self.rows.start, self.rows.end))
    }

    #[inline(always)]
    pub(crate) fn cursor_for(&self, touch: Touch) -> Cursor<'w> {
        Cursor {
            table: self.table,
            sources: self.sources,
            touch,
            version: self.version,
            of: self.of,
        }
    }

    /// Whether only some of the rows match.
    #[inline(always)]
    pub fn is_scattered(&self) -> bool {
        self.mask != 0
    }

    /// The rows of a span that is not scattered.
    #[inline(always)]
    pub fn run(&self) -> Run {
        Run(self.rows.start, self.rows.end)
    }

    /// The rows of a scattered span that lie in its first or its second 64.
    #[inline(always)]
    pub fn half(&self, half: usize) -> Half {
        Half(
            self.rows.start + 64 * half,
            if half == 0 { self.mask } else { self.mask >> 64 } as u64,
        )
    }

    /// The rows, if all of them match.
    #[inline(always)]
    pub(crate) fn dense(&self) -> Option<Range<usize>> {
        (self.mask == 0).then(|| self.rows.clone())
    }

    /// The rows, where `dense` has none.
    #[inline(always)]
    pub(crate) fn sparse(&self) -> impl Iterator<Item = usize> + use<> {
        let first = self.rows.start;
        RowSet(self.mask).map(move |offset| first + offset)
    }

    #[inline]
    pub(crate) fn count(&self) -> usize {
        if self.mask == 0 { self.rows.len() } else { self.mask.count_ones() as usize }
    }

    /// The matching rows as runs.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let (first, mut mask) = (self.rows.start, self.mask);
        self.dense().into_iter().chain(std::iter::from_fn(move || take_run(first, &mut mask)))
    }
}

/// Neighbouring rows. Unlike a `Range`, it makes no calls in a debug build.
pub struct Run(usize, usize);

impl Run {
    #[inline(always)]
    pub fn next_row(&mut self) -> Option<usize> {
        if self.0 >= self.1 {
            return None;
        }
        self.0 += 1;
        Some(self.0 - 1)
    }
}

/// A row, and a bit for each of the 64 from it on that is still to come.
pub struct Half(usize, u64);

impl Half {
    #[inline(always)]
    pub fn next_row(&mut self) -> Option<usize> {
        if self.1 == 0 {
            return None;
        }
        let row = self.0 + self.1.trailing_zeros() as usize;
        self.1 &= self.1 - 1;
        Some(row)
    }
}

/// Clears the lowest run of ones in `mask`, whose bit 0 is row `first`, and returns its rows.
#[inline]
pub(super) fn take_run(first: usize, mask: &mut u128) -> Option<Range<usize>> {
    let start = (*mask != 0).then(|| mask.trailing_zeros() as usize)?;
    let end = start + (*mask >> start).trailing_ones() as usize;
    *mask &= !low_bits(end);
    Some(first + start..first + end)
}
