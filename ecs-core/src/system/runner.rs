//! One system in a world: its parameters, its calls, and its life from creation to destruction.

use std::any::Any;
use std::mem::take;

use smallvec::SmallVec;

use super::condition::{Conditions, Reason, Skipped, Subject, WorldTest, check_params};
use super::spec::{Role, Stage, SystemSpec};
use crate::access::{Access, check_exactly, leaves};
use crate::component::ComponentType;
use crate::error::{Error, ErrorKind};
use crate::events::Keep;
use crate::job::JobState;
use crate::param::{Args, BindJob, ParamList, RunSetup, Sender, Setup, SystemCall, SystemStatus};
use crate::pool::TaskId;
use crate::storage::{EpochOf, Storage};
use crate::util::origin::Origin;
use crate::util::panics::Panics;
use crate::world::{Time, World, WorldCore};

/// A member of a [`Schedule`](crate::Schedule): what [`#[system]`](macro@crate::system),
/// [`#[system_group]`](macro@crate::system_group) or
/// [`#[playback_point]`](macro@crate::playback_point) declares.
///
/// See [`system`](macro@crate::system) for an example.
///
/// # Safety
///
/// Only the macros implement it. For each stage, `call` takes the parameters of that stage's
/// signature in order.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    label = "not a system, group or playback point",
    note = "`#[system] fn turn_cubes` declares the unit struct `TurnCubesSystem`; name that, not the function",
    note = "a tuple of systems, or a set such as `TransformSystems`, goes to `add_all`"
)]
pub unsafe trait System: Sized + 'static {
    #[doc(hidden)]
    const SPEC: &'static SystemSpec;
    #[doc(hidden)]
    const CLONE: Option<fn(&Self) -> Self> = None;

    #[doc(hidden)]
    const AS_STATE: Option<fn(&mut Self) -> crate::state::AsState<'_>> = None;
    #[doc(hidden)]
    const DERIVES: &'static [&'static ComponentType] = &[];

    /// # Safety
    ///
    /// `args` must be bound for the signature of `stage`, and ready.
    #[doc(hidden)]
    unsafe fn call(&mut self, _stage: Stage, _args: &mut Args<'_>) -> Result<(), Error> {
        Ok(())
    }
}

/// A system value with its type erased.
pub(crate) trait AnySystem: Any {
    /// # Safety
    ///
    /// As for `ParamList::lend`, and the parameters must be those of this stage.
    unsafe fn call(
        &mut self,
        stage: Stage,
        params: &mut ParamList,
        call: SystemCall,
    ) -> Result<(), Error>;
    fn spec(&self) -> &'static SystemSpec;
    fn derives(&self) -> &'static [&'static ComponentType];
    /// `None` if the type is not `Clone`.
    fn duplicate(&self) -> Option<Box<dyn AnySystem>>;

    /// `None` if the type is not `WorldState`.
    #[cfg(feature = "serde")]
    fn as_state(&mut self) -> Option<&mut dyn crate::state::AnyState>;
}

impl<S: System> AnySystem for S {
    /// The arguments are made here, so that the compiler drops the parts that the system never takes.
    unsafe fn call(
        &mut self,
        stage: Stage,
        params: &mut ParamList,
        call: SystemCall,
    ) -> Result<(), Error> {
        // SAFETY: The caller has readied the list that was bound for this stage's signature.
        unsafe { System::call(self, stage, &mut params.lend(call)) }
    }

    fn spec(&self) -> &'static SystemSpec {
        S::SPEC
    }

    fn derives(&self) -> &'static [&'static ComponentType] {
        S::DERIVES
    }

    fn duplicate(&self) -> Option<Box<dyn AnySystem>> {
        Some(Box::new(S::CLONE?(self)))
    }

    #[cfg(feature = "serde")]
    fn as_state(&mut self) -> Option<&mut dyn crate::state::AnyState> {
        Some(S::AS_STATE?(self).0)
    }
}

/// The functions that do not run at every turn, and so must not keep events waiting.
const CALLBACKS: [Stage; 4] = [Stage::Create, Stage::Start, Stage::Stop, Stage::Destroy];

/// What each turn needs comes first, so that a hundred systems fit the first-level cache.
#[repr(C, align(64))]
pub(crate) struct SystemRunner {
    /// Always of the type that `functions` are bound for.
    system: Box<dyn AnySystem>,
    pub(crate) has_callbacks: bool,
    takes_world: bool,
    pub(crate) created: bool,
    /// Whether it was started, and has not been passed over since.
    pub(crate) running: bool,
    steady: Steady,
    pub(crate) status: SystemStatus,
    /// By stage.
    functions: [Option<ParamList>; 5],
    conditions: Conditions,
    blockers: Vec<TaskId>,
    /// Why it did not update at its last turn.
    pub(crate) skipped: Option<Reason>,
}

