//! The tests of a view on tables, chunks and rows.

use std::ops::Range;

use super::row_filter::RowFilter;
use super::span::take_run;
use super::view::View;
use crate::entity::Location;
use crate::storage::{ChunkVersions, Table, low_bits};

impl View<'_> {
    /// Whether the shared values and the newest versions of a table let any of its rows match.
    #[inline]
    pub(super) fn admits(&self, table: &Table) -> bool {
        self.filters.note_use(self.version);
        (!self.filters.is_active() || self.filters.pass_table(table))
            && self.by_versions(table, &|versions| versions.any_changed(self.since).into()) & 1 != 0
    }

    /// A bit for each of at most 64 `chunks` that the versions do not rule out.
    #[inline]
    pub(super) fn candidates(&self, table: &Table, chunks: Range<usize>) -> u64 {
        let candidates = self
            .by_versions(table, &|versions| versions.changed(chunks.clone(), self.since))
            & u64::MAX >> (64 - chunks.len());
        if self.query_state.specials.is_empty() {
            candidates
        } else {
            candidates & self.chunks_with_news(table, chunks)
        }
    }

    #[inline(always)]
    fn by_versions(&self, table: &Table, changed: &impl Fn(&ChunkVersions) -> u64) -> u64 {
        let changes = &self.changes(table, changed);
        self.query_state.test(table.archetype).chunks(table, changes)
            & self.filters.chunks(table, changes)
    }

    /// The rows that match in a chunk that is a candidate.
    #[inline]
    pub(super) fn rows_in(&self, table: &Table, chunk: usize) -> u128 {
        self.rows_among(table, chunk, table.rows_of(chunk)) & low_bits(table.rows_of(chunk).len())
    }

    /// The same, where only the bits of `rows` mean anything.
    #[inline]
    fn rows_among(&self, table: &Table, chunk: usize, rows: Range<usize>) -> u128 {
        let special = |number| self.special_rows(number, table, rows.clone());
        self.query_state.test(table.archetype).rows(
            table,
            chunk,
            &self.changes_in(table, chunk),
            &special,
        )
    }

    /// Calls `visit` with the table and rows of each run that would match with the right bits.
    pub(super) fn for_each_run_ignoring_bits(&self, mut visit: impl FnMut(u32, Range<usize>)) {
        for (found, table) in
            self.matches().iter().zip(self.tables()).filter(|(_, table)| self.admits(table))
        {
            for chunk in (0..table.chunk_count())
                .filter(|&chunk| self.candidates(table, chunk..chunk + 1) != 0)
            {
                let (rows, changes) = (table.rows_of(chunk), self.changes_in(table, chunk));
                let mut mask = low_bits(rows.len())
                    & self.query_state.test(table.archetype).reduce(&|test| match test {
                        RowFilter::Enabled(_) | RowFilter::Disabled(_) => u128::MAX,
                        test => test.rows(table, chunk, &changes, &|number| {
                            self.special_rows(number, table, rows.clone())
                        }),
                    });
                std::iter::from_fn(|| take_run(rows.start, &mut mask))
                    .for_each(|run| visit(found.table, run));
            }
        }
    }

    /// Whether a row of a matching table passes the tests and the filters.
    #[cold]
    pub(super) fn passes(&self, at: Location) -> bool {
        let (table, row) = (self.storage.table(at.table), at.row as usize);
        let chunk = row >> table.shift;
        self.filters.note_use(self.version);
        self.filters.pass_table(table)
            && self.filters.chunks(table, &self.changes_in(table, chunk)) != 0
            && self.rows_among(table, chunk, row..row + 1) >> (row % (1 << table.shift)) & 1 != 0
    }
}
