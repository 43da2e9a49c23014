//! The life of one system: created, started, updated, stopped and destroyed.

use smallvec::SmallVec;

use super::bound::BoundSystem;
use super::{Stage, SystemSpec};
use crate::error::{Error, ErrorKind};
use crate::events::Keep;
use crate::panics::Panics;
use crate::param::Readiness;
use crate::query::Plan;
use crate::storage::Storage;
use crate::world::{Kernel, Time, World};

/// The functions that do not run at every turn, and so must not keep events waiting.
const CALLBACKS: [Stage; 4] = [Stage::Create, Stage::Start, Stage::Stop, Stage::Destroy];

/// The `require` arguments of a system or group: each list needs one plan that has rows.
#[derive(Default)]
pub(super) struct Requirements(Vec<Vec<Plan>>);

impl Requirements {
    pub(super) fn new(spec: &SystemSpec) -> Self {
        Self(
            spec.require
                .iter()
                .map(|terms| terms.iter().map(|term| Plan::new(vec![*term])).collect())
                .collect(),
        )
    }

    /// The events that a reader keeps when they are not met.
    pub(super) fn keep(kernel: &Kernel) -> Keep {
        Keep::BeforeVacancy(kernel.storage().tables().vacancies())
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub(super) fn are_met(&mut self, kernel: &Kernel) -> bool {
        self.0.iter_mut().all(|plans| {
            plans.iter_mut().any(|plan| {
                plan.refresh(kernel.storage());
                plan.has_rows()
            })
        })
    }
}

/// Why a system did not update.
#[derive(Clone, Copy)]
pub(super) enum Skipped {
    SwitchedOff,
    Requirement,
    NoMatch(&'static str),
    /// The fault is in the log, or the world was replaced.
    Fault,
}

pub(super) struct Runner {
    pub(super) bound: BoundSystem,
    pub(super) requirements: Requirements,
    pub(super) require_queries: bool,
    pub(super) has_callbacks: bool,
    pub(super) created: bool,
    pub(super) running: bool,
    pub(super) steady: Steady,
}

/// What a system's last turn found. While it holds, the next needs no checks and no plan refreshed.
#[derive(Default)]
pub(super) struct Steady {
    /// The storage's epoch then, which stays while the same tables have rows.
    epoch: Option<u64>,
    /// The table of each `Single`.
    singles: SmallVec<[u32; 4]>,
}

impl Steady {
    #[inline(always)]
    fn holds(&self, storage: &Storage) -> bool {
        let has_one_row = |&id: &u32| {
            storage.tables().all().get(id as usize).is_some_and(|table| table.len() == 1)
        };
        self.epoch == Some(storage.tables().epoch()) && self.singles.iter().all(has_one_row)
    }
}

impl Runner {
    pub(super) fn new(bound: BoundSystem) -> Self {
        let spec = bound.system.spec();
        let require_queries = spec.require_queries && spec.require.is_empty();
        Self {
            bound,
            requirements: Requirements::new(spec),
            require_queries,
            has_callbacks: CALLBACKS.iter().any(|&stage| spec.stages[stage as usize].is_some()),
            created: false,
            running: false,
            steady: Steady::default(),
        }
    }

    /// Whether it was started, and has not been passed over since.
    pub(super) fn is_running(&self) -> bool {
        self.running
    }

    fn log(&self, kernel: &Kernel, error: Error) {
        self.bound.run.log(kernel, kernel.next_sequence(), error);
    }

    /// Whether one of the system's functions has put another world in place.
    pub(super) fn lost(&self, world: &World) -> bool {
        world.kernel.id != self.bound.run.world_id
    }

    /// Calls a function other than `update`. A `Single` without a match is a fault there.
    fn callback(&mut self, stage: Stage, world: &mut World) {
        if self.lost(world) {
            return;
        }
        match self.bound.readiness(stage, &world.kernel) {
            Ok(Readiness::Ready) => self.bound.call(stage, world),
            Ok(Readiness::Missing(name)) => {
                let function = format!("on_{stage:?}").to_lowercase();
                let message =
                    format!("`{function}` was skipped, because no entity matches `{name}`");
                self.log(&world.kernel, Error::new(ErrorKind::NotSingle, message));
            }
            Err(error) => self.log(&world.kernel, error),
        }
    }

    #[inline(always)]
    fn check_singles(&mut self, kernel: &Kernel) -> Result<(), Skipped> {
        match self.bound.readiness(Stage::Update, kernel) {
            Ok(Readiness::Ready) => Ok(()),
            Ok(Readiness::Missing(name)) => Err(Skipped::NoMatch(name)),
            Err(error) => {
                self.log(kernel, error);
                Err(Skipped::Fault)
            }
        }
    }

