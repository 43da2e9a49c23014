//! A system that is bound to a world, and the calls to its functions.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Stage;
use super::binding::{Params, RunState, Switch};
use crate::access::{Need, Signature, check_exactly, flatten};
use crate::commands::Origin;
use crate::component::ComponentType;
use crate::error::Error;
use crate::events::{AllStreams, Keep};
use crate::job::Caller;
use crate::param::{Opening, Readiness, Sender, Setup};
use crate::pool::TaskId;
use crate::world::{Kernel, Time, World};

/// A system value with its type erased.
pub(super) trait AnySystem: std::any::Any {
    /// # Safety
    ///
    /// As for `Params::borrow`, and the parameters must be those of this stage.
    unsafe fn call(
        &mut self,
        stage: Stage,
        params: &mut Params,
        world: *mut World,
        run: &RunState,
    ) -> Result<(), Error>;
    fn spec(&self) -> &'static super::SystemSpec;

    fn derives(&self) -> &'static [&'static ComponentType];
    /// `None` if the type is not `Clone`.
    fn duplicate(&self) -> Option<Box<dyn AnySystem>>;
}

impl<S: super::System> AnySystem for S {
    /// The arguments are made here, so that the compiler drops the parts that the system never takes.
    unsafe fn call(
        &mut self,
        stage: Stage,
        params: &mut Params,
        world: *mut World,
        run: &RunState,
    ) -> Result<(), Error> {
        // SAFETY: As the caller vouches.
        unsafe { super::System::call(self, stage, &mut params.borrow(world, run)) }
    }

    fn spec(&self) -> &'static super::SystemSpec {
        S::SPEC
    }

    fn derives(&self) -> &'static [&'static ComponentType] {
        S::DERIVES
    }

    fn duplicate(&self) -> Option<Box<dyn AnySystem>> {
        Some(Box::new(S::CLONE?(self)))
    }
}

/// A system, with the parameters of each of its functions.
pub(super) struct BoundSystem {
    pub(super) system: Box<dyn AnySystem>,
    pub(super) functions: [Option<Function>; 5],
    pub(super) run: RunState,
    /// Whether it only schedules itself as a job.
    pub(super) is_job: bool,
}

pub(super) struct Function {
    params: Params,
    has_mail: bool,
    takes_world: bool,
    blockers: Vec<TaskId>,
}

impl Function {
    fn bind(signature: &'static Signature, setup: Setup<'_>) -> Result<Self, Error> {
        check_exactly(signature, false)?;
        let has_state = signature.params.iter().any(|param| matches!(param.need, Need::State));
        let caller = Caller {
            name: Some(signature.name),
            claims: Vec::new(),
            clock: setup.clock,
            dependency: has_state.then(Arc::default),
        };
        let mut params = Params::bind(signature.params, setup, &caller)?;
        let mut has_mail = false;
        params.each(&mut |params| has_mail |= params.common.has_mail);
        let takes_world =
            flatten(signature.params).iter().any(|param| matches!(param.need, Need::World));
        Ok(Self { params, has_mail, takes_world, blockers: Vec::new() })
    }

    #[inline(never)]
    #[track_caller]
    fn open(&mut self, kernel: &Kernel) {
        self.blockers.clear();
        self.params.each(&mut |params| params.common.event_blockers(None, &mut self.blockers));
        if kernel.is_busy() && !self.blockers.is_empty() {
            kernel.pool().wait(&self.blockers);
        }
        self.params.each(&mut |params| params.common.open(Opening { kernel, lanes: 1, run: None }));
    }

    #[inline(never)]
    fn close(&mut self, kernel: &Kernel, run: &RunState, sequence: u64) {
        let sender = Sender { kernel, origin: run.origin(), sequence, task: None };
        // A structural change in the meantime has settled the ids, and some may be about to come back.
        if self.takes_world {
            kernel.open_ids();
        }
        self.params.each(&mut |params| {
            let addressed = params.common.address(false);
            params.common.deliver();
            params.common.post(addressed, sender, None);
        });
    }

