//! A job type that is bound to a world, and all of scheduling it that comes before it can run.

use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::fills::{claim_arrays, filled_by};
use super::instance::{Instance, JobTask, Order, plan_of};
use crate::access::{Claim, Owner, Signature, check_exactly};
use crate::commands::Lease;
use crate::error::Error;
use crate::events::Start;
use crate::name::Label;
use crate::origin::Origin;
use crate::param::{AnyJob, ParamList, Readiness, Redirect, RunSetup, Setup};
use crate::pool::{Fence, Private, TaskId};
use crate::query::{DynamicQuery, LastSeen, Plan};
use crate::world::Kernel;

/// What `Jobs` has been told for the next job.
#[derive(Default)]
pub(super) struct Settings<'a> {
    pub(super) narrowed_by: Option<DynamicQuery>,
    pub(super) since: Option<u64>,
    pub(super) redirect: Option<Redirect<'a>>,
}

/// How the program has asked for a job to be run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// At once, on this thread.
    Now,
    Single,
    Parallel,
}

/// A job whose instance is refreshed and begun, and where it is to run.
pub(super) struct PreparedJob {
    pub(super) origin: Origin,
    pub(super) sequence: u64,
    /// Whether it runs on this thread, in which case its prerequisites have finished.
    pub(super) is_inline: bool,
}

pub(crate) struct JobSlot {
    pub(super) signature: &'static Signature,
    /// The system that schedules it, if any.
    system: Option<&'static str>,
    /// What that system's other parameters use while it runs.
    beside: Vec<Claim>,
    /// The nearest group with a clock.
    pub(super) clock: Option<Label>,
    /// Never run. The instances have its forks.
    template: ParamList,
    fences: Vec<Fence>,
    /// Stands among its fences for what its runs take turns with.
    _lasting: Option<Private>,
    /// Why the job cannot run in parallel.
    serial_only: Option<Error>,
    /// The instance that the next job will use. Jobs that run inline never give it away.
    pub(super) current: Option<Box<Instance>>,
    /// Each holds an instance, except that of `current` and those that `shrink_to_fit` has emptied.
    tasks: Vec<Arc<JobTask>>,
    /// The task that `current` belongs to, or last did.
    next: usize,
    /// The job's rows without any run-time conditions, for `has_rows`.
    unnarrowed: Option<Box<Plan>>,
    /// The tasks that the next job waits for.
    pub(super) prerequisites: Vec<TaskId>,
    /// The system runs that scheduled the job. It sees the changes since the last, even if the system
    /// has run without it.
    scheduled: LastSeen,
    /// Present if the job may keep the ids of the entities that it spawns.
    lease: Option<Arc<Lease>>,
    /// Whether it has a `Fill`.
    fills: bool,
}

impl AnyJob for JobSlot {
    fn lasting(&mut self) -> (&mut ParamList, &mut LastSeen) {
        (&mut self.template, &mut self.scheduled)
    }
}

impl JobSlot {
    /// `beside` is what the other parameters of the system in `setup` use.
    pub(crate) fn bind(
        signature: &'static Signature,
        setup: &Setup<'_>,
        beside: Vec<Claim>,
    ) -> Result<Self, Error> {
        let (kernel, owner) = (setup.kernel, Origin { job: Some(signature.name), ..setup.owner });
        let template = ParamList::bind(signature, setup.of(owner), None)?;
        let lasting = template.has_lasting.then(|| kernel.fences.borrow_mut().private());
        let fences = template.borrow.fences.iter().copied();
        Ok(Self {
            signature,
            system: owner.system,
            beside,
            clock: setup.clock,
            fences: fences.chain(lasting.as_ref().map(Private::write_fence)).collect(),
            template,
            _lasting: lasting,
            serial_only: check_exactly(signature, true).err(),
            current: None,
            tasks: Vec::new(),
            next: 0,
            unnarrowed: None,
            prerequisites: Vec::new(),
            scheduled: LastSeen::default(),
            fills: filled_by(signature).next().is_some(),
            lease: signature.keeps_ids.then(|| Arc::new(Lease::new(Arc::clone(&kernel.next_ids)))),
        })
    }

