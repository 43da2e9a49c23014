//! A plan at one moment, and the tests on its chunks and rows.

use std::ops::Range;

use super::plan::{Match, Plan, Source};
use super::{Cursor, Filters, Spans, Touch};
use crate::entity::Entity;
use crate::storage::{Storage, Table, low_bits};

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
        Spans::new(self, from, to)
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
    #[inline]
    pub(super) fn first_span(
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

    /// The one matching row, where it takes no test to see that there is exactly one.
    #[inline(always)]
    pub(crate) fn plainly_single(&self) -> Option<Cursor<'w>> {
        let &[found @ Match { dense: 1, .. }] = &self.plan.matches[..] else { return None };
        let table = self.table(found);
        (table.len() == 1 && !self.filters.is_active()).then(|| Cursor {
            table,
            sources: self.sources_of(found),
            touch: Touch::Row(0),
            version: self.version,
        })
    }

    /// The row of an entity that matches, and a cursor to fetch it with.
    #[inline(always)]
    pub(crate) fn find(
        &self,
        entity: Entity,
        touch: fn(usize) -> Touch,
    ) -> Option<(Cursor<'w>, usize)> {
        let location = self.storage.slots().peek(entity)?;
        let found = *self.plan.by_table.get(location.table as usize)?;
        let row = location.row as usize;
        if (found.dense == 0 || self.filters.is_active()) && !{ *self }.passes(found, row) {
            return None;
        }
        let table = self.table(found);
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

    #[cold]
    fn passes(&self, found: Match, row: usize) -> bool {
        if found.table == Match::NONE.table {
            return false;
        }
        let table = self.table(found);
        self.filters.pass_table(table)
            && self.rows_in(table, row >> table.shift) >> (row % (1 << table.shift)) & 1 != 0
    }

    #[inline(always)]
    pub(super) fn table(&self, found: Match) -> &'w Table {
        // SAFETY: The plan is refreshed, so its tables exist.
        unsafe { self.storage.tables().all().get_unchecked(found.table as usize) }
    }

    #[inline(always)]
    pub(super) fn sources_of(&self, found: Match) -> *const Source {
        self.plan.sources.as_ptr().wrapping_add(found.sources as usize)
    }
}
