//! One scheduling of a job, as the pool runs it.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Job;
use crate::access::{Need, Owner, Parameter, Signature};
use crate::commands::{Lease, Origin};
use crate::error::{Error, Faults};
use crate::isa::{self, Compiled, Isa};
use crate::param::{Args, Bound, Desk, Slot};
use crate::pool::{Fence, Task, Workers};
use crate::query::{Cut, Cuts, Filters, Plan, Scope, Spans, Style, View};
use crate::storage::Storage;
use crate::world::{FaultLog, Release, StorageCell, Time};

/// A job that took less than this is not worth handing to another thread.
const INLINE_BELOW: Duration = Duration::from_micros(2);
/// A job that took less than this is not worth cutting into batches.
const SPLIT_FROM: Duration = Duration::from_micros(6);

/// What one thread's call of a job's loop works on.
pub struct Batch<'w> {
    pub(super) args: Args<'w>,
    pub(super) view: View<'w>,
    pub(super) from: Cut,
    pub(super) to: Cut,
    style: Style,
    faults: &'w mut Faults,
}

impl<'w> Batch<'w> {
    /// The batch's rows.
    #[inline(never)]
    pub fn spans(&self) -> Spans<'w> {
        self.view.spans_between(self.from, self.to).in_style(self.style)
    }

    /// Keeps the error of one call. The job carries on, so that no result depends on the batches.
    #[inline(always)]
    pub fn report(&mut self, result: Result<(), Error>) {
        if let Err(error) = result {
            self.faults.push(error);
        }
    }
}

/// A job value and its loop, with the type erased.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    job: *mut (),
    work: unsafe fn(*mut (), &mut Batch<'_>),
}

// SAFETY: Only a `Sync` job that takes `&self` is run on several threads.
unsafe impl Sync for Entry {}

impl Entry {
    pub(super) fn new<J: Job>(job: &mut J) -> Self {
        Self { job: std::ptr::from_mut(job).cast(), work: J::enter }
    }
}

impl<J: Job> Compiled for J {
    const WIDEST: Isa = J::ISA;
}

/// A trait for the reason that `Compiled` is one.
trait Enter: Job {
    /// # Safety
    ///
    /// As for `Job::work`.
    unsafe fn enter(job: *mut (), batch: &mut Batch<'_>) {
        // The job is passed as a reference, so that the loop can keep its fields in registers.
        // SAFETY: As the caller vouches.
        unsafe {
            if const { Self::SIGNATURE.mutates_self } {
                let job = &mut *(job as *mut Self);
                <Self as Compiled>::run(
                    #[inline(always)]
                    move || Self::work(job, batch),
                );
            } else {
                let job = &*(job as *const Self);
                <Self as Compiled>::run(
                    #[inline(always)]
                    move || Self::work(job as *const Self as *mut Self, batch),
                );
            }
        }
    }
}

impl<J: Job> Enter for J {}

/// An `Option<J>`, which keeps its allocation from one scheduling to the next.
pub(super) trait Payload: Any + Send {
    fn entry(&mut self) -> Entry;
    fn clear(&mut self);
}

impl<J: Job + Send> Payload for Option<J> {
    fn entry(&mut self) -> Entry {
        Entry::new(self.as_mut().expect("a scheduled instance has its job"))
    }

    fn clear(&mut self) {
        *self = None;
    }
}

/// What the main thread decides when it schedules a job.
#[derive(Clone, Copy, Default)]
pub(super) struct Order {
    pub(super) parallel: bool,
    pub(super) version: u64,
    pub(super) since: u64,
    pub(super) sequence: u64,
    pub(super) time: Time,
    pub(super) origin: Origin,
}

pub(super) struct Instance {
    signature: &'static Signature,
    pub(super) bound: Bound,
    pub(super) plan: Plan,
    pub(super) filters: Filters,
    /// The job's own, and those of its run-time conditions.
    pub(super) fences: Vec<Fence>,
    pub(super) order: Order,
    pub(super) payload: Option<Box<dyn Payload>>,
    /// Set for a run whose commands take real ids.
    pub(super) lease: Option<Arc<Lease>>,
    /// Set while it is a task of the pool.
    pub(super) storage: Option<Arc<StorageCell>>,
    faults: Arc<FaultLog>,
    cuts: Cuts,
    /// Whether a parameter needs the index of the entity in the query.
    ranked: bool,
    style: Style,
    /// The work of the last run, and its number of rows.
    last_cost: Option<(Duration, usize)>,
}

