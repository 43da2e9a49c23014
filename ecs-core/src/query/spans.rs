//! Walks the rows that match, in the largest pieces that one loop can take.
//!
//! Neighbouring chunks in which every row matches are fused into one span. A chunk with a few gaps
//! comes as its runs, and any other as a mask. Each chunk is tested before any of it is handed out,
//! so what a loop writes there cannot change which of its rows are visited.

use std::ops::Range;

use super::plan::{Match, Plan, Source};
use super::{Cursor, Filters, RowSet, Touch};
use crate::entity::Entity;
use crate::storage::{Storage, Table, low_bits};

/// A chunk with at most this many runs is walked run by run.
const FEW_RUNS: u32 = 3;
/// How many chunks are searched at once for a changed one.
const WINDOW: usize = 64;

/// A refreshed plan, with all that it takes to walk it.
#[derive(Clone, Copy)]
pub(crate) struct View<'w> {
    pub(crate) storage: &'w Storage,
    pub(crate) plan: &'w Plan,
    pub(crate) filters: &'w Filters,
    /// What writes are stamped with.
    pub(crate) version: u64,
    /// What change tests compare with.
    pub(crate) since: u64,
}

/// A place between two chunks of a view.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct Cut {
    /// An index into the plan's matches.
    pub(super) table: usize,
    pub(super) row: usize,
    /// How many chunks the earlier tables have.
    pub(super) chunks_before: usize,
    /// How many matching rows lie before it, where that was asked for.
    pub(crate) rank: usize,
}

impl<'w> View<'w> {
    pub(crate) fn end(&self) -> Cut {
        Cut { table: self.plan.matches.len(), ..Cut::default() }
    }

    #[inline(always)]
    pub(crate) fn spans(self) -> Spans<'w> {
        self.spans_between(Cut::default(), self.end())
    }

    #[inline(always)]
    pub(crate) fn spans_between(self, from: Cut, to: Cut) -> Spans<'w> {
        let last = to.table + usize::from(to.row > 0);
        Spans {
            view: self,
            tables: self.plan.matches[from.table..last].iter(),
            first_row: from.row,
            last_row: if to.row > 0 { to.row } else { usize::MAX },
            filtered: self.filters.is_active(),
            chunks_before: from.chunks_before,
            open: None,
            untested: 0..0,
            runs: (0, 0),
        }
    }

    pub(crate) fn tables(&self) -> impl Iterator<Item = &'w Table> + use<'w> {
        let storage = self.storage;
        self.plan.matches.iter().map(move |found| storage.table(found.table))
    }

    /// The rows of one chunk that match, in a table that passes the shared filters.
    #[inline]
    fn rows_in(&self, table: &Table, chunk: usize) -> u128 {
        if !self.filters.pass_chunk(table, chunk, self.since) {
            return 0;
        }
        self.plan.test(table.archetype).rows(table, chunk, self.since)
            & low_bits(table.rows_of(chunk).len())
    }

    /// The first of `chunks` that has a matching row, and those rows.
    fn first_match(&self, table: &Table, mut chunks: Range<usize>) -> Option<(usize, u128)> {
        let test = self.plan.test(table.archetype);
        while chunks.start < chunks.end {
            let window = chunks.start..chunks.end.min(chunks.start + WINDOW);
            chunks.start = test.first_candidate(table, window.clone(), self.since);
            if chunks.start < window.end {
                match self.rows_in(table, chunks.start) {
                    0 => chunks.start += 1,
                    rows => return Some((chunks.start, rows)),
                }
            }
        }
        None
    }

    /// The next span within `rows`: its rows, and its mask unless all of them match.
    #[inline(never)]
    fn first_span(
        &self,
        table: &Table,
        rows: Range<usize>,
        fuse: bool,
    ) -> Option<(Range<usize>, u128)> {
        let chunks = table.chunks_of(rows);
        let (first, mask) = self.first_match(table, chunks.clone())?;
        let is_full = |chunk, mask| mask == low_bits(table.rows_of(chunk).len());
        if !is_full(first, mask) {
            return Some((table.rows_of(first), mask));
        }
        let later = (first + 1..chunks.end)
            .take_while(|&chunk| fuse && is_full(chunk, self.rows_in(table, chunk)));
        Some((table.rows_of(first).start..table.rows_of(later.last().unwrap_or(first)).end, 0))
    }

    /// Calls `visit` with the table and rows of each chunk that would match with the right bits.
    pub(super) fn for_each_chunk_ignoring_bits(&self, mut visit: impl FnMut(u32, Range<usize>)) {
        for (found, table) in self.plan.matches.iter().zip(self.tables()) {
            let test = self.plan.test(table.archetype);
            let passes = |&chunk: &usize| {
                self.filters.pass_chunk(table, chunk, self.since)
                    && test.first_candidate(table, chunk..chunk + 1, self.since) == chunk
            };
            if self.filters.pass_table(table) {
                (0..table.chunk_count())
                    .filter(passes)
                    .for_each(|chunk| visit(found.table, table.rows_of(chunk)));
            }
        }
    }

    /// The row of an entity that matches, and a cursor to fetch it with.
    #[inline(always)]
    pub(crate) fn find(
        &self,
        entity: Entity,
        touch: fn(usize) -> Touch,
    ) -> Option<(Cursor<'w>, usize)> {
        let location = self.storage.slots().locate(entity)?;
        let found = (*self.plan.by_table.get(location.table as usize)?)?;
        // SAFETY: The plan is refreshed, so its tables exist.
        let table = unsafe { self.storage.tables().all().get_unchecked(found.table as usize) };
        let row = location.row as usize;
        if (!found.dense || self.filters.is_active()) && !{ *self }.passes(table, row) {
            return None;
        }
        Some((
            Cursor {
                table,
                sources: self.sources_of(found),
                touch: touch(row),
                version: self.version,
            },
            row,
        ))
    }

    #[inline(never)]
    fn passes(&self, table: &Table, row: usize) -> bool {
        self.filters.pass_table(table)
            && self.rows_in(table, row >> table.shift) >> (row % (1 << table.shift)) & 1 != 0
    }

    #[inline(always)]
    fn sources_of(&self, found: Match) -> *const Source {
        self.plan.sources.as_ptr().wrapping_add(found.sources as usize)
    }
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
    /// How many chunks the earlier tables of the view have.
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

    /// The rows, if all of them match.
    #[inline(always)]
    pub fn dense(&self) -> Option<Range<usize>> {
        (self.mask == 0).then(|| self.rows.clone())
    }

    /// The rows, where `dense` has none.
    #[inline(always)]
    pub fn sparse(&self) -> impl Iterator<Item = usize> + use<> {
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

/// Clears the lowest run of ones in `mask`, whose bit 0 is row `first`, and returns its rows.
#[inline]
fn take_run(first: usize, mask: &mut u128) -> Option<Range<usize>> {
    let start = (*mask != 0).then(|| mask.trailing_zeros() as usize)?;
    let end = start + (*mask >> start).trailing_ones() as usize;
    *mask &= !low_bits(end);
    Some(first + start..first + end)
}

/// The spans of a view, in the order of iteration. No method that is not inlined takes its
/// address, so it lives in registers.
pub struct Spans<'w> {
    view: View<'w>,
    tables: std::slice::Iter<'w, Match>,
    first_row: usize,
    last_row: usize,
    filtered: bool,
    chunks_before: usize,
    /// The table whose rows are being tested, and the chunks before it.
    open: Option<(Match, usize)>,
    untested: Range<usize>,
    /// The first row of a chunk, and the runs of it that are still to come.
    runs: (usize, u128),
}

