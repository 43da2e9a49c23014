//! Hands each term of a query its column in one table.

use super::plan::Source;
use crate::component::Facts;
use crate::storage::{Column, Table};

/// What fetching a column for writing stamps.
#[derive(Clone, Copy)]
pub(crate) enum Touch {
    /// The chunks of a range of rows.
    Rows(usize, usize),
    Row(usize),
    /// The chunk of a row, which other threads may be stamping too.
    Contended(usize),
}

/// The sources of one table that have not been taken yet.
pub struct Cursor<'w> {
    pub(super) table: &'w Table,
    pub(super) sources: *const Source,
    pub(super) touch: Touch,
    pub(super) version: u64,
}

impl<'w> Cursor<'w> {
    /// # Safety
    ///
    /// The plan must have another source for this table.
    #[inline(always)]
    unsafe fn next(&mut self) -> Source {
        // SAFETY: As the caller vouches.
        unsafe {
            self.sources = self.sources.add(1);
            *self.sources.sub(1)
        }
    }

    /// # Safety
    ///
    /// The next source must be that of `Has` or `Option`.
    #[inline(always)]
    pub(crate) unsafe fn flag(&mut self) -> bool {
        // SAFETY: As the caller vouches.
        unsafe { self.next() }.column != 0
    }

    /// The next column and its first value.
    ///
    /// # Safety
    ///
    /// The next source must be a column.
    #[inline(always)]
    pub(super) unsafe fn column(&mut self) -> (&'w Column, *mut u8) {
        // SAFETY: As the caller vouches; the plan took the index from this table's archetype.
        unsafe {
            let source = self.next();
            debug_assert!(
                self.table.columns.get(source.column).is_some_and(|it| it.data() == source.data)
            );
            std::hint::assert_unchecked(!source.data.is_null());
            (self.table.columns.get_unchecked(source.column), source.data)
        }
    }

    #[inline(always)]
    pub(super) fn stamp_values(&self, column: &Column, facts: &Facts) {
        let (stamps, shift) = (&column.stamps, self.table.shift);
        match self.touch {
            // SAFETY: A span has a row, and its table has a version for each chunk.
            Touch::Rows(start, end) => unsafe {
                stamps.write_chunks(start >> shift, (end - 1) >> shift, self.version, facts)
            },
            Touch::Row(row) => stamps.write_row(row, shift, self.version, facts),
            Touch::Contended(row) => stamps.write_contended(row >> shift, self.version, facts),
        }
    }

    #[inline(always)]
    pub(super) fn stamp_bits(&self, column: &Column) {
        let rows = match self.touch {
            Touch::Rows(start, end) => start..end,
            Touch::Row(row) | Touch::Contended(row) => row..row + 1,
        };
        self.table.chunks_of(rows).for_each(|chunk| column.stamp_bits(chunk, self.version));
    }
}
