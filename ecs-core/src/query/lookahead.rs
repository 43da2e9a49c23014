//! The columns whose memory is worth asking for early.

use super::row_filter::RowFilter;
use crate::storage::{Archetype, Table};

/// The columns of an archetype that matter to a query state.
pub(super) struct Lookahead {
    /// Those that it fetches, and that have a value per row.
    pub(super) fetched: Box<[usize]>,
    /// Those that it tests for changes, and that mark their rows.
    pub(super) marked: Box<[usize]>,
}

impl Lookahead {
    pub(super) fn new(archetype: &Archetype, test: &RowFilter, sources: &[(usize, bool)]) -> Self {
        let types = &archetype.types;
        let is_fetched = |&i: &usize| sources.contains(&(i, true)) && types[i].row_size() > 0;
        let is_marked = |&i: &usize| types[i].options.track_rows && test.watches(i);
        Self {
            fetched: (0..types.len()).filter(is_fetched).collect(),
            marked: (0..types.len()).filter(is_marked).collect(),
        }
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, table: &Table, row: usize) {
        self.fetched.iter().for_each(|&column| table.columns[column].prefetch(row));
    }
}
