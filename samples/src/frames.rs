//! Runs frames against the clock, with a progress bar when that takes a while.

use std::time::{Duration, Instant};

use ecs_core::{Error, Schedule, World};
use indicatif::{ProgressBar, ProgressFinish, ProgressIterator, ProgressStyle};

/// The seconds that each frame covers.
pub const DELTA: f32 = 1.0 / 60.0;

/// How long the frames of a run took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    /// How many there were.
    pub frames: u32,
    /// The first frame, which also sets up the systems and links the hierarchy.
    pub first: Duration,
    /// The mean of the later frames, or the first if it is the only one.
    pub per_frame: Duration,
}

/// Times the frames of a run.
#[derive(Debug, Default)]
pub struct Stopwatch {
    frames: u32,
    first: Duration,
    later: Duration,
}

impl Stopwatch {
    /// Times `frame`, which returns whether it has run one.
    pub fn time(&mut self, frame: impl FnOnce() -> Result<bool, Error>) -> Result<(), Error> {
        let (start, result) = (Instant::now(), frame());
        if matches!(result, Ok(false)) {
            return Ok(());
        }
        *if self.frames == 0 { &mut self.first } else { &mut self.later } += start.elapsed();
        self.frames = self.frames.saturating_add(1);
        result.map(drop)
    }

    /// The frames so far.
    pub fn timing(&self) -> Timing {
        let Self { frames, first, later } = *self;
        Timing { frames, first, per_frame: if frames > 1 { later / (frames - 1) } else { first } }
    }
}

/// Updates the world `frames` times, or else for ten seconds of its own time.
pub fn run(
    schedule: &mut Schedule,
    world: &mut World,
    frames: Option<u32>,
) -> Result<Timing, Error> {
    let (frames, mut stopwatch) = (frames.unwrap_or(600), Stopwatch::default());
    for _ in (0..frames).progress_with(progress("frames", frames.into())) {
        stopwatch.time(|| schedule.update(world, DELTA).map(|()| true))?;
    }
    Ok(stopwatch.timing())
}

/// A bar on standard error, if that is a terminal. It clears itself at the end.
pub fn progress(things: &'static str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}, {eta} left");
    ProgressBar::new(total)
        .with_style(style.expect("the template is valid"))
        .with_message(things)
        .with_finish(ProgressFinish::AndClear)
}
