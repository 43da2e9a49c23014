//! Where the terms of a query find their columns in one table.

use super::QueryState;
use crate::storage::{ColumnPtr, Storage, Table};

/// What one term fetches from in one table.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub(super) data: ColumnPtr,
    /// The column, or for `Has` and `Option` whether the entities have it.
    pub(super) column: usize,
}

/// What fetching a column for writing stamps.
#[derive(Clone, Copy)]
pub(crate) enum Touch {
    /// The chunks of a range of rows.
    Rows(usize, usize),
    Row(usize),
    /// The chunk of a row, which other threads may be stamping too.
    Contended(usize),
}

impl Touch {
    #[inline(always)]
    pub(super) fn rows(self) -> std::ops::Range<usize> {
        match self {
            Self::Rows(start, end) => start..end,
            Self::Row(row) | Self::Contended(row) => row..row + 1,
        }
    }
}

/// The sources of one table that have not been taken yet.
pub struct Cursor<'w> {
    pub(super) table: &'w Table,
    pub(super) sources: *const Source,
    pub(super) touch: Touch,
    pub(super) version: u64,
    /// Where a join finds its far ends.
    pub(super) of: (&'w Storage, &'w QueryState),
}