    /// Lists what the system's jobs would wait for now.
    #[inline(never)]
    fn reset_dependency(&mut self, kernel: &Kernel) {
        self.params.caller.dependency.iter().for_each(|tasks| tasks.lock().clear());
        if kernel.is_busy()
            && let Some(dependency) = self.params.caller.dependency.clone()
        {
            let mut tasks = dependency.lock();
            self.params.each(&mut |params| {
                params
                    .jobs()
                    .for_each(|slot| kernel.fences.borrow().blockers(slot.fences(), &mut tasks))
            });
        }
    }
}

impl BoundSystem {
    /// Gives the system back if it is refused.
    pub(super) fn bind(
        system: Box<dyn AnySystem>,
        setup: Setup<'_>,
    ) -> Result<Self, (Box<dyn AnySystem>, Error)> {
        let (spec, kernel) = (system.spec(), setup.kernel);
        let owner = Origin { system: Some(spec.name), job: None };
        let functions = match Self::bind_functions(spec, Setup { owner, ..setup }) {
            Ok(functions) => functions,
            Err(error) => return Err((system, error)),
        };
        let pool = Arc::clone(kernel.pool());
        let run = RunState {
            name: spec.name,
            world_id: kernel.id,
            pool,
            version: 0,
            last_version: 0,
            switch: Switch::default(),
            streams: AllStreams::of(kernel),
        };
        Ok(Self { system, functions, run, is_job: matches!(spec.role, super::Role::Job { .. }) })
    }

    fn bind_functions(
        spec: &super::SystemSpec,
        setup: Setup<'_>,
    ) -> Result<[Option<Function>; 5], Error> {
        if let (super::Role::Job { parallel: true }, Some(update)) =
            (spec.role, spec.stages[Stage::Update as usize])
            && let Need::Jobs(job) = update.params[0].need
        {
            check_exactly(job, true)?;
        }
        let mut functions = [const { None }; 5];
        for (function, signature) in functions.iter_mut().zip(spec.stages) {
            *function = signature.map(|signature| Function::bind(signature, setup)).transpose()?;
        }
        Ok(functions)
    }

    pub(super) fn each_params(&mut self, mut visit: impl FnMut(&mut Params)) {
        self.functions.iter_mut().flatten().for_each(|function| function.params.each(&mut visit));
    }

    /// Moves past the unread events of functions that are not running.
    #[inline(never)]
    pub(super) fn pass_over_events(&mut self, stages: &[Stage], keep: Keep) {
        for &stage in stages {
            let Some(function) = &mut self.functions[stage as usize] else { continue };
            function.params.each(&mut |params| {
                params.common.pass_over_events(keep);
                params.jobs().for_each(|slot| slot.pass_over_events(keep));
            });
        }
    }

    /// Whether a query or job of `update` matches an archetype that has entities.
    pub(super) fn has_rows(&mut self, kernel: &Kernel) -> bool {
        self.check_world(kernel);
        let mut has_rows = false;
        for function in self.functions[Stage::Update as usize].iter_mut() {
            function.params.each(&mut |params| {
                params.common.refresh(kernel.storage());
                has_rows |=
                    params.common.has_rows() || params.jobs().any(|slot| slot.has_rows(kernel));
            });
        }
        has_rows
    }

    #[inline(always)]
    fn check_world(&self, kernel: &Kernel) {
        assert!(
            kernel.id == self.run.world_id,
            "system `{}` is bound to another world",
            self.run.name
        );
    }

    /// Lists the table of each `Single` of `update`. False unless each is all that its `Single`
    /// matches, with no test.
    pub(super) fn list_single_tables(
        &mut self,
        kernel: &Kernel,
        tables: &mut SmallVec<[u32; 4]>,
    ) -> bool {
        tables.clear();
        let (mut plain, is_job) = (true, self.is_job);
        for function in self.functions[Stage::Update as usize].iter_mut() {
            function.params.each(&mut |params| {
                plain &= params.common.list_single_tables(kernel.storage(), tables);
                for slot in params.jobs().filter(|_| is_job) {
                    plain &= slot.list_single_tables(kernel.storage(), tables);
                }
            });
        }
        plain
    }

