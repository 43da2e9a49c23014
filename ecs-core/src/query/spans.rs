//! Walks the rows that match, in the largest pieces that one loop can take.
//!
//! Neighbouring chunks in which every row matches are fused into one span. A chunk with a few gaps
//! comes as its runs, and any other as a mask. Each chunk is tested before any of it is handed out,
//! so what a loop writes there cannot change which of its rows are visited.

use std::ops::Range;
use std::slice;

use super::plan::{Match, Source};
use super::{Cursor, Cut, RowSet, Touch, View};
use crate::storage::{Table, low_bits};

/// A chunk with at most this many runs is walked run by run.
const FEW_RUNS: u32 = 3;
/// How many chunks have their versions tested at once.
const WINDOW: usize = 64;
/// The same for short spans.
const SHORT_WINDOW: usize = 4;
/// A short span lies within this many rows from a multiple of 64.
pub(crate) const SHORT_ROWS: usize = SHORT_WINDOW * 128;

/// What the loop over some spans can take, and what it needs.
#[derive(Clone, Copy)]
pub(crate) struct Style {
    /// Without this, every span is a run.
    pub(crate) masks: bool,
    /// Whether spans must be short.
    pub(crate) short: bool,
    /// Whether `next_rows` says how many chunks lie before each span, as `next_chunk` always does.
    pub(crate) counts_chunks: bool,
}

/// Matching rows of one table.
pub struct Span<'w> {
    pub(crate) table: &'w Table,
    pub(crate) table_id: u32,
    sources: *const Source,
    version: u64,
    pub(crate) rows: Range<usize>,
    /// Which of `rows` match, or zero if all do.
    pub(crate) mask: u128,
    /// How many chunks the earlier tables of the view have, if the spans count chunks.
    pub(crate) chunks_before: usize,
}

impl<'w> Span<'w> {
    /// A cursor that stamps the span's chunks for each column that is fetched for writing.
    #[inline(always)]
    pub fn cursor(&self) -> Cursor<'w> {
        self.cursor_for(Touch::Rows(self.rows.start, self.rows.end))
    }

    #[inline(always)]
    pub(crate) fn cursor_for(&self, touch: Touch) -> Cursor<'w> {
        Cursor { table: self.table, sources: self.sources, touch, version: self.version }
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
fn take_run(first: usize, mask: &mut u128) -> Option<Range<usize>> {
    let start = (*mask != 0).then(|| mask.trailing_zeros() as usize)?;
    let end = start + (*mask >> start).trailing_ones() as usize;
    *mask &= !low_bits(end);
    Some(first + start..first + end)
}

/// The spans of a view, in the order of iteration.
///
/// Only the step to the next table that needs no test is inlined into loops. All else is one call.
#[derive(Clone)]
pub struct Spans<'w> {
    /// Whole tables in which every row matches. They come before the rest.
    whole: slice::Iter<'w, Match>,
    rest: Rest<'w>,
}

#[derive(Clone)]
struct Rest<'w> {
    view: View<'w>,
    tables: &'w [Match],
    /// Where the first of `tables` starts, and where the last ends.
    first_row: usize,
    last_row: usize,
    style: Style,
    chunks_before: usize,
    /// The table whose rows are being tested, and the chunks before it.
    open: Option<(Match, usize)>,
    /// Its chunks whose versions have not been tested.
    untested: Range<usize>,
    /// The first chunk of a window, and those of the window that are still to come.
    candidates: (usize, u64),
    /// The first row of a chunk, and the runs of it that are still to come.
    runs: (usize, u128),
}

enum Step<'w> {
    Span(Span<'w>),
    Whole(&'w [Match]),
    End,
}

impl<'w> View<'w> {
    #[inline(always)]
    fn span(&self, found: Match, chunks_before: usize, rows: Range<usize>, mask: u128) -> Span<'w> {
        let (table, sources) = (self.table(found), self.sources_of(found));
        Span {
            table,
            table_id: found.table,
            sources,
            version: self.version,
            rows,
            mask,
            chunks_before,
        }
    }
}

