//! Walks the rows that match, in the largest pieces that one loop can take.
//!
//! Neighbouring chunks in which every row matches are fused into one span. A chunk with a few gaps
//! comes as its runs, and any other as a mask. Each chunk is tested before any of it is handed out,
//! so what a loop writes there cannot change which of its rows are visited.

use std::ops::Range;

use super::order::{BLOCK, Order};
use super::span::take_run;
use super::state::Match;
use super::{BatchBound, QueryState, SHORT_ROWS, Span, View};
use crate::entity::Location;
use crate::storage::{Storage, Table, low_bits};

/// A chunk with at most this many runs is walked run by run.
const FEW_RUNS: u32 = 3;
/// How many chunks have their versions tested at once.
const WINDOW: usize = 64;
/// The same for short spans.
const SHORT_WINDOW: usize = SHORT_ROWS / 128;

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

/// The spans of a view, in the order of iteration. A loop over entities takes them through `Whole`.
#[derive(Clone)]
pub struct Spans<'w> {
    pub(super) view: View<'w>,
    tables: &'w [Match],
    /// Where the first of `tables` starts, and where the last ends.
    first_row: usize,
    last_row: usize,
    style: Style,
    pub(super) chunks_before: usize,
    /// The table whose rows are being tested, and the chunks before it.
    open: Option<(Match, usize)>,
    /// Whether it takes enabled bits to tell which of its rows match.
    reads_bits: bool,
    /// Its chunks whose versions have not been tested.
    untested: Range<usize>,
    /// The first chunk of a window, and those of the window that are still to come.
    candidates: (usize, u64),
    /// The first row of a chunk, and the runs of it that are still to come.
    runs: (usize, u128),
    /// In place of `tables`: the rows of an order that are still to come. `first_row` is the position of the first.
    ordered: &'w [Location],
}

pub(super) enum Step<'w> {
    Span(Span<'w>),
    /// With the number of chunks before them.
    Whole(&'w [Match], usize),
    End,
}

impl<'w> View<'w> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn spans(self) -> Spans<'w> {
        self.spans_between(BatchBound::default(), self.end())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn spans_between(self, from: BatchBound, to: BatchBound) -> Spans<'w> {
        Spans::new(self, from, to)
    }

    /// As `spans_between`, or with an order its rows between two of its own bounds.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn spans_in(
        self,
        order: Option<&'w Order>,
        from: BatchBound,
        to: BatchBound,
    ) -> Spans<'w> {
        let Some(order) = order else { return self.spans_between(from, to) };
        let none = Spans::new(self, BatchBound::default(), BatchBound::default());
        Spans { ordered: &order.rows[from.row..to.row], first_row: from.row, ..none }
    }

    #[inline(always)]
    fn span(&self, found: Match, chunks_before: usize, rows: Range<usize>, mask: u128) -> Span<'w> {
        let (table, sources) = (self.table(found), self.sources_of(found));
        Span {
            table,
            table_id: found.table,
            sources,
            version: self.version,
            of: (self.storage, self.query_state),
            rows,
            mask,
            chunks_before,
        }
    }
}

impl<'w> Spans<'w> {
    /// With `fuse` a span is as large as can be; without, it is one whole chunk.
    #[inline(never)]
    pub(super) fn step(&mut self, fuse: bool) -> Step<'w> {
        loop {
            if let Some((found, chunks_before)) = self.open {
                if let Some((rows, mask)) = self.next_in(self.view.table(found), fuse) {
                    return Step::Span(self.view.span(found, chunks_before, rows, mask));
                }
                self.open = None;
            }
            let Some(&found) = self.tables.first() else {
                return self.next_in_order().map_or(Step::End, Step::Span);
            };
            let chunks_before = self.chunks_before;
            if fuse && let whole @ [_, ..] = self.take_whole_tables() {
                return Step::Whole(whole, chunks_before);
            }
            let view = &self.view;
            self.tables = &self.tables[1..];
            let table = view.table(found);
            let end =
                if self.tables.is_empty() { self.last_row.min(table.len()) } else { table.len() };
            let rows = std::mem::take(&mut self.first_row)..end;
            self.chunks_before += table.chunk_count();
            if fuse && !found.is_tested && !self.style.short && !view.filters.is_active() {
                return Step::Span(view.span(found, chunks_before, rows, 0));
            }
            if view.admits(table) {
                (self.open, self.untested) = (Some((found, chunks_before)), table.chunks_of(rows));
                self.reads_bits = view.query_state.reads_bits(table.archetype);
            }
        }
    }

    /// The next rows of an order. No address of `self` escapes.
    #[inline(always)]
    pub(super) fn next_in_order(&mut self) -> Option<Span<'w>> {
        if self.ordered.is_empty() {
            return None;
        }
        let View { storage, query_state, version, .. } = self.view;
        let span = first_span(self.ordered, self.first_row, (storage, query_state), version);
        self.ordered = self.ordered.get(span.rows.len()..)?;
        self.first_row += span.rows.len();
        Some(span)
    }

    /// The next tables, as far as they are uncut and every row matches.
    #[inline(always)]
    pub(super) fn take_whole_tables(&mut self) -> &'w [Match] {
        let is_plain = !(self.style.short || self.view.filters.is_active());
        if !is_plain || self.first_row > 0 || self.tables.is_empty() {
            return &[];
        }
        let mut count = self.tables.len() - usize::from(self.last_row != usize::MAX);
        if self.view.query_state.tests_rows() {
            count = self.tables[..count].iter().take_while(|found| !found.is_tested).count();
        }
        let whole;
        (whole, self.tables) = self.tables.split_at(count);
        if self.style.counts_chunks && !self.tables.is_empty() {
            self.pass_chunks_of(whole);
        }
        whole
    }

    #[inline(never)]
    fn pass_chunks_of(&mut self, tables: &[Match]) {
        self.chunks_before +=
            tables.iter().map(|&found| self.view.table(found).chunk_count()).sum::<usize>();
    }

    /// The next span of the open table: its rows, and its mask unless all of them match.
    #[inline(always)]
    fn next_in(&mut self, table: &Table, fuse: bool) -> Option<(Range<usize>, u128)> {
        let (view, reads_bits) = (&self.view, self.reads_bits);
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
                if !fuse {
                    view.prefetch_marked(table, self.candidates);
                }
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

/// The first rows of the rest of an order, as far as they lie side by side in one chunk and one block.
#[cfg_attr(not(debug_assertions), inline(always))]
fn first_span<'w>(
    rest: &[Location],
    position: usize,
    of: (&'w Storage, &'w QueryState),
    version: u64,
) -> Span<'w> {
    let (first, (storage, query_state)) = (rest[0], of);
    let (table, row) = (storage.table(first.table), first.row as usize);
    let follows = |&(at, row): &(&Location, u32)| *at == Location { row, ..first };
    let mut count = 1;
    if rest.get(1).is_some_and(|next| follows(&(next, first.row + 1))) {
        let most = (BLOCK - position % BLOCK).min(table.rows_of(row >> table.shift).end - row);
        count = rest.iter().zip(first.row..).take(most).take_while(follows).count();
    }
    let sources =
        query_state.routes[first.table as usize].sources().expect("an order has only matches");
    Span {
        table,
        table_id: first.table,
        sources: query_state.sources.as_ptr().with_addr(sources),
        version,
        of,
        rows: row..row + count,
        mask: 0,
        chunks_before: (position / BLOCK).wrapping_sub(row >> table.shift),
    }
}