/// What a system's last turn found. While it holds, the next needs no checks and no query state refreshed.
/// The benchmark's `tiny_systems` shows what that saves.
#[derive(Default)]
struct Steady {
    /// The storage's epoch then, which stays while the same tables have rows and no resource goes.
    epoch: EpochOf,
    /// The table of each `Single`.
    singles: SmallVec<[u32; 4]>,
}

impl Steady {
    #[inline(always)]
    fn holds(&self, storage: &Storage) -> bool {
        let has_one_row = |&id: &u32| {
            storage.tables().all().get(id as usize).is_some_and(|table| table.len() == 1)
        };
        self.epoch == storage.tables().epoch.now() && self.singles.iter().all(has_one_row)
    }
}

impl SystemRunner {
    /// Gives the system back if it is refused.
    pub(crate) fn bind(
        system: Box<dyn AnySystem>,
        setup: &Setup<'_>,
    ) -> Result<Self, (Box<dyn AnySystem>, Error)> {
        let spec = system.spec();
        let functions = match bind_functions(spec, setup) {
            Ok(functions) => functions,
            Err(error) => return Err((system, error)),
        };
        let params = Vec::from_iter(spec.stages.iter().flatten().flat_map(|it| leaves(it.params)));
        let has_state = params.iter().any(|param| matches!(param.access, Access::SystemState));
        Ok(Self {
            system,
            functions,
            status: SystemStatus::new(spec.name, setup.core, has_state),
            conditions: Conditions::of(spec, &[]),
            has_callbacks: CALLBACKS.iter().any(|&stage| spec.stages[stage as usize].is_some()),
            takes_world: params.iter().any(|param| matches!(param.access, Access::World)),
            created: false,
            running: false,
            steady: Steady::default(),
            blockers: Vec::new(),
            skipped: None,
        })
    }

    /// Gives it these conditions, beside those of its attribute.
    pub(crate) fn set_tests(&mut self, added: &[WorldTest]) {
        (self.conditions, self.steady.epoch) =
            (Conditions::of(self.system.spec(), added), EpochOf::default());
    }

    pub(crate) fn system(&self) -> &dyn AnySystem {
        &*self.system
    }

    pub(crate) fn system_mut(&mut self) -> &mut dyn AnySystem {
        &mut *self.system
    }

    /// Trades its value for another of its type.
    pub(crate) fn swap_system(&mut self, other: &mut Box<dyn AnySystem>) {
        assert!((&**other as &dyn Any).type_id() == (&*self.system as &dyn Any).type_id());
        std::mem::swap(&mut self.system, other);
    }

    pub(crate) fn functions(&mut self) -> impl Iterator<Item = &mut ParamList> {
        self.functions.iter_mut().flatten()
    }

    pub(crate) fn update_params(&mut self) -> impl Iterator<Item = &mut ParamList> {
        self.functions[Stage::Update as usize].iter_mut()
    }

    /// Whether one of the system's functions has put another world in place.
    #[inline(always)]
    pub(crate) fn lost(&self, world: &World) -> bool {
        world.core.id != self.status.world_id
    }

    /// Gives the system its turn in the world that it is bound to. A fault is logged.
    #[inline(always)]
    pub(crate) fn turn(&mut self, world: &mut World) {
        if !(self.status.switch.is_on() && self.steady.holds(world.core.storage()))
            && let Err(skipped) = self.prepare(world)
        {
            return self.note_skip(skipped, &world.core);
        }
        // SAFETY: `prepare` refreshed the query states for this storage, whose epoch has not moved since.
        unsafe { self.call_refreshed(Stage::Update, world) };
        if self.has_callbacks {
            self.pass_over(&CALLBACKS);
        }
    }

    #[cold]
    fn note_skip(&mut self, skipped: Skipped, core: &WorldCore) {
        self.skipped = Some(match skipped {
            Skipped::For(reason) => reason,
            Skipped::Fault(error) => {
                self.status.log(core, core.next_sequence(), error);
                Reason::Fault
            }
            Skipped::LostWorld => Reason::Fault,
        });
    }

