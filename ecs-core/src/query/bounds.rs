//! Cuts a view into batches for threads to share.
//!
//! The number of batches depends on the number of threads and on timing. No result does, because
//! a batch is a whole number of chunks, and batches are put back together in order.

use smallvec::SmallVec;

use super::{BatchBound, View};

/// Enough batches per thread that one slow batch leaves the others little to wait for.
const PER_THREAD: usize = 16;
pub(crate) const MAX_BATCHES: usize = 128;

/// The bounds of the batches: batch `i` lies between bounds `i` and `i + 1`.
pub(crate) type BatchBounds = SmallVec<[BatchBound; MAX_BATCHES + 1]>;

/// How many batches keep `threads` threads busy.
pub(crate) fn batches_for(threads: usize) -> usize {
    if threads > 1 { (threads * PER_THREAD).min(MAX_BATCHES) } else { 1 }
}

impl View<'_> {
    /// The rows of the tables that it walks, whether they pass the tests or not.
    pub(crate) fn unfiltered_rows(&self) -> usize {
        self.tables().map(|table| table.len()).sum()
    }

    /// The rows that match.
    pub(crate) fn count(&self) -> usize {
        if !self.query_state.tests_rows() && !self.filters.is_active() {
            self.unfiltered_rows()
        } else {
            self.count_tested()
        }
    }

    /// Apart from `count`, which then needs no room for spans.
    #[inline(never)]
    fn count_tested(&self) -> usize {
        self.spans().count_rows()
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.tables().any(|table| self.admits(table)) || self.spans().next_chunk().is_none()
    }

    /// At least `unfiltered_chunks`, without a look at any table.
    pub(crate) fn chunk_bound(&self) -> usize {
        self.matches().len()
            + (self.storage.slots().len() >> self.query_state.least_shift.unwrap_or(0))
    }

    pub(crate) fn unfiltered_chunks(&self) -> usize {
        self.tables().map(|table| table.chunk_count()).sum()
    }

    /// Cuts the view into at most `batches`, and with `ranked` counts the rows before each cut.
    #[inline]
    pub(crate) fn cut(&self, batches: usize, ranked: bool, bounds: &mut BatchBounds) {
        bounds.clear();
        bounds.push(BatchBound::default());
        if batches > 1 {
            self.add_inner_cuts(batches, bounds);
        }

        bounds.push(self.end());
        for i in (1..bounds.len()).filter(|_| ranked) {
            bounds[i].rank =
                bounds[i - 1].rank + self.spans_between(bounds[i - 1], bounds[i]).count_rows();
        }
    }

    fn add_inner_cuts(&self, batches: usize, bounds: &mut BatchBounds) {
        let size = self.unfiltered_rows().div_ceil(batches);
        let (mut wanted, mut chunks_before) = (size, 0);
        for (index, table) in self.tables().enumerate() {
            // Enabled bits are written a word at a time, so two threads must not share one.
            let step = if self.query_state.writes_bits {
                64.max(1 << table.shift)
            } else {
                1 << table.shift
            };
            let mut row = 0;
            loop {
                let next = (row + wanted + step - 1) & !(step - 1);
                if next >= table.len() {
                    break;
                }
                bounds.push(BatchBound { table: index, row: next, chunks_before, rank: 0 });
                (row, wanted) = (next, size);
            }
            wanted = wanted.saturating_sub(table.len() - row);
            chunks_before += table.chunk_count();
        }
    }
}
