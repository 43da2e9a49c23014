//! What the runs of one job have taken in a timed frame.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::pool::TimeSum;

#[derive(Default)]
pub(crate) struct JobTimes {
    has_run: AtomicBool,
    ran: TimeSum,
    /// The part of that in which its system stood still.
    inline: TimeSum,
    queued: TimeSum,
}

pub(crate) struct JobSample {
    pub(crate) ran: Duration,
    /// The part of that which its system did not see go by.
    pub(crate) beside: Duration,
    /// From its scheduling to its start.
    pub(crate) queued: Duration,
}

/// How a run in a timed frame was scheduled.
#[derive(Clone, Copy)]
pub(super) struct Scheduled {
    pub(super) at: Instant,
    pub(super) is_inline: bool,
}

impl JobTimes {
    /// For a run that ends now.
    #[cold]
    pub(super) fn note(&self, scheduled: Scheduled, started: Instant) {
        let ran = started.elapsed();
        self.has_run.store(true, Relaxed);
        self.ran.add(ran);
        self.queued.add(started - scheduled.at);
        if scheduled.is_inline {
            self.inline.add(ran);
        }
    }

    /// The sums since the last call, if the job has run. No run may be under way.
    pub(crate) fn take(&self) -> Option<JobSample> {
        let (ran, inline, queued) = (self.ran.take(), self.inline.take(), self.queued.take());
        self.has_run.swap(false, Relaxed).then(|| JobSample { ran, beside: ran - inline, queued })
    }
}