    /// Checks whether the system is to update, starts or stops it, and refreshes its query states.
    #[inline(never)]
    fn prepare(&mut self, world: &mut World) -> Result<(), Skipped> {
        (self.steady.epoch, self.skipped) = (EpochOf::default(), None);
        assert!(!self.lost(world), "system `{}` is bound to another world", self.status.name);
        let update = self.functions[Stage::Update as usize]
            .as_mut()
            .map(|it| (it, self.status.last_version));
        if let Err(skipped) =
            self.conditions.check(Subject { switch: &self.status.switch, update }, world)
        {
            let keep =
                if let Skipped::For(reason) = &skipped { reason.keeps(&world.core) } else { None };
            self.stop(world, keep);
            return Err(skipped);
        }
        // What `on_start` does may undo the checks, so that turn proves nothing for the next.
        let was_running = std::mem::replace(&mut self.running, true);
        if !was_running {
            self.callback(Stage::Start, world);
            self.check_params(Stage::Update, world)?;
        }
        let (is_job, singles) = (self.system.spec().is_job(), &mut self.steady.singles);
        let Some(params) = &mut self.functions[Stage::Update as usize] else { return Ok(()) };
        params.refresh(world.core.storage());
        singles.clear();
        if was_running
            && !self.conditions.reads_values()
            && params.list_single_tables(singles)
            && (!is_job || params.jobs().all(|job: &mut JobState| job.list_single_tables(singles)))
        {
            self.steady.epoch = world.core.storage().tables().epoch.now();
        }
        Ok(())
    }

    fn check_params(&mut self, stage: Stage, world: &World) -> Result<(), Skipped> {
        let (is_job, since) = (self.system.spec().is_job(), self.status.last_version);
        match (self.lost(world), &mut self.functions[stage as usize]) {
            (true, _) => Err(Skipped::LostWorld),
            (false, None) => Ok(()),
            (false, Some(params)) => check_params(params, is_job, &world.core, since),
        }
    }

    /// Calls a function other than `update`, if the system has it. A `Single` without a match is a fault
    /// there.
    fn callback(&mut self, stage: Stage, world: &mut World) {
        let error = match self.check_params(stage, world) {
            Ok(()) => {
                self.functions[stage as usize]
                    .iter_mut()
                    .for_each(|it| it.refresh(world.core.storage()));
                // SAFETY: This is its world, for which the query states were just refreshed.
                return unsafe { self.call_refreshed(stage, world) };
            }
            Err(Skipped::For(Reason::NoMatch(name))) => {
                let function = format!("on_{stage:?}").to_lowercase();
                let message =
                    format!("`{function}` was skipped, because no entity matches `{name}`");
                Error::new(ErrorKind::NotSingle, message)
            }
            Err(Skipped::Fault(error)) => error,
            Err(_) => return,
        };
        self.status.log(&world.core, world.core.next_sequence(), error);
    }

    /// Calls one function, if the system has it. Its error is logged.
    ///
    /// # Safety
    ///
    /// `world` is the system's own, and the function's query states are refreshed for it.
    #[inline(always)]
    #[track_caller]
    unsafe fn call_refreshed(&mut self, stage: Stage, world: &mut World) {
        debug_assert!(!self.lost(world));
        let (Some(params), status) = (&mut self.functions[stage as usize], &mut self.status) else {
            return;
        };
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("system", name = status.name).entered();
        world.core.raise_version();
        status.version = world.core.version();
        let sequence = world.core.next_sequence();
        if params.has_runs {
            begin(params, &mut self.blockers, &world.core);
        }
        if status.dependency.is_some() {
            reset_dependency(params, status, &world.core);
        }
        world.core.wait_for(&params.borrow.access_ids);
        // SAFETY: The list is that of this stage, and passed the check. It is refreshed, begun and
        // waited for, and its world is borrowed exclusively.
        let result = unsafe { self.system.call(stage, params, SystemCall { world, status }) };
        if params.has_runs {
            end(params, status, (self.takes_world, sequence), world);
        }
        if stage == Stage::Update {
            status.last_version = status.version;
        }
        world.core.raise_version();
        if let Err(error) = result {
            status.log(&world.core, sequence, error);
        }
    }

    /// Calls one function when the world is out of reach, if it asks for nothing of a world.
    fn call_without_world(&mut self, stage: Stage, time: Time) -> Result<(), Error> {
        let signature = self.system.spec().stages[stage as usize];
        let can_run =
            signature.is_some_and(|it| it.params.iter().all(|param| param.access.is_worldless()));
        let Some(params) = self.functions[stage as usize].as_mut().filter(|_| can_run) else {
            return Ok(());
        };
        let mut stand_in = World::with_threads(1);
        stand_in.core.time = time;
        params.abort();
        params.prepare_batches(1);
        let call = SystemCall { world: &raw mut stand_in, status: &raw const self.status };
        // SAFETY: The list is that of this stage, and has a prepared batch. Being
        // worldless, it reaches only the system's own state and a copy of the clock.
        unsafe { self.system.call(stage, params, call) }
            .map_err(|error| error.within(&self.status.origin()))
    }

    /// Moves past the unread events and reactions of functions that do not run at every turn.
    #[inline(never)]
    pub(crate) fn pass_over(&mut self, stages: &[Stage]) {
        for &stage in stages {
            if let Some(params) = &mut self.functions[stage as usize] {
                params.pass_over_events(Keep::Nothing);
                params.drop_reactions();
            }
        }
    }

