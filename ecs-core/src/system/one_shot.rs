//! Runs a system once, outside any schedule.

use std::any::TypeId;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

use super::condition::Reason;
use super::runner::{System, SystemRunner};
use crate::error::{Error, ErrorKind};
use crate::events::Start;
use crate::param::Setup;
use crate::util::panics::Panics;
use crate::world::{Time, World};

impl World {
    /// Runs one system from creation to destruction, finishes its jobs, and plays its commands.
    /// Those of others keep waiting.
    ///
    /// This is for tests and for set-up. The system sees everything as changed, and the clock as
    /// the last frame left it. At first it reads the events sent since the last frame. Later calls for a
    /// system of its type go on from there, though from no further back than the last frame. Of the
    /// events that all such systems have read, those of 256 runs are kept for a new one.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Player;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// #[system]
    /// fn set_up_level(mut commands: Commands) {
    ///     commands.spawn((Player, Health(10)));
    /// }
    ///
    /// world.run_system(SetUpLevelSystem)?;
    /// assert_eq!(world.single::<Health>()?.0, 10);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the system is refused, would have been skipped, has a fault, or replaces the world.
    #[track_caller]
    pub fn run_system<S: System>(&mut self, system: S) -> Result<(), Error> {
        let setup = Setup::new(&self.core, None, Start::OneShot(TypeId::of::<S>()));
        let mut runner =
            OneShot(SystemRunner::bind(Box::new(system), &setup).map_err(|(_, error)| error)?);
        self.run_bound(&mut runner.0)
    }

    #[track_caller]
    fn run_bound(&mut self, runner: &mut SystemRunner) -> Result<(), Error> {
        let first = self.core.next_sequence();
        let spec = runner.system().spec();
        if spec.update().is_none() {
            return Err(did_not_run(spec.name, &"it is a group or a playback point"));
        }
        let functions = spec.stages.iter().flatten().filter(|_| self.core.activity.is_simulating);
        if let Some(error) = { functions }.find_map(|it| crate::param::local_read(it, true)) {
            return Err(error.within(&runner.status.origin()));
        }
        self.core.activity.note_unstamped();
        let sent_before = runner.status.streams.now();
        let entered = self.core.enter();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            runner.create(self);
            if !runner.lost(self) {
                runner.turn(self);
            }
            runner.destroy(self);
            if !runner.lost(self) {
                self.play_recorded_from(first);
            }
            self.core.wait_all();
        }));
        if !runner.lost(self) {
            if outcome.is_err() {
                self.core.drain();
                self.core.open_ids();
                runner.recover(u64::MAX);
            }
            runner.status.streams.drop_empty(sent_before);
            self.core.activity.end_turn(first);
            self.core.leave(entered);
            if outcome.is_ok() && !self.core.is_entered() {
                runner.status.streams.free_read_by_one_shots();
            }
        }
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload));
        if runner.lost(self) {
            let message = format!("system `{}` replaced the world that it runs in", spec.name);
            return Err(Error::new(ErrorKind::WrongWorld, message));
        }
        self.core.faults.take(first)?;
        match &runner.skipped {
            None | Some(Reason::Fault) => Ok(()),
            Some(Reason::SwitchedOff) => Err(did_not_run(spec.name, &"it switched itself off")),
            Some(reason) => Err(did_not_run(spec.name, reason)),
        }
    }
}

#[cold]
pub(crate) fn did_not_run(system: &str, cause: &dyn Display) -> Error {
    Error::new(ErrorKind::SystemSkipped, format!("system `{system}` did not run: {cause}"))
}

/// Ends the system after a panic, as far as that takes no world.
struct OneShot(SystemRunner);

impl Drop for OneShot {
    fn drop(&mut self) {
        let mut panics = Panics::default();
        self.0.abandon(Time::default(), &mut panics);
        panics.discard();
    }
}
