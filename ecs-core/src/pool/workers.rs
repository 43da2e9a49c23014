//! Parallel loops over anything, on a world's threads.

use std::fmt;
use std::ops::Range;

use super::Workers;

impl Workers<'_> {
    /// How many threads there are, the calling one included.
    pub fn threads(self) -> usize {
        self.pool.threads()
    }

    /// The number of this thread, below `threads`.
    #[inline]
    pub(crate) fn seat(self) -> usize {
        self.seat
    }

    /// Cuts `0..len` into ranges of `batch` indices, and calls `body` with each.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    ///
    /// let (tiles, water) = (vec![b'~'; 1000], AtomicUsize::new(0));
    /// world.workers().for_each_range(tiles.len(), 256, |range| {
    ///     water.fetch_add(tiles[range].iter().filter(|&&tile| tile == b'~').count(), Relaxed);
    /// });
    /// assert_eq!(water.into_inner(), 1000);
    /// ```
    ///
    /// # Panics
    ///
    /// If `batch` is zero, or `body` panics.
    #[track_caller]
    pub fn for_each_range(self, len: usize, batch: usize, body: impl Fn(Range<usize>) + Sync) {
        check_batch(batch);
        self.run_each(len.div_ceil(batch), &|_, index| {
            let first = index * batch;
            body(first..first + batch.min(len - first));
        });
    }

    /// Calls `body` with each item and its index. A thread takes `batch` items at a time.
    ///
    /// # Panics
    ///
    /// If `batch` is zero, or `body` panics.
    #[track_caller]
    pub fn for_each_mut<T: Send>(
        self,
        items: &mut [T],
        batch: usize,
        body: impl Fn(usize, &mut T) + Sync,
    ) {
        check_batch(batch);
        self.run_on_slices(items, batch, &|_, first, items| {
            for (offset, item) in items.iter_mut().enumerate() {
                body(first + offset, item);
            }
        });
    }
}

#[track_caller]
fn check_batch(batch: usize) {
    assert!(batch > 0, "a parallel loop cannot have a batch size of zero");
}

impl fmt::Debug for Workers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Workers").field("threads", &self.threads()).finish()
    }
}