#[inline(always)]
fn has_few_runs(mask: u128) -> bool {
    let starts = mask & !(mask << 1);
    (0..FEW_RUNS).fold(starts, |starts, _| starts & starts.wrapping_sub(1)) == 0
}

impl<'w> Spans<'w> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new(view: View<'w>, from: BatchBound, to: BatchBound) -> Self {
        Self {
            view,
            tables: &view.matches()[from.table..to.table + usize::from(to.row > 0)],
            first_row: from.row,
            last_row: if to.row > 0 { to.row } else { usize::MAX },
            style: Style { masks: true, short: false, counts_chunks: false },
            chunks_before: from.chunks_before,
            open: None,
            reads_bits: false,
            untested: 0..0,
            candidates: (0, 0),
            runs: (0, 0),
            ordered: &[],
        }
    }

    #[inline(always)]
    pub(crate) fn in_style(self, style: Style) -> Self {
        Self { style, ..self }
    }

    /// Whether no table is left, whole or in part.
    #[inline(always)]
    pub(super) fn is_done(&self) -> bool {
        self.tables.is_empty() && self.open.is_none() && self.ordered.is_empty()
    }

    /// The next chunk that has a matching row. Do not mix it with `whole`.
    #[inline(always)]
    pub fn next_chunk(&mut self) -> Option<Span<'w>> {
        if let (Some((found, chunks_before)), (base, candidates @ 1..), false) =
            (self.open, self.candidates, self.reads_bits)
        {
            self.candidates.1 &= candidates - 1;
            let rows = self.view.table(found).rows_of(base + candidates.trailing_zeros() as usize);
            return Some(self.view.span(found, chunks_before, rows, 0));
        }
        if let Step::Span(span) = self.step(false) { Some(span) } else { None }
    }

    /// As `next_chunk`, but a chunk in which only some rows match comes as its runs.
    #[inline(always)]
    pub fn next_run(&mut self) -> Option<Span<'w>> {
        if self.runs.1 == 0 {
            let span = self.next_chunk()?;
            if span.mask == 0 {
                return Some(span);
            }
            self.runs = (span.rows.start, span.mask);
        }
        let (found, chunks_before) = self.open?;
        Some(self.view.span(found, chunks_before, take_run(self.runs.0, &mut self.runs.1)?, 0))
    }

    /// Bounds on the rows that are still to come, after the tables of `whole`, where the spans end with the view.
    pub(super) fn remaining(self, whole: &[Match]) -> (usize, usize) {
        let Self { view, tables, open, untested, candidates, runs, ordered, .. } = self;
        let len = |found: &Match| view.table(*found).len();
        let whole = whole.iter().map(len).sum::<usize>() + ordered.len();
        let certain =
            tables.iter().filter(|found| !found.is_tested && !view.filters.is_active()).map(len);
        let chunks = untested.len() + candidates.1.count_ones() as usize;
        let in_open = open.map_or(0, |(found, _)| chunks << view.table(found).shift);
        let possible =
            tables.iter().map(len).sum::<usize>() + in_open + runs.1.count_ones() as usize;
        (whole + certain.sum::<usize>(), whole + possible)
    }
}
