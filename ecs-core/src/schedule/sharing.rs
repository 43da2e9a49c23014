//! Decides for each frame whether its jobs are shared with the workers.
//!
//! Waking a worker, and moving the data to its core and back, can take longer than a light frame does. Where that
//! ends differs from machine to machine, so light frames are timed both ways now and then.

use std::time::{Duration, Instant};

use crate::util::trial::Trial;
use crate::world::{Sharing, WorldCore};

/// A frame whose jobs have more work than this is always shared, so no trial is felt.
const LIGHT: Duration = Duration::from_millis(2);

/// Between trials, a frame on one thread is timed this often, to see that it is still light.
const WATCH_PERIOD: u32 = 4;

pub(super) struct SharingTrial {
    trial: Trial,
    /// The number of entities when the frames were last shared.
    entities: usize,
    frames: u32,
}

/// A frame that is being timed.
pub(super) struct Timed {
    start: Instant,
    is_sample: bool,
}

impl SharingTrial {
    pub(super) fn new() -> Self {
        Self { trial: Trial::new(true), entities: 0, frames: 0 }
    }

    /// Tells the world's jobs what to do. With one thread it reads no clock.
    #[inline]
    pub(super) fn begin_frame(&mut self, core: &mut WorldCore) -> Option<Timed> {
        (core.pool().threads() > 1).then(|| self.choose(core))?
    }

    fn choose(&mut self, core: &mut WorldCore) -> Option<Timed> {
        let entities = core.storage().slots().len();
        if self.trial.is_on() {
            self.entities = entities;
        } else if entities > 2 * self.entities + 1024 {
            self.trial = Trial::new(true);
        }
        let (is_shared, is_sample) = (self.trial.is_on(), self.trial.begin_run());
        core.activity.sharing = if is_shared { Sharing::Pays } else { Sharing::Costs };
        core.activity.job_work.take();
        self.frames = self.frames.wrapping_add(1);
        let is_watched = !is_shared && self.frames.is_multiple_of(WATCH_PERIOD);
        (is_sample || is_watched).then(|| Timed { start: Instant::now(), is_sample })
    }

    pub(super) fn end_frame(&mut self, timed: Timed, core: &WorldCore) {
        let (time, work) = (timed.start.elapsed(), core.activity.job_work.get());
        if work > LIGHT || !self.trial.is_on() && time > 2 * LIGHT {
            self.trial = Trial::new(true);
        } else if timed.is_sample {
            self.trial.note(time.as_secs_f32());
        }
    }
}