/// The plan for the rows that a job visits.
pub(super) fn plan_of(signature: &Signature) -> Plan {
    let row = |param: &Parameter| if let Need::Row(term) = param.need { Some(term) } else { None };
    Plan::new(signature.params.iter().filter_map(row).chain([signature.filter]).collect())
}

impl Instance {
    pub(super) fn new(
        signature: &'static Signature,
        bound: Bound,
        fences: Vec<Fence>,
        faults: Arc<FaultLog>,
    ) -> Self {
        let needs = || signature.params.iter().map(|param| param.need);
        let plan = plan_of(signature);
        let style = Style {
            masks: signature.may_scatter(),
            short: plan.writes_bits,
            counts_chunks: needs()
                .any(|need| matches!(need, Need::JobIndex | Need::Commands(_) | Need::Scratch)),
        };
        Self {
            signature,
            bound,
            plan,
            filters: Filters::default(),
            fences,
            order: Order::default(),
            payload: None,
            lease: None,
            storage: None,
            faults,
            cuts: Cuts::new(),
            ranked: needs().any(|need| matches!(need, Need::JobIndex | Need::Fill(..))),
            style,
            last_cost: None,
        }
    }

    pub(super) fn visits_rows(&self) -> bool {
        self.signature.owner != Owner::OnceJob
    }

    #[inline]
    pub(super) fn refresh(&mut self, storage: &Storage) {
        self.bound.refresh(storage);
        if self.visits_rows() {
            self.plan.refresh(storage);
        }
    }

    pub(super) fn view<'w>(&'w self, storage: &'w Storage) -> View<'w> {
        View {
            storage,
            plan: &self.plan,
            filters: &self.filters,
            version: self.order.version,
            since: self.order.since,
        }
    }

    fn expects_less_than(&self, limit: Duration, storage: &Storage) -> bool {
        self.last_cost.is_some_and(|(cost, rows)| {
            cost < limit
                && cost.as_nanos() * self.view(storage).unfiltered_rows() as u128
                    <= limit.as_nanos() * rows.max(1) as u128
        })
    }

    /// Whether to run it on the main thread even though there are workers.
    pub(super) fn is_tiny(&self, storage: &Storage) -> bool {
        self.visits_rows() && self.expects_less_than(INLINE_BELOW, storage)
    }