    /// Whether each `Single` of a function has its match.
    #[track_caller]
    pub(super) fn readiness(&mut self, stage: Stage, kernel: &Kernel) -> Result<Readiness, Error> {
        self.check_world(kernel);
        let (scope, mut result) = (kernel.scope(self.run.last_version), Ok(Readiness::Ready));
        for function in self.functions[stage as usize].iter_mut() {
            function.params.each(&mut |params| {
                params.common.refresh_singles(kernel.storage());
                if let Ok(Readiness::Ready) = result {
                    result = params.common.readiness(&scope, || kernel.wait_for(&params.fences));
                }
                if let (Some(slot), true) = (params.jobs().next(), self.is_job) {
                    result = slot.readiness(kernel);
                }
            });
        }
        result
    }

    /// Brings the plans of a function up to date. The branches of a `OneOf` see to their own.
    pub(super) fn refresh(&mut self, stage: Stage, kernel: &Kernel) {
        self.check_world(kernel);
        if let Some(function) = &mut self.functions[stage as usize] {
            function.params.common.refresh(kernel.storage());
        }
    }

    /// Calls one function, if the system has it. Its error is logged.
    #[track_caller]
    pub(super) fn call(&mut self, stage: Stage, world: &mut World) {
        self.refresh(stage, &world.kernel);
        // SAFETY: They were just refreshed.
        unsafe { self.call_refreshed(stage, world) }
    }

    /// # Safety
    ///
    /// If `world` is the system's own, its epoch must be what it was at the last `refresh`.
    #[inline(always)]
    #[track_caller]
    pub(super) unsafe fn call_refreshed(&mut self, stage: Stage, world: &mut World) {
        self.check_world(&world.kernel);
        let Some(function) = &mut self.functions[stage as usize] else { return };
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("system", name = self.run.name).entered();
        world.kernel.version += 1;
        self.run.version = world.kernel.version;
        let sequence = world.kernel.next_sequence();
        if function.has_mail {
            function.open(&world.kernel);
        }
        if function.params.caller.dependency.is_some() {
            function.reset_dependency(&world.kernel);
        }
        function.params.wait(&world.kernel);
        // SAFETY: The parameters are those of this stage, they passed the check, and they are bound
        // to this world, which is borrowed exclusively.
        let result = unsafe { self.system.call(stage, &mut function.params, world, &self.run) };
        if function.has_mail {
            function.close(&world.kernel, &self.run, sequence);
        }
        if stage == Stage::Update {
            self.run.last_version = self.run.version;
        }
        world.kernel.version += 1;
        if let Err(error) = result {
            self.run.log(&world.kernel, sequence, error);
        }
    }

    /// Calls one function when the world is out of reach, if it asks for nothing of a world.
    pub(super) fn call_without_world(&mut self, stage: Stage, time: Time) -> Result<(), Error> {
        let signature = self.system.spec().stages[stage as usize];
        let can_run =
            signature.is_some_and(|it| it.params.iter().all(|param| param.need.is_worldless()));
        let Some(function) = self.functions[stage as usize].as_mut().filter(|_| can_run) else {
            return Ok(());
        };
        let mut stand_in = World::with_threads(1);
        stand_in.kernel.time = time;
        // SAFETY: The parameters are those of this stage. Being worldless, they reach only the system's
        // own state and a copy of the clock, so any world will do.
        let result =
            unsafe { self.system.call(stage, &mut function.params, &raw mut stand_in, &self.run) };
        result.map_err(|error| error.within(&self.run.origin()))
    }

    /// Has its jobs see again what they were to see in a frame that began at `version` and panicked.
    #[cold]
    pub(super) fn forget_jobs_from(&mut self, version: u64) {
        self.each_params(|params| params.jobs().for_each(|slot| slot.forget_runs_from(version)));
    }

    /// Drops the mail of a call that panicked.
    #[cold]
    pub(super) fn discard(&mut self) {
        self.each_params(|params| params.common.discard());
    }
}
