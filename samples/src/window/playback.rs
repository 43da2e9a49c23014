//! Runs the frames of a timeline in step with the clock, and times them.

use std::time::{Duration, Instant};

use ecs_core::{Error, Schedule, Timeline, World};

use crate::frames::{DELTA, Timing};

pub(super) struct Playback {
    due: Instant,
    /// The world's tick before the first frame.
    start: u64,
    /// How many frames were timed, and what the first and all later ones took. Steps and seeks are not timed.
    timed: u32,
    first: Duration,
    later: Duration,
}

impl Playback {
    pub(super) fn new(world: &World) -> Self {
        let (first, later) = Default::default();
        Self { due: Instant::now(), start: world.time().tick(), timed: 0, first, later }
    }

    /// Runs a frame if one is due. A slow machine never catches up: it shows every frame, in slow
    /// motion.
    pub(super) fn update(
        &mut self,
        timeline: &mut Timeline,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<(), Error> {
        let (now, period) = (Instant::now(), Duration::from_secs_f32(DELTA));
        // The slack keeps a display of 60 Hz from missing a frame through jitter.
        if now + period / 2 < self.due {
            return Ok(());
        }
        self.due = now.max(self.due + period);
        if timeline.update(schedule, world, DELTA)? {
            *if self.timed == 0 { &mut self.first } else { &mut self.later } += now.elapsed();
            self.timed += 1;
        }
        Ok(())
    }

    /// The frames that lead to where the world is, however often each was played.
    pub(super) fn frames(&self, world: &World) -> u32 {
        world.time().tick().saturating_sub(self.start).try_into().unwrap_or(u32::MAX)
    }

    pub(super) fn timing(&self, world: &World) -> Timing {
        let Self { timed, first, later, .. } = *self;
        let per_frame = if timed > 1 { later / (timed - 1) } else { first };
        Timing { frames: self.frames(world), first, per_frame }
    }
}
