//! A job type that is bound to a world, and the steps of scheduling it.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::instance::{Entry, Instance, JobTask, Order, plan_of};
use crate::access::{Claim, Need, Owner, Signature, check_exactly, claims_of};
use crate::commands::{Lease, Origin};
use crate::error::{Error, ErrorKind};
use crate::events::Keep;
use crate::name::Label;
use crate::param::{Bound, Opening, Readiness, Redirect, Sender, Setup};
use crate::pool::{Failure, Fence, Private, TaskId};
use crate::query::{DynamicQuery, LastSeen, Plan};
use crate::storage::Storage;
use crate::world::{Kernel, UnreadFill};

/// The system that schedules jobs.
#[derive(Clone, Default)]
pub(crate) struct Caller {
    /// `None` outside systems.
    pub(crate) name: Option<&'static str>,
    /// What its other parameters use while its jobs run.
    pub(crate) claims: Vec<Claim>,
    /// The nearest group with a clock.
    pub(crate) clock: Option<Label>,
    /// The tasks that its jobs wait for, and those jobs. Only kept if it has a `SystemState`.
    pub(crate) dependency: Option<Arc<Mutex<Vec<TaskId>>>>,
}

/// How to run a job.
pub(super) enum Mode {
    /// At once, on this thread.
    Now(Entry),
    /// The job is in the instance's payload.
    Single,
    Parallel,
}

/// What `Jobs` has been told for the next job.
#[derive(Default)]
pub(super) struct Settings<'a> {
    pub(super) narrowed_by: Option<DynamicQuery>,
    pub(super) since: Option<u64>,
    pub(super) redirect: Option<Redirect<'a>>,
}

pub(crate) struct JobSlot {
    signature: &'static Signature,
    /// Never run. The instances are its duplicates.
    template: Bound,
    fences: Vec<Fence>,
    /// Stands for the job's `Local`s among its fences.
    _locals: Option<Private>,
    /// Why the job cannot run in parallel.
    serial_only: Option<Error>,
    /// The instance that the next job will use. Jobs that run inline never give it away.
    current: Option<Box<Instance>>,
    /// Each holds an instance, except that of `current` and those that `shrink_to_fit` has emptied.
    tasks: Vec<Arc<JobTask>>,
    /// The task that `current` belongs to, or last did.
    next: usize,
    /// The job's rows without any run-time conditions, for `has_rows`.
    unnarrowed: Option<Box<Plan>>,
    /// The tasks that the next job waits for.
    pub(super) prerequisites: Vec<TaskId>,
    /// The fences of the instance that is being submitted, which is out of reach once it is.
    submitted: Vec<Fence>,
    /// The system runs that scheduled the job. It sees the changes since the last, even if the system
    /// has run without it.
    scheduled: LastSeen,
    /// Present if the job may keep the ids of the entities that it spawns.
    lease: Option<Arc<Lease>>,
    /// Whether it has a `Fill`.
    fills: bool,
}

impl JobSlot {
    pub(crate) fn bind(signature: &'static Signature, setup: Setup<'_>) -> Result<Self, Error> {
        check_exactly(signature, false)?;
        let (kernel, owner) = (setup.kernel, Origin { job: Some(signature.name), ..setup.owner });
        let mut fences = kernel.fences_for(&claims_of(signature.params, signature.filter));
        let has_local = signature.params.iter().any(|param| matches!(param.need, Need::Local));
        let locals = has_local.then(|| kernel.fences.borrow_mut().private());
        fences.extend(locals.as_ref().map(Private::write_fence));
        Ok(Self {
            signature,
            template: Bound::new(signature.params, Setup { owner, ..setup }),
            fences,
            _locals: locals,
            serial_only: check_exactly(signature, true).err(),
            current: None,
            tasks: Vec::new(),
            next: 0,
            unnarrowed: None,
            prerequisites: Vec::new(),
            submitted: Vec::new(),
            scheduled: LastSeen::default(),
            fills: signature.params.iter().any(|param| matches!(param.need, Need::Fill(..))),
            lease: signature.keeps_ids.then(|| Arc::new(Lease::new(Arc::clone(&kernel.next_ids)))),
        })
    }

    pub(crate) fn fences(&self) -> &[Fence] {
        &self.fences
    }

    /// The job's signature, and all that it keeps from frame to frame.
    pub(crate) fn lasting(&mut self) -> (&'static Signature, &mut Bound, &mut LastSeen) {
        (self.signature, &mut self.template, &mut self.scheduled)
    }