impl<'w> Rest<'w> {
    /// With `fuse` a span is as large as can be; without, it is one whole chunk.
    #[inline(never)]
    fn step(&mut self, fuse: bool) -> Step<'w> {
        loop {
            if let Some((found, chunks_before)) = self.open {
                if let Some((rows, mask)) = self.next_in(self.view.table(found), fuse) {
                    return Step::Span(self.view.span(found, chunks_before, rows, mask));
                }
                self.open = None;
            }
            let Some(&found) = self.tables.first() else { return Step::End };
            let (view, Style { short, counts_chunks, .. }) = (&self.view, self.style);
            let untried = fuse && !short && !view.filters.is_active();
            if untried && !counts_chunks && self.first_row == 0 {
                let uncut = self.tables.len() - usize::from(self.last_row != usize::MAX);
                if let count @ 1.. = uncut.min(found.dense as usize) {
                    let whole;
                    (whole, self.tables) = self.tables.split_at(count);
                    return Step::Whole(whole);
                }
            }
            self.tables = &self.tables[1..];
            let table = view.table(found);
            let end =
                if self.tables.is_empty() { self.last_row.min(table.len()) } else { table.len() };
            let (rows, chunks_before) =
                (std::mem::take(&mut self.first_row)..end, self.chunks_before);
            self.chunks_before += table.chunk_count();
            if untried && found.dense > 0 {
                return Step::Span(view.span(found, chunks_before, rows, 0));
            }
            if view.admits(table) {
                (self.open, self.untested) = (Some((found, chunks_before)), table.chunks_of(rows));
            }
        }
    }

    /// The next span of the open table: its rows, and its mask unless all of them match.
    #[inline(always)]
    fn next_in(&mut self, table: &Table, fuse: bool) -> Option<(Range<usize>, u128)> {
        let view = &self.view;
        let reads_bits = view.plan.reads_bits(table.archetype);
        let partial = |chunk| {
            let mask = reads_bits.then(|| view.rows_in(table, chunk));
            mask.filter(|&mask| mask != low_bits(table.rows_of(chunk).len()))
        };
        loop {
            if let Some(run) = take_run(self.runs.0, &mut self.runs.1) {
                return Some((run, 0));
            }
            while self.candidates.1 == 0 {
                let size = if self.style.short { SHORT_WINDOW } else { WINDOW };
                let window = self.untested.start..self.untested.end.min(self.untested.start + size);
                if window.is_empty() {
                    return None;
                }
                self.untested.start = window.end;
                self.candidates = (window.start, view.candidates(table, window));
            }
            let (base, candidates) = &mut self.candidates;
            let offset = candidates.trailing_zeros() as usize;
            let (first, rows) = (*base + offset, table.rows_of(*base + offset));
            let mask = partial(first);
            let count = match (*candidates >> offset).trailing_ones() as usize {
                _ if !fuse || mask.is_some() => 1,
                run if reads_bits => (1..run).find(|i| partial(first + i).is_some()).unwrap_or(run),
                run => run,
            };
            *candidates &= u64::MAX << (offset + count - 1) << 1;
            match mask {
                None => return Some((rows.start..table.rows_of(first + count - 1).end, 0)),
                Some(0) => {}
                Some(mask) if fuse && (!self.style.masks || has_few_runs(mask)) => {
                    self.runs = (rows.start, mask);
                }
                Some(mask) => return Some((rows, mask)),
            }
        }
    }
}

#[inline(always)]
fn has_few_runs(mask: u128) -> bool {
    let starts = mask & !(mask << 1);
    (0..FEW_RUNS).fold(starts, |starts, _| starts & starts.wrapping_sub(1)) == 0
}

impl<'w> Spans<'w> {
    #[inline(always)]
    pub(super) fn new(view: View<'w>, from: Cut, to: Cut) -> Self {
        let rest = Rest {
            view,
            tables: &view.plan.matches[from.table..to.table + usize::from(to.row > 0)],
            first_row: from.row,
            last_row: if to.row > 0 { to.row } else { usize::MAX },
            style: Style { masks: true, short: false, counts_chunks: false },
            chunks_before: from.chunks_before,
            open: None,
            untested: 0..0,
            candidates: (0, 0),
            runs: (0, 0),
        };
        Self { whole: [].iter(), rest }
    }

    #[inline(always)]
    pub(crate) fn in_style(mut self, style: Style) -> Self {
        self.rest.style = style;
        self
    }

    /// The next rows for a loop over entities.
    #[inline(always)]
    pub fn next_rows(&mut self) -> Option<Span<'w>> {
        self.next_rows_with(|rest| rest.step(true))
    }

    /// As `next_rows`, on a copy. No address of an iterator around it escapes then, so that the
    /// iterator's own fields can live in registers.
    #[inline(always)]
    pub(super) fn next_rows_unaliased(&mut self) -> Option<Span<'w>> {
        self.next_rows_with(|rest| {
            let mut copy = rest.clone();
            let step = copy.step(true);
            *rest = copy;
            step
        })
    }

    #[inline(always)]
    fn next_rows_with(&mut self, step: impl Fn(&mut Rest<'w>) -> Step<'w>) -> Option<Span<'w>> {
        loop {
            if let Some(&found) = self.whole.next() {
                let view = &self.rest.view;
                return Some(view.span(found, 0, 0..view.table(found).len(), 0));
            }
            std::hint::cold_path();
            if self.rest.tables.is_empty() && self.rest.open.is_none() {
                return None;
            }
            match step(&mut self.rest) {
                Step::Span(span) => return Some(span),
                Step::Whole(tables) => self.whole = tables.iter(),
                Step::End => return None,
            }
        }
    }

    /// The next chunk that has a matching row. Do not mix it with `next_rows`.
    #[inline(always)]
    pub fn next_chunk(&mut self) -> Option<Span<'w>> {
        if let Step::Span(span) = self.rest.step(false) { Some(span) } else { None }
    }

    pub(crate) fn count_rows(mut self) -> usize {
        std::iter::from_fn(|| self.next_rows()).map(|span| span.count()).sum()
    }

    /// Bounds on the rows that are still to come, where the spans end with the view.
    pub(super) fn remaining(self) -> (usize, usize) {
        let Rest { view, tables, open, untested, candidates, runs, .. } = self.rest;
        let len = |found: &Match| view.table(*found).len();
        let whole: usize = self.whole.map(len).sum();
        let certain =
            tables.iter().filter(|found| found.dense > 0 && !view.filters.is_active()).map(len);
        let chunks = untested.len() + candidates.1.count_ones() as usize;
        let in_open = open.map_or(0, |(found, _)| chunks << view.table(found).shift);
        let possible =
            tables.iter().map(len).sum::<usize>() + in_open + runs.1.count_ones() as usize;
        (whole + certain.sum::<usize>(), whole + possible)
    }
}
