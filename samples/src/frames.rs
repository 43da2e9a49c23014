//! Runs frames against the clock, with a progress bar when that takes a while.

use std::time::{Duration, Instant};

use ecs_core::{Error, Schedule, World};
use indicatif::{ProgressBar, ProgressFinish, ProgressIterator, ProgressStyle};

/// The seconds that each frame covers.
pub const DELTA: f32 = 1.0 / 60.0;

/// How long the frames of a run took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    /// The first frame, which also sets up the systems and links the hierarchy.
    pub first: Duration,
    /// The mean of the later frames, or the first if it is the only one.
    pub per_frame: Duration,
}

/// Updates the world `frames` times.
pub fn run(schedule: &mut Schedule, world: &mut World, frames: u32) -> Result<Timing, Error> {
    let (mut first, mut later) = (Duration::ZERO, Duration::ZERO);
    for frame in (0..frames).progress_with(progress("frames", frames.into())) {
        let start = Instant::now();
        schedule.update(world, DELTA)?;
        *if frame == 0 { &mut first } else { &mut later } += start.elapsed();
    }
    Ok(Timing { first, per_frame: if frames > 1 { later / (frames - 1) } else { first } })
}

/// A bar on standard error, if that is a terminal. It clears itself at the end.
pub fn progress(things: &'static str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}, {eta} left");
    ProgressBar::new(total)
        .with_style(style.expect("the template is valid"))
        .with_message(things)
        .with_finish(ProgressFinish::AndClear)
}