    pub(crate) fn pass_over_events(&self, keep: Keep) {
        self.template.pass_over_events(keep);
    }

    /// After a panic, which may have kept the jobs from `version` on from running.
    pub(crate) fn forget_runs_from(&mut self, version: u64) {
        self.scheduled.forget_from(version);
    }

    /// Picks an idle instance for the next job, and forgets what was set for an abandoned one.
    #[inline]
    pub(crate) fn begin(&mut self, kernel: &Kernel) {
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
            let (bound, faults) = (self.template.duplicate(kernel), Arc::clone(&kernel.faults));
            Box::new(Instance::new(self.signature, bound, self.fences.clone(), faults))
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
            self.template.refresh(kernel.storage());
            return self.template.has_rows();
        }
        let plan = self.unnarrowed.get_or_insert_with(|| Box::new(plan_of(self.signature)));
        plan.refresh(kernel.storage());
        plan.has_rows()
    }

    /// Whether each `Single` of the job has its match.
    #[inline]
    pub(crate) fn readiness(&mut self, kernel: &Kernel) -> Result<Readiness, Error> {
        self.readiness_since(kernel, self.scheduled.since(None, kernel.version))
    }

    #[inline]
    fn readiness_since(&mut self, kernel: &Kernel, since: u64) -> Result<Readiness, Error> {
        self.template.refresh_singles(kernel.storage());
        self.template.readiness(&kernel.scope(since), || kernel.wait_for(&self.fences))
    }

    /// As for `Bound`.
    pub(crate) fn list_single_tables(
        &mut self,
        storage: &Storage,
        tables: &mut SmallVec<[u32; 4]>,
    ) -> bool {
        self.template.list_single_tables(storage, tables)
    }

    /// Runs or schedules the job, and returns its task if it may not have finished.
    ///
    /// # Safety
    ///
    /// - `begin` was called, and the job is of this slot's type, and `Sync` if the mode is parallel.
    /// - The kernel is the one it is bound to, and nothing that conflicts with the job is borrowed.
    #[track_caller]
    pub(super) unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        caller: &Caller,
        mode: Mode,
        settings: Settings<'_>,
    ) -> Option<TaskId> {
        let origin = Origin { system: caller.name, job: Some(self.signature.name) };
        let parallel = matches!(mode, Mode::Parallel);
        if parallel {
            self.check_parallel();
        }
        let sequence = kernel.next_sequence();
        let run = caller.name.map(|_| kernel.version);
        let narrowing = picked(&mut self.current).filters.narrowing(settings.narrowed_by.as_ref());
        let since = settings
            .since
            .unwrap_or_else(|| self.scheduled.since(narrowing.as_ref(), kernel.version));
        let readiness = self.readiness_since(kernel, since).and_then(|readiness| {
            if let (Readiness::Ready, true) = (&readiness, self.fills) {
                claim_arrays(self, kernel, origin, sequence)?;
            }
            Ok(readiness)
        });
        if !matches!(readiness, Ok(Readiness::Ready)) {
            if let Err(error) = readiness {
                kernel.faults.push(sequence, error.within(&origin));
            }
            self.instance().payload.iter_mut().for_each(|payload| payload.clear());
            return None;
        }
        let (storage, pool) = (kernel.storage(), kernel.pool());
        if let Some(run) = run {
            self.scheduled.note(narrowing, run, storage.slots().len());
        }

        let instance = picked(&mut self.current);
        if instance.plan.narrow(settings.narrowed_by.as_ref()) {
            instance.fences.clone_from(&self.fences);
            let claims = instance.plan.claims_of_conditions();
            instance.fences.extend(kernel.fences_for(&claims));
            if let Some(claim) = claims
                .iter()
                .find(|claim| caller.claims.iter().any(|other| other.conflicts_with(claim)))
            {
                instance.plan.narrow(None);
                panic!(
                    "{origin}: the query given to `with_query` tests `{claim}`, which another parameter of the system writes\nhelp: borrow them in turn with `OneOf<(A, B)>`"
                );
            }
        }
        instance.refresh(storage);
        if settings.narrowed_by.is_some()
            && self.signature.needs_whole_chunks()
            && instance.plan.tests_bits()
        {
            panic!(
                "{origin}: the query given to `with_query` tests enabled bits, but the job writes a chunk component and cannot tell which rows of its slices are enabled\nhelp: take a `Chunk` too, and go by `chunk.enabled()`"
            );
        }
        instance.order =
            Order { parallel, version: kernel.version, since, sequence, time: kernel.time, origin };

        let prerequisites = &mut self.prerequisites;
        if kernel.is_busy() {
            kernel.fences.borrow().blockers(&instance.fences, prerequisites);
            instance.bound.event_blockers(run, prerequisites);
        }
        // A buffer belongs to no world, so its commands have placeholders in any case.
        let lease =
            self.lease.as_ref().filter(|_| !matches!(settings.redirect, Some(Redirect::Buffer(_))));
        if (matches!(mode, Mode::Now(_)) || lease.is_some()) && !prerequisites.is_empty() {
            pool.wait(prerequisites);
        }
        let mail = instance.bound.has_mail.then(|| {
            let lanes = instance.view(storage).unfiltered_chunks().max(1);
            instance.bound.open(Opening { kernel, lanes, run });
            if self.lease.is_some() {
                instance.bound.lease_ids(lease);
                instance.lease = lease.cloned();
                kernel.open_ids();
            }
            instance.bound.address(true)
        });
        let task = if let Mode::Now(entry) = mode {
            // SAFETY: The instance is ready, its prerequisites have finished, and the caller
            // vouches for the rest.
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| unsafe {
                instance.run(entry, storage, pool.workers())
            }));
            if let Err(payload) = outcome {
                Failure { name: self.signature.name, payload }.resume();
            }
            None
        } else if lease.is_some()
            || (pool.threads() == 1 || instance.is_tiny(storage))
                && (prerequisites.is_empty() || pool.are_settled(prerequisites))
        {
            // SAFETY: As above.
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| unsafe {
                instance.run_payload(storage, pool.workers())
            }));
            let failure =
                outcome.err().map(|payload| Failure { name: self.signature.name, payload });
            failure
                .map(|failure| pool.submit_failure(failure))
                .inspect(|&task| kernel.record(&instance.fences, task))
        } else {
            instance.storage = Some(Arc::clone(kernel.storage_cell()));
            self.submitted.clone_from(&instance.fences);
            *self.tasks[self.next].instance.lock() = self.current.take();
            let task = pool.submit(Arc::clone(&self.tasks[self.next]) as _, prerequisites);
            kernel.record(&self.submitted, task);
            Some(task)
        };

        if let Some(mail) = mail {
            self.template.post(mail, Sender { kernel, origin, sequence, task }, settings.redirect);
        }
        if let Some(dependency) = &caller.dependency {
            dependency.lock().extend(task);
        }
        task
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

