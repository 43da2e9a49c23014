//! The place of a row in its chunk.

/// A row, and the log2 of the chunk size of its table.
#[derive(Clone, Copy)]
pub(super) struct At {
    pub(super) row: usize,
    pub(super) shift: u32,
}

impl At {
    #[inline(always)]
    pub(super) fn chunk(self) -> usize {
        self.row >> self.shift
    }

    #[inline(always)]
    pub(super) fn offset(self) -> usize {
        self.row & ((1 << self.shift) - 1)
    }

    #[inline(always)]
    pub(super) fn rest_of_chunk(self) -> usize {
        (1 << self.shift) - self.offset()
    }
}
