//! Runs a sample in real time, through a timeline, for tools to work on.

use std::time::{Duration, Instant};

use ecs_core::{Error, RecordOptions, Schedule, Timeline, World};

use crate::cli;
use crate::frames::{DELTA, Stopwatch, Timing};
use crate::remote::Remote;

/// A running sample.
pub struct Game<'a> {
    /// Runs its frames.
    pub timeline: Timeline,
    /// Its systems.
    pub schedule: &'a mut Schedule,
    /// Its entities.
    pub world: &'a mut World,
    /// The tick before the first frame.
    start: u64,
    stopwatch: Stopwatch,
}

impl<'a> Game<'a> {
    /// Nothing is recorded yet.
    pub fn new(schedule: &'a mut Schedule, world: &'a mut World) -> Self {
        let timeline = Timeline::new();
        Self {
            start: timeline.current(world),
            timeline,
            schedule,
            world,
            stopwatch: Stopwatch::default(),
        }
    }

    /// Starts to record, or says on standard error why it cannot.
    pub fn record(&mut self) {
        if let Err(error) =
            self.timeline.record(self.schedule, self.world, RecordOptions::default())
        {
            cli::report("warning", error.to_string().lines().next().unwrap_or_default());
        }
    }

    /// Runs a frame, unless it is paused.
    pub fn update(&mut self, delta: f32) -> Result<(), Error> {
        self.stopwatch.time(|| self.timeline.update(self.schedule, self.world, delta))
    }

    /// Its frames are those that lead to where the world is, however often each was played. Steps and seeks are not timed.
    pub fn timing(&self) -> Timing {
        let frames = self.timeline.current(self.world).saturating_sub(self.start);
        Timing { frames: frames.try_into().unwrap_or(u32::MAX), ..self.stopwatch.timing() }
    }

    /// Whether it has run so many frames, all of them whole.
    pub fn has_run(&self, frames: Option<u32>) -> bool {
        frames.is_some_and(|frames| self.timing().frames >= frames)
            && !self.timeline.is_within_frame()
    }

    /// Updates the world sixty times a second, for so many frames or else for ever. It calls `between` before each, and
    /// answers requests after each, also in a pause. With a server, a frame's error is only a warning.
    pub fn run(
        self,
        frames: Option<u32>,
        remote: Option<Remote>,
        between: impl FnMut(&mut Game) -> Result<(), Error>,
    ) -> Result<Timing, Error> {
        self.run_until(|game| game.has_run(frames), remote, between)
    }

    /// The same, until it `is_over`.
    pub fn run_until(
        mut self,
        is_over: impl Fn(&Game) -> bool,
        mut remote: Option<Remote>,
        mut between: impl FnMut(&mut Game) -> Result<(), Error>,
    ) -> Result<Timing, Error> {
        if remote.is_some() {
            self.record();
        }
        let mut due = Instant::now();
        while !is_over(&self) {
            // The time that a slow frame has lost is not made up for.
            due = due.max(Instant::now());
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            due += Duration::from_secs_f32(DELTA);
            let frame = between(&mut self).and_then(|()| self.update(DELTA));
            match &mut remote {
                Some(remote) => {
                    remote.note_frame(frame);
                    remote.serve(&mut self);
                }
                None => frame?,
            }
        }
        Ok(self.timing())
    }
}
