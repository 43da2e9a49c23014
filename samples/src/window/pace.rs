//! Decides when the next frame runs, and how long it is.

use std::time::{Duration, Instant};

use crate::frames::DELTA;

pub(super) struct Pace {
    /// With `None`, all frames have one length. A slow machine then shows every frame, in slow motion.
    pub(super) speed: Option<f32>,
    due: Instant,
}

impl Pace {
    pub(super) fn new() -> Self {
        Self { speed: None, due: Instant::now() }
    }

    /// The seconds of the frame before the next picture, if one is due.
    pub(super) fn next_frame(&mut self) -> Option<f32> {
        let (now, period) = (Instant::now(), Duration::from_secs_f32(DELTA));
        if let Some(speed) = self.speed {
            return Some(speed * (now - std::mem::replace(&mut self.due, now)).as_secs_f32());
        }
        // The slack keeps a display of 60 Hz from missing a frame through jitter.
        (now + period / 2 >= self.due).then(|| self.due = now.max(self.due + period))?;
        Some(DELTA)
    }
}