    /// For `World::jobs`.
    pub(super) fn for_world(signature: &'static Signature, kernel: &Kernel) -> Result<Self, Error> {
        Self::bind(signature, &Setup::new(kernel, None, Start::default()), Vec::new())
    }

    pub(crate) fn fences(&self) -> &[Fence] {
        &self.fences
    }

    /// After a panic, which may have kept the jobs from `version` on from running.
    pub(crate) fn forget_runs_from(&mut self, version: u64) {
        self.scheduled.forget_from(version);
    }

    /// Picks an idle instance for the next job, and forgets what was set for an abandoned one.
    #[inline]
    pub(super) fn begin(&mut self, kernel: &Kernel) {
        if self.current.is_none() {
            self.take_instance(kernel);
        }
        self.prerequisites.clear();
        self.instance().filters.reset();
    }

    fn take_instance(&mut self, kernel: &Kernel) {
        // Tasks finish roughly in order, so those up to the last pick are worth no search.
        let mut candidates = (0..self.tasks.len()).take(1).chain(self.next + 1..self.tasks.len());
        let idle = candidates.find(|&index| Arc::strong_count(&self.tasks[index]) == 1);
        self.next = idle.unwrap_or_else(|| {
            let task = Arc::new(JobTask { name: self.signature.name, instance: Mutex::default() });
            kernel.release_on_shrink(Arc::downgrade(&task) as _);
            self.tasks.push(task);
            self.tasks.len() - 1
        });
        let kept = self.tasks[self.next].instance.lock().take();
        self.current = Some(kept.unwrap_or_else(|| {
            let (params, faults) = (self.template.fork(), Arc::clone(&kernel.faults));
            Box::new(Instance::new(self.signature, params, self.fences.clone(), faults))
        }));
    }

    /// The instance that `begin` picked.
    #[inline]
    pub(super) fn instance(&mut self) -> &mut Instance {
        picked(&mut self.current)
    }

    /// Whether the job matches an archetype that has entities.
    pub(crate) fn has_rows(&mut self, kernel: &Kernel) -> bool {
        if self.signature.owner == Owner::OnceJob {
            return self.template.has_rows(kernel.storage());
        }
        let plan = self.unnarrowed.get_or_insert_with(|| Box::new(plan_of(self.signature)));
        plan.refresh(kernel.storage());
        plan.has_rows()
    }

    /// The task that takes the instance which `begin` picked to another thread.
    pub(super) fn task(&self) -> &Arc<JobTask> {
        &self.tasks[self.next]
    }

    /// As for `ParamList`.
    #[inline]
    pub(crate) fn readiness(&mut self, kernel: &Kernel) -> Result<Readiness, Error> {
        self.template.readiness(kernel, self.scheduled.since(None, kernel.version))
    }

    /// As for `ParamList`.
    pub(crate) fn list_single_tables(&mut self, tables: &mut SmallVec<[u32; 4]>) -> bool {
        self.template.list_single_tables(tables)
    }