/// Notes the arrays that a job within a frame is about to fill, unless that would overwrite output which
/// was made in the same turn and has not been read.
fn claim_arrays(
    slot: &JobSlot,
    kernel: &Kernel,
    origin: Origin,
    sequence: u64,
) -> Result<(), Error> {
    if !kernel.is_entered() {
        return Ok(());
    }
    let (job, filler) = (slot.signature, (std::ptr::from_ref(slot).addr(), kernel.version));
    let filled = job.params.iter().filter_map(|param| {
        if let Need::Fill(element, _) = param.need { Some(element) } else { None }
    });
    let mut unread = kernel.activity.unread_fills.borrow_mut();
    // A system that derives something runs again within a turn, and then replaces its own output.
    unread
        .retain(|fill| fill.filler.0 != filler.0 || fill.filler == filler || fill.system.is_none());
    for element in filled.clone() {
        if let Some(earlier) = unread.iter().find(|fill| fill.element == element.id) {
            let earlier = Origin { system: earlier.system, job: Some(earlier.job) };
            let message = format!(
                "the job was skipped, as its `Fill<{element}>` would overwrite the output of \
                 {earlier}, which nobody has read\nhelp: give each job an element type of its own, \
                 or read `Array<{element}>` between the two"
            );
            return Err(Error::new(ErrorKind::AccessConflict, message));
        }
    }
    unread.extend(filled.map(|element| UnreadFill {
        element: element.id,
        system: origin.system,
        job: job.name,
        sequence,
        filler,
    }));
    Ok(())
}

#[inline]
fn picked(current: &mut Option<Box<Instance>>) -> &mut Instance {
    current.as_mut().expect("`begin` picked an instance")
}
