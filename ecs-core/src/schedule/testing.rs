//! Runs one system for a unit test.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;

use super::Schedule;
use super::order::ancestry;
use crate::error::{Error, ErrorKind};
use crate::events::Recorder;
use crate::system::condition::Reason;
use crate::system::{System, did_not_run};
use crate::world::World;

const FRAMES_PER_SECOND: f32 = 60.0;

/// One system in a world of its own. Time passes, the system keeps its state from run to run, and what it sends can be read.
///
/// ```
/// use ecs_core::SystemTest;
/// use ecs_core::prelude::*;
///
/// #[derive(Component)]
/// struct Fuse(f32);
///
/// #[derive(Debug, PartialEq)]
/// struct Boom(Entity);
///
/// #[system(parallel)]
/// fn burn(bomb: Entity, fuse: &mut Fuse, time: Time, mut booms: Emit<Boom>, mut commands: Commands) {
///     fuse.0 -= time.delta();
///     if fuse.0 <= 0.0 {
///         booms.send(Boom(bomb));
///         commands.despawn(bomb);
///     }
/// }
///
/// let mut test = SystemTest::new(BurnSystem);
/// let bomb = test.world.spawn(Fuse(1.5));
/// assert!(test.run_for(1.0)?.events::<Boom>().is_empty());
/// assert_eq!(test.run_for(1.0)?.events::<Boom>(), [&Boom(bomb)]);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct SystemTest<S> {
    /// For spawning, sending events, and looking at the outcome.
    pub world: World,
    /// It has the system, in its group.
    pub schedule: Schedule,
    recorder: Recorder,
    marker: PhantomData<fn() -> S>,
}

impl<S: System> SystemTest<S> {
    /// With an empty world.
    pub fn new(system: S) -> Self {
        Self::in_world(World::new(), system)
    }

    /// With a world that no schedule updates, such as one with a number of threads.
    pub fn in_world(world: World, system: S) -> Self {
        let mut schedule = Schedule::new();
        schedule.add(system);
        // The systems that it is ordered by are missing on purpose.
        schedule.printed = schedule.warnings();
        Self { world, schedule, recorder: Recorder::default(), marker: PhantomData }
    }

    /// Runs one frame of 1/60 s, and plays all its commands.
    ///
    /// # Errors
    ///
    /// As for [`run_for`](Self::run_for).
    #[track_caller]
    pub fn run(&mut self) -> Result<&mut Self, Error> {
        self.run_for(FRAMES_PER_SECOND.recip())
    }

    /// Runs frames of about 1/60 s that add up to `seconds`, and at least one.
    ///
    /// # Errors
    ///
    /// That of the first frame that has one. Also [`ErrorKind::SystemSkipped`], with the reason, if a condition held the
    /// system back in every frame.
    #[track_caller]
    pub fn run_for(&mut self, seconds: f32) -> Result<&mut Self, Error> {
        if !(seconds.is_finite() && seconds >= 0.0) {
            let message = format!(
                "a test cannot run for {seconds} s: the time must be finite and not negative"
            );
            return Err(Error::new(ErrorKind::InvalidTime, message));
        }
        let (frames, mut was_free) = ((seconds * FRAMES_PER_SECOND).round().max(1.0), false);
        let mut held = None;
        self.recorder.forget();
        for _ in 0..frames as u64 {
            let was_on = self.schedule.is_enabled::<S>();
            let result = self.schedule.update(&mut self.world, seconds / frames);
            self.world.play_recorded_from(0);
            self.recorder.read(&self.world.core);
            result.and_then(|()| self.world.complete_jobs())?;
            match self.hindrance() {
                None => was_free = true,
                Some(Reason::SwitchedOff) if was_on && !self.schedule.is_enabled::<S>() => {
                    was_free = true;
                }
                Some(Reason::NoTick) => {}
                reason => held = reason,
            }
        }
        match held.filter(|_| !was_free) {
            Some(reason) => Err(did_not_run(S::SPEC.name, &reason)),
            None => Ok(self),
        }
    }

    /// What held it, or a group around it, back in the last frame.
    fn hindrance(&self) -> Option<Reason> {
        let Schedule { nodes, by_id, layout, .. } = &self.schedule;
        let outwards = ancestry(*by_id.get(&TypeId::of::<S>())?, &layout.as_ref()?.parents);
        outwards.filter_map(|member| nodes[member].skipped()).last()
    }

    /// The events that the last `run` or `run_for` carried, oldest first.
    pub fn events<T: 'static>(&self) -> Vec<&T> {
        self.recorder.events().collect()
    }

    /// The system, to read or change its fields.
    ///
    /// # Panics
    ///
    /// If it is a group, or has been removed from the schedule.
    #[track_caller]
    pub fn system(&mut self) -> &mut S {
        self.schedule.get_mut().expect("the schedule of a test has its system")
    }
}

impl<S: System> fmt::Debug for SystemTest<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SystemTest<{}>", S::SPEC.name)
    }
}
