//! A job type that is bound to a world, and all of scheduling it that comes before it can run.

use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::cost::Placement;
use super::fills::{claim_arrays, filled_by};
use super::run::{JobRun, JobTask, RunInfo, query_state_of};
use super::times::{JobTimes, Scheduled};
use crate::access::{AccessItem, Owner, Signature, check_exactly};
use crate::commands::Lease;
use crate::component::form::LANES;
use crate::error::Error;
use crate::events::Start;
use crate::param::{AnyJob, ParamList, Readiness, Redirect, RunSetup, Setup};
use crate::pool::{AccessId, Private, TaskId};
use crate::query::{DynamicQuery, LastSeen, QueryState};
use crate::util::name::Label;
use crate::util::origin::Origin;
use crate::world::WorldCore;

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

/// A job whose run is refreshed and begun, and where it is to run.
pub(super) struct PreparedJob {
    pub(super) origin: Origin,
    pub(super) sequence: u64,
    /// Whether it runs on this thread, in which case its prerequisites have finished.
    pub(super) is_inline: bool,
}

pub(crate) struct JobState {
    pub(super) signature: &'static Signature,
    /// The system that schedules it, if any.
    system: Option<&'static str>,
    /// What that system's other parameters use while it runs.
    beside: Vec<AccessItem>,
    /// The nearest group with a clock.
    pub(super) clock: Option<Label>,
    /// It never runs itself. Each `JobRun` has a fork of it.
    template: ParamList,
    access_ids: Vec<AccessId>,
    /// A private access id, which keeps two runs from overlapping.
    _lasting: Option<Private>,
    /// Why the job cannot run in parallel.
    serial_only: Option<Error>,
    /// The run that the next job will use. Jobs that run inline never give it away.
    pub(super) current: Option<Box<JobRun>>,
    /// Each holds a run, except that of `current` and those that `shrink_to_fit` has emptied.
    tasks: Vec<Arc<JobTask>>,
    /// The task that `current` belongs to, or last did.
    next: usize,
    /// The job's rows without any run-time conditions, which each run starts from.
    unnarrowed: Box<QueryState>,
    /// The tasks that the next job waits for.
    pub(super) prerequisites: Vec<TaskId>,
    /// The system runs that scheduled the job. It sees the changes since the last, even if the system
    /// has run without it.
    scheduled: LastSeen,
    /// Present if the job may keep the ids of the entities that it spawns.
    lease: Option<Arc<Lease>>,
    /// Whether it has a `Fill`.
    fills: bool,
    pub(crate) times: Arc<JobTimes>,
}

impl AnyJob for JobState {
    fn lasting(&mut self) -> (&mut ParamList, &mut LastSeen) {
        (&mut self.template, &mut self.scheduled)
    }
}

impl JobState {
    /// `beside` is what the other parameters of the system in `setup` use.
    pub(crate) fn bind(
        signature: &'static Signature,
        setup: &Setup<'_>,
        beside: Vec<AccessItem>,
    ) -> Result<Self, Error> {
        let (core, owner) = (setup.core, Origin { job: Some(signature.name), ..setup.owner });
        let mut unnarrowed = Box::new(query_state_of(signature));
        let template = ParamList::bind(signature, setup.of(owner), None, Some(&mut unnarrowed))?;
        let lasting = template.has_lasting.then(|| core.dependencies.borrow_mut().private());
        let access_ids = template.borrow.access_ids.iter().copied();
        Ok(Self {
            signature,
            system: owner.system,
            beside,
            clock: setup.clock,
            access_ids: access_ids.chain(lasting.as_ref().map(Private::write_id)).collect(),
            template,
            _lasting: lasting,
            serial_only: check_exactly(signature, true).err(),
            current: None,
            tasks: Vec::new(),
            next: 0,
            unnarrowed,
            prerequisites: Vec::new(),
            scheduled: LastSeen::default(),
            times: Arc::default(),
            fills: filled_by(signature).next().is_some(),
            lease: signature
                .may_keep_ids()
                .then(|| Arc::new(Lease::new(Arc::clone(&core.next_ids)))),
        })
    }

