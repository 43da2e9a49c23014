//! What a job took last time, and so which threads it is worth. No result depends on either.

use std::time::Duration;

use crate::world::{Sharing, WorldCore};

/// From this much work on, a job is handed to a worker that is awake, and from this much it is cut into batches.
const FOR_THE_AWAKE: (Duration, Duration) = (Duration::from_micros(2), Duration::from_micros(6));

/// The same where they may be asleep. Waking one takes about half as long.
const FOR_SLEEPERS: (Duration, Duration) = (Duration::from_micros(40), Duration::from_micros(40));

/// A job with this much work is shared even in a schedule whose frames are faster on one thread.
const HEAVY: Duration = Duration::from_millis(2);

/// The work of the last run that was timed, and its number of rows.
#[derive(Default)]
pub(super) struct Cost(Option<(Duration, usize)>);

/// Where one run goes. The default is all on the main thread.
#[derive(Clone, Copy, Default)]
pub(super) struct Placement {
    /// Whether it is worth handing to the pool even if it could start at once.
    pub(super) leaves: bool,
    pub(super) splits: bool,
    pub(super) is_timed: bool,
}

impl Placement {
    /// For a job that visits no rows, and so gives no hint of its work.
    pub(super) const POOL: Self = Self { leaves: true, splits: false, is_timed: false };
    const SHARED: Self = Self { leaves: true, splits: true, is_timed: true };
}

impl Cost {
    pub(super) fn note(&mut self, work: Duration, rows: usize) {
        self.0 = Some((work, rows));
    }

    /// The last work, which it counts towards that of the frame.
    #[inline]
    fn count(&self, core: &WorldCore) -> Option<(Duration, usize)> {
        let job_work = &core.activity.job_work;
        self.0.inspect(|&(work, _)| job_work.set(job_work.get().saturating_add(work)))
    }

    /// For a job whose user has said that single rows are heavy. A light run says nothing of the next.
    pub(super) fn place_heavy(&self, core: &WorldCore) -> Placement {
        self.count(core);
        Placement::SHARED
    }

    /// For a world with workers. `rows` counts those of the next run.
    #[inline]
    pub(super) fn place(&self, core: &WorldCore, rows: impl FnOnce() -> usize) -> Placement {
        let Some((work, rows_then)) = self.count(core) else { return Placement::SHARED };
        let (leaves_from, splits_from) = match core.activity.sharing {
            Sharing::Costs if work < HEAVY => return Placement::default(),
            Sharing::Always => return Placement::SHARED,
            Sharing::Pays => FOR_THE_AWAKE,
            Sharing::Costs | Sharing::Unknown => FOR_SLEEPERS,
        };
        let growth = (rows() as f32 / rows_then.max(1) as f32).max(1.0);
        let reaches = |limit: Duration| work.as_secs_f32() * growth >= limit.as_secs_f32();
        Placement { leaves: reaches(leaves_from), splits: reaches(splits_from), is_timed: true }
    }
}
