//! Adds up time, from any thread.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A sum of times. Its reader has waited for those who add to it.
#[derive(Default)]
pub(crate) struct TimeSum(AtomicU64);

impl TimeSum {
    pub(crate) fn add(&self, time: Duration) {
        self.0.fetch_add(time.as_nanos() as u64, Relaxed);
    }

    pub(crate) fn get(&self) -> Duration {
        Duration::from_nanos(self.0.load(Relaxed))
    }

    pub(crate) fn take(&self) -> Duration {
        Duration::from_nanos(self.0.swap(0, Relaxed))
    }
}

/// Whether a frame is being timed, and how long the main thread has waited for jobs in such frames.
#[derive(Default)]
pub(crate) struct Timer {
    is_on: AtomicBool,
    pub(crate) waited: TimeSum,
}

impl Timer {
    /// Returns whether it was on.
    pub(crate) fn switch(&self, on: bool) -> bool {
        self.is_on.swap(on, Relaxed)
    }

    /// The time, if it is on.
    #[inline]
    pub(crate) fn now(&self) -> Option<Instant> {
        self.is_on.load(Relaxed).then(Instant::now)
    }

    /// `began` is what `now` gave.
    #[inline]
    pub(super) fn end_wait(&self, began: Option<Instant>) {
        began.into_iter().for_each(|began| self.waited.add(began.elapsed()));
    }
}