    #[inline(always)]
    fn should_run(&mut self, kernel: &Kernel) -> Result<(), Skipped> {
        if !self.bound.run.switch.is_on() {
            return Err(Skipped::SwitchedOff);
        }
        if !self.requirements.are_met(kernel)
            || self.require_queries && !self.bound.has_rows(kernel)
        {
            return Err(Skipped::Requirement);
        }
        self.check_singles(kernel)
    }

    /// Gives the system its turn in the world that it is bound to.
    #[inline(always)]
    pub(super) fn turn(&mut self, world: &mut World) -> Result<(), Skipped> {
        if !(self.bound.run.switch.is_on() && self.steady.holds(world.kernel.storage())) {
            self.prepare(world)?;
        }
        // SAFETY: `prepare` refreshed the plans, and the epoch has not moved since.
        unsafe { self.bound.call_refreshed(Stage::Update, world) };
        if self.has_callbacks {
            self.bound.pass_over_events(&CALLBACKS, Keep::Nothing);
        }
        Ok(())
    }

    /// Checks whether the system is to update, starts or stops it, and refreshes its plans.
    #[inline(never)]
    fn prepare(&mut self, world: &mut World) -> Result<(), Skipped> {
        self.steady.epoch = None;
        if let Err(skipped) = self.should_run(&world.kernel) {
            let keep =
                matches!(skipped, Skipped::Requirement).then(|| Requirements::keep(&world.kernel));
            self.stop(world, keep);
            return Err(skipped);
        }
        // What `on_start` does may undo the checks, so that turn proves nothing for the next.
        let was_running = self.running;
        if !was_running {
            self.start(world)?;
        }
        self.bound.refresh(Stage::Update, &world.kernel);
        if was_running && self.bound.list_single_tables(&world.kernel, &mut self.steady.singles) {
            self.steady.epoch = Some(world.kernel.storage().tables().epoch());
        }
        Ok(())
    }

    #[cold]
    fn start(&mut self, world: &mut World) -> Result<(), Skipped> {
        self.running = true;
        self.callback(Stage::Start, world);
        if self.lost(world) { Err(Skipped::Fault) } else { self.check_singles(&world.kernel) }
    }

    /// Passes the system over. Unless it is switched off, `keep` says which of its unread events it
    /// keeps, and without one they all wait.
    pub(super) fn stop(&mut self, world: &mut World, keep: Option<Keep>) {
        self.steady.epoch = None;
        if std::mem::take(&mut self.running) {
            self.callback(Stage::Stop, world);
        }
        self.bound.pass_over_events(&CALLBACKS, Keep::Nothing);
        if let Some(keep) = self.bound.run.switch.keeps().or(keep) {
            self.bound.pass_over_events(&[Stage::Update], keep);
        }
    }

    /// Stops and destroys the system as far as that takes no world. Nobody is left to return an error to.
    pub(super) fn abandon(&mut self, time: Time, panics: &mut Panics) {
        let due = [(Stage::Stop, &mut self.running), (Stage::Destroy, &mut self.created)];
        for (stage, is_due) in due {
            if std::mem::take(is_due) {
                panics.hold(|| {
                    if let Err(error) = self.bound.call_without_world(stage, time) {
                        eprintln!("error: {error}")
                    }
                });
            }
        }
    }

    pub(super) fn create(&mut self, world: &mut World) {
        if !std::mem::replace(&mut self.created, true) {
            self.callback(Stage::Create, world);
        }
    }

    pub(super) fn destroy(&mut self, world: &mut World) {
        self.stop(world, None);
        if std::mem::take(&mut self.created) {
            self.callback(Stage::Destroy, world);
        }
    }
}

/// For a `run_system` that panics. A schedule that is dropped sees to its own systems.
impl Drop for Runner {
    fn drop(&mut self) {
        let mut panics = Panics::default();
        self.abandon(Time::default(), &mut panics);
        panics.discard();
    }
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;

    #[derive(Component)]
    struct Health;

    #[derive(Default)]
    struct Watcher(Vec<usize>);

    #[system(no_bootstrap)]
    impl Watcher {
        fn update(&mut self, changed: Query<&Health, Changed<Health>>) {
            self.0.push(changed.count());
        }
    }

    #[test]
    fn changes_are_seen_once_however_far_the_version_ran_while_a_system_was_off() {
        let (mut world, mut schedule) = (World::with_threads(1), Schedule::new());
        let written = world.spawn(Health);
        world.spawn((Health, Buffer::<LinkedEntityGroup>::default()));
        schedule.add(Watcher::default()).update(&mut world, 0.0).unwrap();
        for version in [1 << 31, 1 << 32, 1 << 63] {
            schedule.set_enabled::<Watcher>(false).update(&mut world, 0.0).unwrap();
            world.kernel.version = version;
            world.set(written, Health).unwrap();
            schedule.set_enabled::<Watcher>(true);
            (0..2).for_each(|_| schedule.update(&mut world, 0.0).unwrap());
        }
        assert_eq!(schedule.get::<Watcher>().unwrap().0, [2, 1, 0, 1, 0, 1, 0]);
    }
}