    /// Runs the job and delivers its mail, or after a panic discards it.
    ///
    /// # Safety
    ///
    /// - The instance is refreshed for `storage` and open, and the jobs it conflicts with have finished.
    /// - `entry` is of its job type, which passed the check, for parallel runs too if this is one.
    pub(super) unsafe fn run(&mut self, entry: Entry, storage: &Storage, workers: Workers<'_>) {
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("job", name = self.signature.name).entered();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            // SAFETY: As the caller vouches.
            unsafe { self.run_batches(entry, storage, workers) };
            self.report_faults();
            // This drops the commands for a buffer that is gone, and so can panic too.
            if self.bound.has_mail {
                self.bound.deliver();
            }
        }));
        self.lease.take().into_iter().for_each(|lease| lease.end());
        if let Err(payload) = outcome {
            self.report_faults();
            self.bound.discard();
            panic::resume_unwind(payload);
        }
    }

    #[inline]
    fn report_faults(&mut self) {
        for desk in &mut self.bound.desks {
            if let Err(error) = desk.faults.take() {
                self.faults.push(self.order.sequence, error.within(&self.order.origin));
            }
        }
    }

    /// # Safety
    ///
    /// As for `run`.
    unsafe fn run_batches(&mut self, entry: Entry, storage: &Storage, workers: Workers<'_>) {
        // A mistake in `ECS_ISA` shows in every build, though a debug build has nothing to choose.
        if cfg!(debug_assertions) {
            isa::available();
        }
        // With one thread there is nothing to decide, and so no need for a clock.
        let started = (workers.threads() > 1 && self.visits_rows()).then(Instant::now);
        let splits = self.order.parallel
            && started.is_some()
            && !self.expects_less_than(SPLIT_FROM, storage);
        let Order { version, since, time, .. } = self.order;
        let view = View { storage, plan: &self.plan, filters: &self.filters, version, since };
        match self.lease {
            Some(_) if self.order.parallel => {
                view.cut_into(Lease::BATCHES, self.ranked, &mut self.cuts)
            }
            _ => view.cut(if splits { workers.threads() } else { 1 }, self.ranked, &mut self.cuts),
        }
        let (cuts, batches) = (&self.cuts, self.cuts.len() - 1);
        self.lease.iter().for_each(|lease| lease.begin(batches));
        self.bound.add_desks(batches);
        for slot in self.bound.slots.iter_mut().filter(|_| self.ranked) {
            if let Slot::Fill { cell, refill, array } = slot {
                // SAFETY: The job writes the array, so its other users have finished.
                *array.get_mut() = refill(unsafe { cell.write() }, cuts[batches].rank);
            }
        }

        let (slots, style) = (&self.bound.slots, self.style);
        let run_batch = |workers: Workers<'_>, index: usize, desks: &mut [Desk]| {
            #[cfg(feature = "tracing")]
            let _span = tracing::trace_span!("batch", name = self.signature.name).entered();
            let (entry, Desk { drawers, faults }) = (&entry, &mut desks[0]);
            let args = Args::new(
                Scope { storage, workers, version, since },
                time,
                Some(index),
                slots,
                drawers,
            );
            // SAFETY: As the caller vouches, and no two batches share a chunk.
            unsafe {
                (entry.work)(
                    entry.job,
                    &mut Batch {
                        args,
                        view,
                        from: cuts[index],
                        to: cuts[index + 1],
                        style,
                        faults,
                    },
                )
            };
        };
        match &mut self.bound.desks[..batches] {
            desk @ [_] => run_batch(workers, 0, desk),
            desks if splits => workers.run_on_slices(desks, 1, &run_batch),
            desks => {
                desks.chunks_mut(1).enumerate().for_each(|(i, desk)| run_batch(workers, i, desk))
            }
        }

        if let Some(started) = started {
            self.last_cost = Some((
                started.elapsed() * if splits { batches.min(workers.threads()) as u32 } else { 1 },
                view.unfiltered_rows(),
            ));
        }
    }

    /// As `run`, for the job in the payload, which is dropped afterwards.
    ///
    /// # Safety
    ///
    /// As for `run`.
    pub(super) unsafe fn run_payload(&mut self, storage: &Storage, workers: Workers<'_>) {
        let mut payload = self.payload.take().expect("a scheduled instance has its job");
        // SAFETY: As the caller vouches.
        unsafe { self.run(payload.entry(), storage, workers) };
        payload.clear();
        self.payload = Some(payload);
    }
}

/// An instance as the pool holds it. The main thread takes it back once this is no longer shared.
pub(super) struct JobTask {
    pub(super) name: &'static str,
    pub(super) instance: Mutex<Option<Box<Instance>>>,
}

/// No job is running when a world gives memory back.
impl Release for JobTask {
    fn release(&self) {
        let instance = self.instance.lock().take();
        drop(instance);
    }
}

impl Task for JobTask {
    fn name(&self) -> &'static str {
        self.name
    }

    fn run(&self, workers: Workers<'_>, cancelled: bool) {
        let mut instance = self.instance.lock();
        let instance = instance.as_mut().expect("a task is given its instance");
        let storage = instance.storage.take().expect("a task is given the storage");
        if cancelled {
            instance.bound.discard();
            instance.payload = None;
        } else {
            // SAFETY: `JobSlot::launch` readied the instance, made it wait for the jobs that it
            // conflicts with, and recorded it.
            unsafe { instance.run_payload(storage.get(), workers) };
        }
    }
}
