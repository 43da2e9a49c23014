//! Cuts a view between any two rows, for a job with `split`.
//!
//! The matching rows are listed before the first call. A thread that tested a chunk later could find it changed by the
//! thread that has the rest of it.

use std::ops::Range;

use super::{BatchBound, BatchBounds, Span, Style, View};

/// Neighbouring rows that match, as a `Span` has them.
pub(crate) struct Piece {
    table: u32,
    /// The address of the table's sources.
    sources: usize,
    rows: Range<usize>,
    chunks_before: usize,
}

/// The rows of one batch.
pub struct Pieces<'w> {
    view: View<'w>,
    rest: std::slice::Iter<'w, Piece>,
    /// The rows of the next piece that lie before the batch.
    skipped: usize,
    left: usize,
}

impl<'w> View<'w> {
    /// Lists the rows, and cuts them into at most `batches` of nearly equal length. In a bound, `table` is the index of
    /// a piece, and `row` a place in that.
    pub(crate) fn split(&self, batches: usize, pieces: &mut Vec<Piece>, bounds: &mut BatchBounds) {
        let style = Style { masks: false, short: false, counts_chunks: true };
        pieces.clear();
        pieces.extend(self.spans().in_style(style).fused().map(|span| Piece {
            table: span.table_id,
            sources: span.sources.addr(),
            rows: span.rows,
            chunks_before: span.chunks_before,
        }));
        let rows: usize = pieces.iter().map(|piece| piece.rows.len()).sum();
        let (batches, mut at) = (batches.min(rows).max(1), BatchBound::default());
        bounds.clear();
        bounds.push(at);
        for batch in 0..batches {
            let len = rows / batches + usize::from(batch < rows % batches);
            (at.rank, at.row) = (at.rank + len, at.row + len);
            while let Some(passed) = pieces.get(at.table).filter(|it| it.rows.len() <= at.row) {
                (at.table, at.row) = (at.table + 1, at.row - passed.rows.len());
            }
            bounds.push(at);
        }
    }

    /// The rows between two bounds that `split` has made of this view.
    pub(crate) fn pieces(self, all: &'w [Piece], from: BatchBound, to: BatchBound) -> Pieces<'w> {
        let rest = all[from.table..].iter();
        Pieces { view: self, rest, skipped: from.row, left: to.rank - from.rank }
    }
}

impl<'w> Pieces<'w> {
    /// The next run of rows.
    pub fn next_span(&mut self) -> Option<Span<'w>> {
        let piece = self.rest.next().filter(|_| self.left > 0)?;
        let first = piece.rows.start + std::mem::take(&mut self.skipped);
        let rows = first..piece.rows.end.min(first + self.left);
        self.left -= rows.len();
        let View { storage, query_state, version, .. } = self.view;
        Some(Span {
            table: storage.table(piece.table),
            table_id: piece.table,
            sources: query_state.sources.as_ptr().with_addr(piece.sources),
            version,
            of: (storage, query_state),
            rows,
            mask: 0,
            chunks_before: piece.chunks_before,
        })
    }
}
