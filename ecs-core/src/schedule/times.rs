//! Where the time of a schedule's frames goes.
//!
//! Timing changes no overlap. The main thread reads the clock around each member, the pool adds up its waits, and each
//! job its own runs. A member's time is what went by, less the waits, plus what its jobs took on other threads.

use std::any::TypeId;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::Schedule;
use super::frame::{Body, Frame};
use super::order::Step;
use crate::job::JobState;
use crate::pool::Shared;
use crate::world::WorldCore;

/// How many frames are remembered.
const FRAMES: u64 = 600;

/// What a member, a job or a whole frame took, over those of the last 600 timed frames in which it ran. Several turns in
/// one frame are added up.
///
/// See [`Schedule::frame_timing`](crate::Schedule::frame_timing) for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The number of those frames.
    pub frames: usize,
    /// The mean time. That of a member includes its jobs and members, and not its waits. That of a job is from its start
    /// to its end, on however many threads.
    pub mean: Duration,
    /// The longest.
    pub worst: Duration,
    /// For a member or a frame, the mean time that the main thread waited for jobs, and helped with them. For a job, the
    /// mean time from its scheduling to its start.
    pub wait: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Frame,
    Member(TypeId),
    /// With its place among the jobs of the system.
    Job(TypeId, usize),
}

#[derive(Clone, Copy, Default)]
struct Sample {
    time: Duration,
    wait: Duration,
}

#[derive(Default)]
pub(super) struct Times {
    /// The number of the frame that was timed last.
    frame: u64,
    /// What went by in this frame's turns of each member, with the waits.
    turns: FxHashMap<usize, Sample>,
    /// Each with the number of its frame, oldest first.
    history: FxHashMap<Key, VecDeque<(u64, Sample)>>,
}

/// A stretch of the main thread's time.
#[derive(Clone, Copy)]
struct Stretch {
    began: Instant,
    waited: Duration,
}

impl Stretch {
    fn begin(pool: &Shared) -> Self {
        Self { began: Instant::now(), waited: pool.timer.waited.get() }
    }

    fn end(self, pool: &Shared) -> Sample {
        Sample {
            time: self.began.elapsed(),
            wait: pool.timer.waited.get().saturating_sub(self.waited),
        }
    }
}

/// Keeps the pool's timer on for a frame, however that ends.
pub(super) struct Stopwatch {
    pool: Arc<Shared>,
    was_on: bool,
    frame: Stretch,
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        self.pool.timer.switch(self.was_on);
    }
}

impl Times {
    #[cold]
    pub(super) fn begin_frame(&mut self, core: &WorldCore) -> Stopwatch {
        self.turns.clear();
        let pool = Arc::clone(core.pool());
        Stopwatch { was_on: pool.timer.switch(true), frame: Stretch::begin(&pool), pool }
    }

    fn file(&mut self, key: Key, sample: Sample) {
        self.history.entry(key).or_default().push_back((self.frame, sample));
    }

    pub(super) fn of_last_frame(&self, key: Key) -> Option<Duration> {
        let &(frame, sample) = self.history.get(&key)?.back()?;
        (frame == self.frame).then_some(sample.time)
    }
}

impl Frame<'_> {
    #[cold]
    pub(super) fn run_timed(&mut self, mut steps: &[Step]) {
        while let Some(&Step { member, within }) = steps.first()
            && !self.has_lost_world()
        {
            let (stretch, own);
            (stretch, (own, steps)) =
                (Stretch::begin(self.world.core.pool()), steps.split_at(1 + within));
            self.run_untimed(own);
            if let (None, Some(times)) = (self.nodes[member].skipped(), &mut self.times) {
                let (Sample { time, wait }, sum) =
                    (stretch.end(self.world.core.pool()), times.turns.entry(member).or_default());
                *sum = Sample { time: sum.time + time, wait: sum.wait + wait };
            }
        }
    }
}

impl Schedule {
    /// Starts or stops measuring frames, for [`timing_table`](Self::timing_table) and [`members`](Self::members). To stop
    /// is to forget them. A new schedule does not measure.
    ///
    /// Jobs overlap as they do otherwise.
    ///
    /// See [`frame_timing`](Self::frame_timing) for an example.
    ///
    /// # Panics
    ///
    /// A timed frame panics on a target without a clock, such as `wasm32-unknown-unknown`.
    pub fn set_timing(&mut self, timed: bool) -> &mut Self {
        self.times = timed.then(|| self.times.take().unwrap_or_default());
        self
    }

    /// What the last [timed](Self::set_timing) frames took by the clock, with their waits.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// schedule.set_timing(true);
    /// for _ in 0..10 {
    ///     schedule.update(&mut world, 1.0 / 60.0)?;
    /// }
    /// let timing = schedule.frame_timing().unwrap();
    /// assert_eq!(timing.frames, 10);
    /// assert!(timing.mean <= timing.worst);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn frame_timing(&self) -> Option<Timing> {
        self.timing(Key::Frame)
    }

    pub(super) fn timing(&self, key: Key) -> Option<Timing> {
        let samples = self.times.as_ref()?.history.get(&key)?.iter().map(|(_, sample)| sample);
        let (frames, worst) = (samples.len(), samples.clone().map(|it| it.time).max()?);
        let mean = |part: fn(&Sample) -> Duration| {
            samples.clone().map(part).sum::<Duration>() / frames as u32
        };
        Some(Timing { frames, mean: mean(|it| it.time), worst, wait: mean(|it| it.wait) })
    }

    /// Ends a timed frame, all of whose jobs have finished.
    #[cold]
    pub(super) fn file_times(&mut self, stopwatch: Stopwatch) {
        let (Some(times), Some(layout)) = (&mut self.times, &self.layout) else { return };
        times.frame += 1;
        times.file(Key::Frame, stopwatch.frame.end(&stopwatch.pool));
        let mut beside = vec![Duration::ZERO; self.nodes.len()];
        let inside_out = layout.steps.iter().rev().map(|step| step.member);
        for member in layout.transitions.iter().copied().chain(inside_out) {
            let id = self.nodes[member].spec.label.id;
            if let Body::System(runner) = &mut self.nodes[member].body {
                let jobs = runner.functions().flat_map(|params| params.jobs::<JobState>());
                for (index, job) in
                    jobs.enumerate().filter_map(|(i, it)| Some((i, it.times.take()?)))
                {
                    times.file(Key::Job(id, index), Sample { time: job.ran, wait: job.queued });
                    beside[member] += job.beside;
                }
            }
            let own = beside[member];
            layout.parents[member].into_iter().for_each(|parent| beside[parent] += own);
            if let Some(&Sample { time, wait }) = times.turns.get(&member) {
                times.file(Key::Member(id), Sample { time: time.saturating_sub(wait) + own, wait });
            }
        }
        for samples in times.history.values_mut() {
            samples.pop_front_if(|(frame, _)| *frame + FRAMES <= times.frame);
        }
    }
}
