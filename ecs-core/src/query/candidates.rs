//! The tests of a view on tables, chunks and rows.

use std::ops::Range;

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
        self.by_versions(table, &|versions| versions.changed(chunks.clone(), self.since))
            & u64::MAX >> (64 - chunks.len())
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
        self.query_state.test(table.archetype).rows(table, chunk, &self.changes_in(table, chunk))
            & low_bits(table.rows_of(chunk).len())
    }

    /// Calls `visit` with the table and rows of each chunk that would match with the right bits.
    pub(super) fn for_each_chunk_ignoring_bits(&self, mut visit: impl FnMut(u32, Range<usize>)) {
        for (found, table) in self.matches().iter().zip(self.tables()) {
            if self.admits(table) {
                (0..table.chunk_count())
                    .filter(|&chunk| self.candidates(table, chunk..chunk + 1) != 0)
                    .for_each(|chunk| visit(found.table, table.rows_of(chunk)));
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
            && self.rows_in(table, chunk) >> (row % (1 << table.shift)) & 1 != 0
    }
}