    /// For `World::jobs`.
    pub(super) fn for_world(
        signature: &'static Signature,
        core: &WorldCore,
    ) -> Result<Self, Error> {
        Self::bind(signature, &Setup::new(core, None, Start::default()), Vec::new())
    }

    pub(crate) fn access_ids(&self) -> &[AccessId] {
        &self.access_ids
    }

    /// After a panic, which may have kept the jobs from `version` on from running.
    pub(crate) fn forget_runs_from(&mut self, version: u64) {
        self.scheduled.forget_from(version);
    }

    /// Picks an idle run for the next job, and forgets what was set for an abandoned one.
    #[inline]
    pub(super) fn begin(&mut self, core: &WorldCore) {
        if self.current.is_none() {
            self.take_run(core);
        }
        self.prerequisites.clear();
        self.job_run().filters.reset();
    }

    fn take_run(&mut self, core: &WorldCore) {
        // Tasks finish roughly in order, so those up to the last pick are worth no search.
        let mut candidates = (0..self.tasks.len()).take(1).chain(self.next + 1..self.tasks.len());
        let idle = candidates.find(|&index| Arc::strong_count(&self.tasks[index]) == 1);
        self.next = idle.unwrap_or_else(|| {
            let task = Arc::new(JobTask { name: self.signature.name, job_run: Mutex::default() });
            core.release_on_shrink(Arc::downgrade(&task) as _);
            self.tasks.push(task);
            self.tasks.len() - 1
        });
        let kept = self.tasks[self.next].job_run.lock().take();
        self.current = Some(kept.unwrap_or_else(|| {
            let (params, faults) = (self.template.fork(), Arc::clone(&core.faults));
            Box::new(JobRun::new(
                self.signature,
                params,
                self.unnarrowed.duplicate(),
                self.access_ids.clone(),
                (faults, Arc::clone(&self.times)),
            ))
        }));
    }

    /// The run that `begin` picked.
    #[inline]
    pub(super) fn job_run(&mut self) -> &mut JobRun {
        picked(&mut self.current)
    }

    /// Whether the job matches an archetype that has entities.
    pub(crate) fn has_rows(&mut self, core: &WorldCore) -> bool {
        if self.signature.owner == Owner::OnceJob {
            return self.template.has_rows(core.storage());
        }
        self.unnarrowed.refresh(core.storage());
        self.unnarrowed.has_rows()
    }

    /// The task that takes the run which `begin` picked to another thread.
    pub(super) fn task(&self) -> &Arc<JobTask> {
        &self.tasks[self.next]
    }

    /// As for `ParamList`.
    #[inline]
    pub(crate) fn readiness(&mut self, core: &WorldCore) -> Result<Readiness, Error> {
        self.template.readiness(core, self.scheduled.since(None, core.version()))
    }

    /// As for `ParamList`.
    pub(crate) fn list_single_tables(&mut self, tables: &mut SmallVec<[u32; 4]>) -> bool {
        self.template.list_single_tables(tables)
    }