    /// Passes the system over. Unless it is switched off, `keep` says which of its unread events it
    /// keeps, and without one they all wait.
    pub(crate) fn stop(&mut self, world: &mut World, keep: Option<Keep>) {
        self.steady.epoch = EpochOf::default();
        if take(&mut self.running) {
            self.callback(Stage::Stop, world);
        }
        self.pass_over(&CALLBACKS);
        if let Some(keep) = self.status.switch.keeps().or(keep) {
            self.update_params().for_each(|params| params.pass_over_events(keep));
        }
    }

    /// Drops the commands and events of a call that panicked. Its jobs will see again what they were to
    /// see from `version` on.
    #[cold]
    pub(crate) fn recover(&mut self, version: u64) {
        for params in self.functions() {
            params.abort();
            params.jobs().for_each(|job: &mut JobState| job.forget_runs_from(version));
        }
    }

    /// Stops and destroys the system as far as that takes no world. Nobody is left to return an error to.
    pub(crate) fn abandon(&mut self, time: Time, panics: &mut Panics) {
        let due =
            [(Stage::Stop, take(&mut self.running)), (Stage::Destroy, take(&mut self.created))];
        for (stage, is_due) in due {
            if is_due {
                panics.hold(|| {
                    if let Err(error) = self.call_without_world(stage, time) {
                        eprintln!("error: {error}")
                    }
                });
            }
        }
    }

    pub(crate) fn create(&mut self, world: &mut World) {
        if !std::mem::replace(&mut self.created, true) {
            self.callback(Stage::Create, world);
        }
    }

    pub(crate) fn destroy(&mut self, world: &mut World) {
        self.stop(world, None);
        if take(&mut self.created) {
            self.callback(Stage::Destroy, world);
        }
    }

    /// The system's value, once it has been destroyed or abandoned.
    pub(crate) fn into_system(self) -> Box<dyn AnySystem> {
        self.system
    }
}

fn bind_functions(spec: &SystemSpec, setup: &Setup<'_>) -> Result<[Option<ParamList>; 5], Error> {
    if let (Role::Job { parallel: true }, Some(update)) = (spec.role, spec.update())
        && let Access::Jobs(job) = update.params[0].access
    {
        check_exactly(job, true)?;
    }
    let bind_job: BindJob = |job, setup, beside| Ok(Box::new(JobState::bind(job, setup, beside)?));
    let (mut functions, owner) =
        ([const { None }; 5], Origin { system: Some(spec.name), job: None });
    for (function, signature) in functions.iter_mut().zip(spec.stages) {
        *function = signature
            .map(|it| ParamList::bind(it, setup.of(owner), Some(bind_job), None))
            .transpose()?;
    }
    Ok(functions)
}

#[inline(never)]
#[track_caller]
fn begin(params: &mut ParamList, blockers: &mut Vec<TaskId>, core: &WorldCore) {
    if core.is_busy() {
        blockers.clear();
        params.event_blockers(None, blockers);
        if !blockers.is_empty() {
            core.pool().wait(blockers);
        }
    }
    params.prepare_batches(1);
    params.begin(&RunSetup { core, is_job: false, lanes: 1, system_run: None, lease: None });
}

#[inline(never)]
#[track_caller]
fn end(
    params: &mut ParamList,
    status: &SystemStatus,
    (takes_world, sequence): (bool, u64),
    world: &mut World,
) {
    let core = &world.core;
    if core.id != status.world_id && params.has_outputs() {
        return params.abort();
    }
    // A structural change in the meantime has settled the ids, and some may be about to come back.
    if takes_world {
        core.open_ids();
    }
    // SAFETY: If there are outputs then this is their world, which is borrowed exclusively.
    unsafe { params.end_on_main_thread(core, status.last_version) };
    params.post(Sender { core, origin: status.origin(), sequence, task: None, redirect: None });
}

/// Lists what the system's jobs would wait for now.
#[inline(never)]
fn reset_dependency(params: &mut ParamList, status: &SystemStatus, core: &WorldCore) {
    let Some(mut tasks) = status.dependency.as_ref().map(|tasks| tasks.borrow_mut()) else {
        return;
    };
    tasks.clear();
    if core.is_busy() {
        for job in params.jobs::<JobState>() {
            core.dependencies.borrow().blockers(job.access_ids(), &mut tasks);
        }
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
            world.core.set_version(version);
            world.set(written, Health).unwrap();
            schedule.set_enabled::<Watcher>(true);
            (0..2).for_each(|_| schedule.update(&mut world, 0.0).unwrap());
        }
        assert_eq!(schedule.get::<Watcher>().unwrap().0, [2, 1, 0, 1, 0, 1, 0]);
    }
}
