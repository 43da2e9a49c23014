//! A job type that is bound to a world, and the steps of scheduling it.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::instance::{Entry, Instance, JobTask, Order, plan_of};
use crate::access::{Claim, Need, Owner, Signature, check_exactly, claims_of};
use crate::commands::Origin;
use crate::error::Error;
use crate::param::{Bound, Readiness, Redirect, Sender};
use crate::pool::{Failure, Fence, Private, TaskId};
use crate::query::{DynamicQuery, Plan};
use crate::storage::Storage;
use crate::world::Kernel;

/// The system that schedules jobs.
#[derive(Clone, Default)]
pub(crate) struct Caller {
    /// `None` outside systems.
    pub(crate) name: Option<&'static str>,
    /// What its other parameters use while its jobs run.
    pub(crate) claims: Vec<Claim>,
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
    /// Each holds an instance, except that of `current`.
    tasks: Vec<Arc<JobTask>>,
    /// The task that `current` belongs to, or last did.
    next: usize,
    /// The job's rows without any run-time conditions, for `has_rows`.
    unnarrowed: Option<Box<Plan>>,
    /// The tasks that the next job waits for.
    pub(super) prerequisites: Vec<TaskId>,
    /// The fences of the instance that is being submitted, which is out of reach once it is.
    submitted: Vec<Fence>,
    /// The versions of the last two system runs that scheduled the job, the older first.
    scheduled_at: (u64, u64),
}

impl JobSlot {
    pub(crate) fn bind(signature: &'static Signature, kernel: &Kernel) -> Result<Self, Error> {
        check_exactly(signature, false)?;
        let mut fences = kernel.fences_for(&claims_of(signature.params, signature.filter));
        let has_local = signature.params.iter().any(|param| matches!(param.need, Need::Local));
        let locals = has_local.then(|| kernel.fences.borrow_mut().private());
        fences.extend(locals.as_ref().map(Private::write_fence));
        Ok(Self {
            signature,
            template: Bound::new(signature.params, kernel),
            fences,
            _locals: locals,
            serial_only: check_exactly(signature, true).err(),
            current: None,
            tasks: Vec::new(),
            next: 0,
            unnarrowed: None,
            prerequisites: Vec::new(),
            submitted: Vec::new(),
            scheduled_at: (0, 0),
        })
    }

    pub(crate) fn fences(&self) -> &[Fence] {
        &self.fences
    }

    /// The job's signature, and all that it keeps from frame to frame.
    pub(crate) fn lasting(&mut self) -> (&'static Signature, &mut Bound, &mut (u64, u64)) {
        (self.signature, &mut self.template, &mut self.scheduled_at)
    }

    pub(crate) fn skip_events(&self) {
        self.template.skip_events();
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
        if let Some(idle) = candidates.find(|&index| Arc::strong_count(&self.tasks[index]) == 1) {
            (self.next, self.current) = (idle, self.tasks[idle].instance.lock().take());
            return;
        }
        let (bound, faults) = (self.template.duplicate(), Arc::clone(&kernel.faults));
        let instance = Instance::new(self.signature, bound, self.fences.clone(), faults);
        (self.next, self.current) = (self.tasks.len(), Some(Box::new(instance)));
        self.tasks
            .push(Arc::new(JobTask { name: self.signature.name, instance: Mutex::default() }));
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
        self.readiness_since(kernel, self.since(kernel))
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

    /// A job sees the changes since the system last scheduled it, even if the system ran without.
    fn since(&self, kernel: &Kernel) -> u64 {
        if self.scheduled_at.1 == kernel.version {
            self.scheduled_at.0
        } else {
            self.scheduled_at.1
        }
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
        let last_scheduled = self.since(kernel);
        let since = settings.since.unwrap_or(last_scheduled);
        match self.readiness_since(kernel, since) {
            Ok(Readiness::Ready) => {}
            skipped => {
                if let Err(error) = skipped {
                    kernel.faults.push(sequence, error.within(&origin));
                }
                self.skip_events();
                self.instance().payload.iter_mut().for_each(|payload| payload.clear());
                return None;
            }
        }
        if caller.name.is_some() {
            self.scheduled_at = (last_scheduled, kernel.version);
        }

        let (storage, pool) = (kernel.storage(), kernel.pool());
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
        instance.order =
            Order { parallel, version: kernel.version, since, sequence, time: kernel.time, origin };

        let prerequisites = &mut self.prerequisites;
        if kernel.is_busy() {
            kernel.fences.borrow().blockers(&instance.fences, prerequisites);
            instance.bound.event_blockers(prerequisites);
        }
        if matches!(mode, Mode::Now(_)) && !prerequisites.is_empty() {
            pool.wait(prerequisites);
        }
        let mail = instance.bound.has_mail.then(|| {
            instance.bound.open(kernel, instance.view(storage).unfiltered_chunks().max(1));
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
        } else if (pool.threads() == 1 || instance.is_tiny(storage))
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

#[inline]
fn picked(current: &mut Option<Box<Instance>>) -> &mut Instance {
    current.as_mut().expect("`begin` picked an instance")
}