    /// Readies the run that `begin` picked, lists its prerequisites, and chooses its thread. `None`
    /// if the job is skipped.
    #[inline]
    #[track_caller]
    pub(super) fn prepare(
        &mut self,
        core: &WorldCore,
        mode: Mode,
        settings: &Settings<'_>,
    ) -> Option<PreparedJob> {
        let origin = Origin { system: self.system, job: Some(self.signature.name) };
        let parallel = mode == Mode::Parallel;
        if parallel {
            self.check_parallel();
        }
        let (sequence, system_run) = (core.next_sequence(), self.system.map(|_| core.version()));
        let narrowing = self.job_run().filters.narrowing(settings.narrowed_by.as_ref());
        let since = settings
            .since
            .unwrap_or_else(|| self.scheduled.since(narrowing.as_ref(), core.version()));
        let may_run = self.may_run(core, since, origin, sequence);
        if !matches!(may_run, Ok(true)) {
            may_run
                .err()
                .into_iter()
                .for_each(|error| core.faults.push(sequence, error.within(&origin)));
            self.job_run().payload.iter_mut().for_each(|payload| payload.clear());
            return None;
        }
        let (storage, pool) = (core.storage(), core.pool());
        if let Some(run) = system_run {
            self.scheduled.note(narrowing, run, storage.slots().len());
        }
        self.narrow(core, settings.narrowed_by.as_ref(), origin);

        let (job_run, prerequisites) = (picked(&mut self.current), &mut self.prerequisites);
        // With one thread there is nothing to decide, and so no need for a clock.
        let placement = match pool.threads() {
            1 => Placement::default(),
            _ if !job_run.visits_rows() => Placement::POOL,
            _ if self.signature.loop_hints.splits => job_run.cost.place_heavy(core),
            _ => job_run.cost.place(core, || job_run.view(storage).unfiltered_rows()),
        };
        job_run.info = RunInfo {
            parallel,
            placement,
            version: core.version(),
            since,
            sequence,
            time: core.time,
            origin,
        };
        if core.is_busy() {
            core.dependencies.borrow().blockers(&job_run.access_ids, prerequisites);
            job_run.params.event_blockers(system_run, prerequisites);
        }
        // A buffer belongs to no world, so its commands have placeholders in any case.
        let lease =
            self.lease.as_ref().filter(|_| !matches!(settings.redirect, Some(Redirect::Buffer(_))));
        let must_wait = mode == Mode::Now || lease.is_some();
        if must_wait && !prerequisites.is_empty() {
            pool.wait(prerequisites);
        }
        if job_run.params.has_runs {
            let per_chunk = if self.signature.loop_hints.splits { LANES } else { 1 };
            let lanes = job_run.view(storage).chunk_bound().max(1) * per_chunk;
            job_run.query_state.take_turn(core);
            job_run.params.begin(&RunSetup { core, is_job: true, lanes, system_run, lease });
            if self.lease.is_some() {
                job_run.lease = lease.cloned();
                core.open_ids();
            }
        }
        let is_inline = must_wait
            || !placement.leaves && (prerequisites.is_empty() || pool.are_settled(prerequisites));
        job_run.scheduled = pool.timer.now().map(|at| Scheduled { at, is_inline });
        Some(PreparedJob { origin, sequence, is_inline })
    }

    #[inline]
    #[track_caller]
    fn may_run(
        &mut self,
        core: &WorldCore,
        since: u64,
        origin: Origin,
        sequence: u64,
    ) -> Result<bool, Error> {
        let is_ready = matches!(self.template.readiness(core, since)?, Readiness::Ready);
        if is_ready && self.fills {
            claim_arrays(
                (self.signature, std::ptr::from_ref(self).addr()),
                core,
                origin,
                sequence,
            )?;
        }
        Ok(is_ready)
    }

    /// Gives the run its run-time conditions, and refreshes it.
    #[inline]
    #[track_caller]
    fn narrow(&mut self, core: &WorldCore, conditions: Option<&DynamicQuery>, origin: Origin) {
        let job_run = picked(&mut self.current);
        if job_run.query_state.narrow(conditions) {
            job_run.access_ids.clone_from(&self.access_ids);
            let accesses = job_run.query_state.accesses_of_conditions();
            job_run.access_ids.extend(core.access_ids(&accesses));
            let is_taken =
                |access: &&AccessItem| self.beside.iter().any(|other| other.conflicts_with(access));
            if let Some(access) = accesses.iter().find(is_taken) {
                job_run.query_state.narrow(None);
                panic!(
                    "{origin}: the query given to `with_query` tests `{access}`, which another \
                     parameter of the system writes\nhelp: borrow them in turn with `OneOf<(A, B)>`"
                );
            }
        }
        job_run.refresh(core.storage());
        assert!(
            !(conditions.is_some()
                && self.signature.needs_whole_chunks()
                && job_run.query_state.tests_bits()),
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
fn picked(current: &mut Option<Box<JobRun>>) -> &mut JobRun {
    current.as_mut().expect("`begin` picked a run")
}