impl<'w> Spans<'w> {
    #[inline(always)]
    fn table(&self, found: Match) -> &'w Table {
        // SAFETY: The plan is refreshed, so its tables exist.
        unsafe { self.view.storage.tables().all().get_unchecked(found.table as usize) }
    }

    #[inline(always)]
    fn span(&self, found: Match, chunks_before: usize, rows: Range<usize>, mask: u128) -> Span<'w> {
        let (table, sources) = (self.table(found), self.view.sources_of(found));
        Span {
            table,
            table_id: found.table,
            sources,
            version: self.view.version,
            rows,
            mask,
            chunks_before,
        }
    }

    /// The next span. With `FUSE` it is as large as can be; without, it is one whole chunk.
    #[inline(always)]
    fn advance<const FUSE: bool>(&mut self) -> Option<Span<'w>> {
        loop {
            if let Some((found, chunks_before)) = self.open {
                if let Some(run) = take_run(self.runs.0, &mut self.runs.1) {
                    return Some(self.span(found, chunks_before, run, 0));
                }
                let untested = self.untested.clone();
                let next = if untested.is_empty() {
                    None
                } else {
                    { self.view }.first_span(self.table(found), untested, FUSE)
                };
                if let Some((rows, mask)) = next {
                    self.untested.start = rows.end;
                    if FUSE && mask != 0 && (mask & !(mask << 1)).count_ones() <= FEW_RUNS {
                        self.runs = (rows.start, mask);
                        continue;
                    }
                    return Some(self.span(found, chunks_before, rows, mask));
                }
                self.open = None;
            }
            let found = *self.tables.next()?;
            let table = self.table(found);
            let end =
                if self.tables.len() == 0 { self.last_row.min(table.len()) } else { table.len() };
            let rows = std::mem::take(&mut self.first_row)..end;
            let chunks_before = self.chunks_before;
            self.chunks_before += table.chunk_count();
            if self.filtered && !self.view.filters.pass_table(table) {
                continue;
            }
            if FUSE && found.dense && !(self.filtered && self.view.filters.test_chunks()) {
                return Some(self.span(found, chunks_before, rows, 0));
            }
            (self.open, self.untested) = (Some((found, chunks_before)), rows);
        }
    }

    /// The next rows for a loop over entities.
    #[inline(always)]
    pub fn next_rows(&mut self) -> Option<Span<'w>> {
        self.advance::<true>()
    }

    /// The next chunk that has a matching row.
    #[inline(always)]
    pub fn next_chunk(&mut self) -> Option<Span<'w>> {
        self.advance::<false>()
    }

    pub(crate) fn count_rows(mut self) -> usize {
        std::iter::from_fn(|| self.next_rows()).map(|span| span.count()).sum()
    }

    /// A bound on the rows that are still to come.
    pub(super) fn remaining(&self) -> (usize, usize) {
        let len = |found: &Match| self.table(*found).len();
        let certain =
            self.tables.clone().filter(|found| found.dense && !self.filtered).map(len).sum();
        (
            certain,
            self.tables.clone().map(len).sum::<usize>()
                + self.untested.len()
                + self.runs.1.count_ones() as usize,
        )
    }
}