    /// Readies the instance that `begin` picked, lists its prerequisites, and chooses its thread. `None`
    /// if the job is skipped.
    #[inline]
    #[track_caller]
    pub(super) fn prepare(
        &mut self,
        kernel: &Kernel,
        mode: Mode,
        settings: &Settings<'_>,
    ) -> Option<PreparedJob> {
        let origin = Origin { system: self.system, job: Some(self.signature.name) };
        let parallel = mode == Mode::Parallel;
        if parallel {
            self.check_parallel();
        }
        let (sequence, system_run) = (kernel.next_sequence(), self.system.map(|_| kernel.version));
        let narrowing = self.instance().filters.narrowing(settings.narrowed_by.as_ref());
        let since = settings
            .since
            .unwrap_or_else(|| self.scheduled.since(narrowing.as_ref(), kernel.version));
        let may_run = self.may_run(kernel, since, origin, sequence);
        if !matches!(may_run, Ok(true)) {
            may_run
                .err()
                .into_iter()
                .for_each(|error| kernel.faults.push(sequence, error.within(&origin)));
            self.instance().payload.iter_mut().for_each(|payload| payload.clear());
            return None;
        }
        let (storage, pool) = (kernel.storage(), kernel.pool());
        if let Some(run) = system_run {
            self.scheduled.note(narrowing, run, storage.slots().len());
        }
        self.narrow(kernel, settings.narrowed_by.as_ref(), origin);

        let (instance, prerequisites) = (picked(&mut self.current), &mut self.prerequisites);
        instance.order =
            Order { parallel, version: kernel.version, since, sequence, time: kernel.time, origin };
        if kernel.is_busy() {
            kernel.fences.borrow().blockers(&instance.fences, prerequisites);
            instance.params.event_blockers(system_run, prerequisites);
        }
        // A buffer belongs to no world, so its commands have placeholders in any case.
        let lease =
            self.lease.as_ref().filter(|_| !matches!(settings.redirect, Some(Redirect::Buffer(_))));
        let must_wait = mode == Mode::Now || lease.is_some();
        if must_wait && !prerequisites.is_empty() {
            pool.wait(prerequisites);
        }
        if instance.params.has_runs {
            let lanes = instance.view(storage).unfiltered_chunks().max(1);
            instance.params.begin(&RunSetup { kernel, is_job: true, lanes, system_run, lease });
            if self.lease.is_some() {
                instance.lease = lease.cloned();
                kernel.open_ids();
            }
        }
        let is_inline = must_wait
            || (pool.threads() == 1 || instance.is_tiny(storage))
                && (prerequisites.is_empty() || pool.are_settled(prerequisites));
        Some(PreparedJob { origin, sequence, is_inline })
    }

    #[inline]
    #[track_caller]
    fn may_run(
        &mut self,
        kernel: &Kernel,
        since: u64,
        origin: Origin,
        sequence: u64,
    ) -> Result<bool, Error> {
        let is_ready = matches!(self.template.readiness(kernel, since)?, Readiness::Ready);
        if is_ready && self.fills {
            claim_arrays(
                (self.signature, std::ptr::from_ref(self).addr()),
                kernel,
                origin,
                sequence,
            )?;
        }
        Ok(is_ready)
    }

    /// Gives the instance its run-time conditions, and refreshes it.
    #[inline]
    #[track_caller]
    fn narrow(&mut self, kernel: &Kernel, conditions: Option<&DynamicQuery>, origin: Origin) {
        let instance = picked(&mut self.current);
        if instance.plan.narrow(conditions) {
            instance.fences.clone_from(&self.fences);
            let claims = instance.plan.claims_of_conditions();
            instance.fences.extend(kernel.fences_for(&claims));
            let is_taken =
                |claim: &&Claim| self.beside.iter().any(|other| other.conflicts_with(claim));
            if let Some(claim) = claims.iter().find(is_taken) {
                instance.plan.narrow(None);
                panic!(
                    "{origin}: the query given to `with_query` tests `{claim}`, which another \
                     parameter of the system writes\nhelp: borrow them in turn with `OneOf<(A, B)>`"
                );
            }
        }
        instance.refresh(kernel.storage());
        assert!(
            !(conditions.is_some()
                && self.signature.needs_whole_chunks()
                && instance.plan.tests_bits()),
            "{origin}: the query given to `with_query` tests enabled bits, but the job writes a chunk \
             component and cannot tell which rows of its slices are enabled\nhelp: take a `Chunk` too, \
             and go by `chunk.enabled()`"
        );
    }

    #[track_caller]
    fn check_parallel(&self) {
        assert!(
            !self.signature.mutates_self,
            "job `{}` takes `&mut self`, so it cannot run in parallel",
            self.signature.name
        );
        if let Some(error) = &self.serial_only {
            panic!("{error}");
        }
    }
}

#[inline]
fn picked(current: &mut Option<Box<Instance>>) -> &mut Instance {
    current.as_mut().expect("`begin` picked an instance")
}
