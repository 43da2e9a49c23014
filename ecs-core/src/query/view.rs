//! A plan at one moment, and the tests on its chunks and rows.

use std::ops::Range;

use super::plan::{Match, Plan, Source};
use super::{Filters, NO_FILTERS, Spans};
use crate::entity::Location;
use crate::storage::{Stamps, Storage, Table, low_bits};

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
    /// Keeps other modules from making one.
    _is_refreshed: (),
}

/// A place between two chunks of a view.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct Cut {
    /// An index into the view's matches.
    pub(super) table: usize,
    pub(super) row: usize,
    /// How many chunks the earlier tables have.
    pub(super) chunks_before: usize,
    /// How many matching rows lie before it, where that was asked for.
    pub(crate) rank: usize,
}

impl Plan {
    /// `versions` are what writes are stamped with, and what change tests compare with.
    ///
    /// # Panics
    ///
    /// If the plan has not been refreshed for `storage` as it is now.
    #[inline]
    pub(crate) fn view<'w>(
        &'w self,
        storage: &'w Storage,
        filters: &'w Filters,
        versions: (u64, u64),
    ) -> View<'w> {
        assert!(self.is_refreshed(storage), "the plan is out of date");
        // SAFETY: That was just checked.
        unsafe { View::new(storage, self, filters, versions) }
    }
}

impl<'w> View<'w> {
    /// # Safety
    ///
    /// `plan` must have been refreshed for `storage` as it is now.
    #[inline(always)]
    pub(super) unsafe fn new(
        storage: &'w Storage,
        plan: &'w Plan,
        filters: &'w Filters,
        (version, since): (u64, u64),
    ) -> Self {
        Self { storage, plan, filters, version, since, _is_refreshed: () }
    }

    pub(super) fn without_filters(self) -> Self {
        Self { filters: &NO_FILTERS, ..self }
    }

    /// The tables that it walks.
    #[inline(always)]
    pub(super) fn matches(&self) -> &'w [Match] {
        self.filters.tables(self.plan)
    }

    pub(crate) fn end(&self) -> Cut {
        Cut { table: self.matches().len(), ..Cut::default() }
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
        self.matches().iter().map(move |found| storage.table(found.table))
    }

    /// Whether the shared values and the newest versions of a table let any of its rows match.
    #[inline]
    pub(super) fn admits(&self, table: &Table) -> bool {
        self.filters.note_use(self.version);
        (!self.filters.is_active() || self.filters.pass_table(table))
            && self.by_versions(table, &|stamps| stamps.any_changed(self.since).into()) & 1 != 0
    }

    /// A bit for each of at most 64 `chunks` that the versions do not rule out.
    #[inline]
    pub(super) fn candidates(&self, table: &Table, chunks: Range<usize>) -> u64 {
        self.by_versions(table, &|stamps| stamps.changed(chunks.clone(), self.since))
            & u64::MAX >> (64 - chunks.len())
    }

    #[inline(always)]
    fn by_versions(&self, table: &Table, changed: &impl Fn(&Stamps) -> u64) -> u64 {
        let changes = &self.changes(table, changed);
        self.plan.test(table.archetype).chunks(table, changes) & self.filters.chunks(table, changes)
    }

    /// The rows that match in a chunk that is a candidate.
    #[inline]
    pub(super) fn rows_in(&self, table: &Table, chunk: usize) -> u128 {
        self.plan.test(table.archetype).rows(table, chunk, &self.changes_in(table, chunk))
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

    #[inline(always)]
    pub(super) fn table(&self, found: Match) -> &'w Table {
        debug_assert!((found.table as usize) < self.storage.tables().all().len());
        // SAFETY: The plan is refreshed, so its tables exist.
        unsafe { self.storage.tables().all().get_unchecked(found.table as usize) }
    }

    #[inline(always)]
    pub(super) fn sources_of(&self, found: Match) -> *const Source {
        self.plan.sources.as_ptr().wrapping_add(found.sources as usize)
    }
}
