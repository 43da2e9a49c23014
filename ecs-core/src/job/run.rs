//! One scheduling of a job, as the pool runs it.

use std::any::Any;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::cost::{Cost, Placement};
use super::foresight::Foresight;
use super::times::{JobTimes, Scheduled};
use crate::access::{Access, LoopPlan, Owner, Parameter, ResourceUse, Signature, leaves};
use crate::commands::Lease;
use crate::error::{Error, Faults};
use crate::isa::{self, Compiled, Isa};
use crate::param::{Args, BatchParams, ParamList, Slot};
use crate::pool::{AccessId, Task, Workers};
use crate::query::{
    BatchBound, BatchBounds, Filters, MAX_BATCHES, Order, Piece, Pieces, QueryState, Span, Spans,
    Style, View, batches_for,
};
use crate::storage::Storage;
use crate::util::origin::Origin;
use crate::world::{FaultLog, Release, SharedStorage, Time, WorldCell};

/// The batches of a parallel job whose parameters get to see them.
const FIXED_BATCHES: usize = 32;

/// A type with a [`#[job]`](macro@crate::job) block.
///
/// See [`job`](macro@crate::job) for an example.
///
/// # Safety
///
/// Only the macro implements it. `work` takes the parameters of `SIGNATURE` in order, and writes
/// to the job only if the signature says so.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a job",
    note = "put `#[job]` on an `impl` block of it that has `fn execute(&self, ..)`"
)]
pub unsafe trait Job: Compiled + Sized + 'static {
    #[doc(hidden)]
    const SIGNATURE: &'static Signature;
    #[doc(hidden)]
    const LOOP_PLAN: LoopPlan = Self::SIGNATURE.loop_plan();

    /// # Safety
    ///
    /// The batch must be bound for `SIGNATURE`, and `job` valid for the access that it declares.
    #[doc(hidden)]
    unsafe fn work(job: *mut Self, batch: &mut Batch<'_>);
}

/// What one thread's call of a job's loop works on.
pub struct Batch<'w> {
    /// The parameters that are no data of the rows.
    pub args: Args<'w>,
    pub(super) view: View<'w>,
    order: Option<&'w Order>,
    pieces: &'w [Piece],
    pub(super) from: BatchBound,
    pub(super) to: BatchBound,
    style: Style,
    looks_ahead: bool,
    /// Whether the run has enough rows for AVX-512.
    is_long: bool,
    faults: &'w mut Faults,
}

impl<'w> Batch<'w> {
    /// The batch's rows.
    #[inline(never)]
    pub fn spans(&self) -> Spans<'w> {
        self.view.spans_in(self.order, self.from, self.to).in_style(self.style)
    }

    /// The same for a job with `split`.
    #[inline(never)]
    pub fn pieces(&self) -> Pieces<'w> {
        self.view.pieces(self.pieces, self.from, self.to)
    }

    /// The row of a span up to which its loop looks ahead. It is a bound and no flag, so that the compiler makes no
    /// second copy of the loop.
    #[inline(always)]
    pub fn end_of_foresight(&self, span: &Span<'_>) -> usize {
        if self.looks_ahead { span.rows.end.saturating_sub(Foresight::AHEAD[1]) } else { 0 }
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

/// A trait, so that the compiler files the method with the job's module.
trait Enter: Job {
    /// # Safety
    ///
    /// As for `Job::work`.
    unsafe fn enter(job: *mut (), batch: &mut Batch<'_>) {
        // The job is passed as a reference, so that the loop can keep its fields in registers.
        // SAFETY: `job` is valid for the access that the signature declares, which is what is taken.
        unsafe {
            if const { Self::SIGNATURE.mutates_self } {
                let job = &mut *(job as *mut Self);
                isa::run::<Self>(
                    batch.is_long,
                    #[inline(always)]
                    move || Self::work(job, batch),
                );
            } else {
                let job = &*(job as *const Self);
                isa::run::<Self>(
                    batch.is_long,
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
        Entry::new(self.as_mut().expect("a scheduled run has its job"))
    }

    fn clear(&mut self) {
        *self = None;
    }
}

/// What the main thread decides when it schedules a job.
#[derive(Clone, Copy, Default)]
pub(super) struct RunInfo {
    pub(super) parallel: bool,
    pub(super) placement: Placement,
    pub(super) version: u64,
    pub(super) since: u64,
    pub(super) sequence: u64,
    pub(super) time: Time,
    pub(super) origin: Origin,
}

pub(super) struct JobRun {
    signature: &'static Signature,
    pub(super) params: ParamList,
    pub(super) query_state: QueryState,
    pub(super) filters: Filters,
    /// The job's own, and those of its run-time conditions.
    pub(super) access_ids: Vec<AccessId>,
    pub(super) info: RunInfo,
    pub(super) payload: Option<Box<dyn Payload>>,
    /// Set for a run whose commands take real ids.
    pub(super) lease: Option<Arc<Lease>>,
    /// Set while it is a task of the pool.
    pub(super) storage: Option<SharedStorage>,
    faults: Arc<FaultLog>,
    bounds: BatchBounds,
    /// For a job with an order: the runs of batches that have to follow each other.
    phases: Vec<Range<usize>>,
    /// For a job with `split`: its rows.
    pieces: Vec<Piece>,
    /// Whether a parameter needs the index of the entity in the query.
    ranked: bool,
    /// Whether its result may depend on where it is cut.
    shows_batches: bool,
    style: Style,
    pub(super) cost: Cost,
    times: Arc<JobTimes>,
    /// Set for a run in a timed frame.
    pub(super) scheduled: Option<Scheduled>,
    /// Present if the job has a loop for AVX-512.
    avx512_from: Option<usize>,
    /// Present if the job may look ahead.
    foresight: Option<Foresight>,
}

/// The query state for the rows that a job visits.
pub(super) fn query_state_of(signature: &Signature) -> QueryState {
    let row =
        |param: &Parameter| if let Access::Row(term) = param.access { Some(term) } else { None };
    match signature.owner {
        Owner::OnceJob => QueryState::matching_nothing(),
        _ => QueryState::new(
            signature.params.iter().filter_map(row).chain([signature.filter]).collect(),
        ),
    }
}

impl JobRun {
    pub(super) fn new(
        signature: &'static Signature,
        params: ParamList,
        query_state: QueryState,
        access_ids: Vec<AccessId>,
        (faults, times): (Arc<FaultLog>, Arc<JobTimes>),
    ) -> Self {
        let leaves = leaves(signature.params);
        let accesses = || leaves.iter().map(|param| param.access);
        let loop_plan = signature.loop_plan();
        let style = Style {
            masks: loop_plan.may_scatter,
            short: query_state.writes_bits,
            counts_chunks: accesses().any(|access| match access {
                Access::State(state) => state.counts_chunks,
                access => matches!(access, Access::JobIndex),
            }),
        };
        Self {
            signature,
            query_state,
            filters: Filters::default(),
            access_ids,
            info: RunInfo::default(),
            payload: None,
            lease: None,
            storage: None,
            faults,
            bounds: BatchBounds::new(),
            phases: Vec::new(),
            pieces: Vec::new(),
            ranked: accesses().any(|it| {
                matches!(it, Access::JobIndex | Access::Resource(_, ResourceUse::Fill(_)))
            }),
            shows_batches: params.shows_batches(),
            style,
            cost: Cost::default(),
            times,
            scheduled: None,
            avx512_from: (loop_plan.isa == Isa::Avx512).then_some(loop_plan.avx512_from),
            foresight: loop_plan.may_look_ahead.then(Foresight::new),
            params,
        }
    }

    pub(super) fn visits_rows(&self) -> bool {
        self.signature.owner != Owner::OnceJob
    }

    #[inline]
    pub(super) fn refresh(&mut self, storage: &Storage) {
        self.params.refresh(storage);
        self.query_state.refresh(storage);
        // `JobIndex` counts the chunks of the tables that a filter rules out too.
        if self.filters.is_active() && !self.ranked {
            self.filters.list_tables(storage, &self.query_state);
        }
    }

    #[inline]
    pub(super) fn view<'w>(&'w self, storage: &'w Storage) -> View<'w> {
        self.query_state.view(storage, &self.filters, (self.info.version, self.info.since))
    }

    /// Runs the job and ends its parameters' run, or after a panic aborts that.
    ///
    /// # Safety
    ///
    /// - The run is bound to the world of `storage`, refreshed and begun, and the jobs that it
    ///   conflicts with have finished.
    /// - `entry` is of its job type, which passed the check, for parallel runs too if this is one.
    pub(super) unsafe fn run(&mut self, entry: Entry, storage: &Storage, workers: Workers<'_>) {
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("job", name = self.signature.name).entered();
        let started = self.scheduled.take().map(|scheduled| (scheduled, Instant::now()));
        self.params.swap_lasting();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            let (RunInfo { version, since, time, .. }, accesses) =
                (self.info, &raw const *self.params.borrow.accesses);
            // SAFETY: The job's accesses, which a run leaves alone, have been waited for, and the caller
            // has readied the rest. No item is left when the batches have returned.
            unsafe {
                let world = WorldCell::new(storage, workers, (version, since), &*accesses);
                let batches = self.run_batches(entry, world);
                self.report_faults();
                if self.params.has_runs {
                    // Outputs are on one thread, and need not leave ids for other batches.
                    for lease in self.lease.iter().filter(|_| self.params.has_outputs()) {
                        lease.end();
                        lease.begin(1);
                    }
                    self.params.end(batches, world, time, Some(0));
                }
            }
        }));
        self.lease.take().into_iter().for_each(|lease| lease.end());
        if let Err(payload) = outcome {
            self.report_faults();
            self.params.abort();
            self.params.swap_lasting();
            panic::resume_unwind(payload);
        }
        self.params.swap_lasting();
        started.into_iter().for_each(|(scheduled, started)| self.times.note(scheduled, started));
    }

    #[inline]
    fn report_faults(&mut self) {
        for batch in &mut self.params.batches {
            if let Err(error) = batch.faults.take() {
                self.faults.push(self.info.sequence, error.within(&self.info.origin));
            }
        }
    }

    /// Returns the number of batches.
    ///
    /// # Safety
    ///
    /// As for `run`.
    unsafe fn run_batches(&mut self, entry: Entry, world: WorldCell<'_>) -> usize {
        // A mistake in `ECS_ISA` shows in every build, though a debug build has nothing to choose.
        if cfg!(debug_assertions) {
            isa::available();
        }
        let (storage, workers) = (world.storage(), world.workers());
        let started = self.info.placement.is_timed.then(Instant::now);
        let splits = self.info.parallel && self.info.placement.splits;
        let RunInfo { version, since, time, parallel, .. } = self.info;
        self.query_state.debug_assert_ready(&world);
        let view = self.query_state.view(storage, &self.filters, (version, since));
        let splits_chunks = self.signature.loop_hints.splits;
        let wanted = match () {
            () if parallel && self.lease.is_some() => Lease::BATCHES,
            () if parallel && self.shows_batches => FIXED_BATCHES,
            () if splits && splits_chunks => MAX_BATCHES,
            () if splits => batches_for(workers.threads()),
            () => 1,
        };
        let order = view.order();
        match &order {
            // Rows of one chunk share their words of bits, and a lease is for batches that run at once.
            Some(order)
                if self.query_state.writes_bits || self.lease.is_some() && order.has_levels() =>
            {
                order.cut(1, &mut self.bounds, &mut self.phases)
            }
            Some(order) => order.cut(wanted, &mut self.bounds, &mut self.phases),
            None if splits_chunks => view.split(wanted, &mut self.pieces, &mut self.bounds),
            None => view.cut(wanted, self.ranked, &mut self.bounds),
        }
        let (order, pieces) = (order.as_deref(), &self.pieces[..]);
        let (bounds, count) = (&self.bounds, self.bounds.len() - 1);
        self.lease.iter().for_each(|lease| lease.begin(count));
        self.params.prepare_batches(count);
        for entry in self.params.entries().filter(|_| self.ranked) {
            if let (Slot::Resource(cell, first), Access::Resource(_, ResourceUse::Fill(refill))) =
                (entry.0, entry.1.access)
            {
                // SAFETY: The job has declared a write to the array, and no batch has started.
                *first.get_mut() =
                    refill(unsafe { world.write(cell) }.typed_mut(), bounds[count].rank);
            }
        }

        let (looks_ahead, trial) =
            self.foresight.as_mut().map_or((false, None), |it| it.begin_run(&view));
        let is_long = self.avx512_from.is_some_and(|rows| view.unfiltered_rows() >= rows);
        let (slots, style) = (SharedSlots(&raw mut *self.params.slots), self.style);
        let run_batch = |workers: Workers<'_>, index: usize, batch: &mut [BatchParams]| {
            #[cfg(feature = "tracing")]
            let _span = tracing::trace_span!("batch", name = self.signature.name).entered();
            let (entry, slots, BatchParams { values, faults }) = (&entry, &slots, &mut batch[0]);
            let (from, to) = (bounds[index], bounds[index + 1]);
            // SAFETY: The list is the job's own, ready and prepared. There are several batches only in
            // a parallel run, and no two share a chunk, or in an order or with `split` a row. What a join reads of the rows that
            // the job writes lies in an earlier phase, or earlier in the batch.
            unsafe {
                let args = Args::new(world.on(workers), time, slots.0, (Some(index), values), None);
                (entry.work)(
                    entry.job,
                    &mut Batch {
                        args,
                        view,
                        order,
                        pieces,
                        from,
                        to,
                        style,
                        looks_ahead,
                        is_long,
                        faults,
                    },
                );
            }
        };
        match &mut self.params.batches[..count] {
            batch @ [_] => run_batch(workers, 0, batch),
            batches if splits && order.is_none() => workers.run_on_slices(batches, 1, &run_batch),
            batches if splits => {
                for phase in &self.phases {
                    workers.run_on_slices(
                        &mut batches[phase.clone()],
                        1,
                        &|workers, index, batch| run_batch(workers, phase.start + index, batch),
                    );
                }
            }
            batches => {
                batches.chunks_mut(1).enumerate().for_each(|(i, it)| run_batch(workers, i, it))
            }
        }

        if let (Some(foresight), Some(trial)) = (&mut self.foresight, trial) {
            foresight.end_run(trial, &view);
        }
        if let Some(started) = started {
            let threads = if splits { count.min(workers.threads()) as u32 } else { 1 };
            self.cost.note(started.elapsed() * threads, view.unfiltered_rows());
        }
        count
    }

    /// As `run`, for the job in the payload, which is dropped afterwards.
    ///
    /// # Safety
    ///
    /// As for `run`.
    pub(super) unsafe fn run_payload(&mut self, storage: &Storage, workers: Workers<'_>) {
        let mut payload = self.payload.take().expect("a scheduled run has its job");
        // SAFETY: The payload is of the job's type, and the caller has readied the run.
        unsafe { self.run(payload.entry(), storage, workers) };
        payload.clear();
        self.payload = Some(payload);
    }
}

/// The slots of a job, as its batches share them.
struct SharedSlots(*mut [Slot]);

// SAFETY: A job that runs in parallel only reads its slots, and of those only query states, cells and states,
// which are `Sync`.
unsafe impl Sync for SharedSlots {}

/// A run as the pool holds it. The main thread takes it back once this is no longer shared.
pub(super) struct JobTask {
    pub(super) name: &'static str,
    pub(super) job_run: Mutex<Option<Box<JobRun>>>,
}

/// No job is running when a world gives memory back.
impl Release for JobTask {
    fn release(&self) {
        let job_run = self.job_run.lock().take();
        drop(job_run);
    }
}

impl Task for JobTask {
    fn name(&self) -> &'static str {
        self.name
    }

    fn run(&self, workers: Workers<'_>, cancelled: bool) {
        let mut job_run = self.job_run.lock();
        let job_run = job_run.as_mut().expect("a task is given its run");
        let storage = job_run.storage.take().expect("a task is given the storage");
        if cancelled {
            job_run.params.abort();
            job_run.payload = None;
        } else {
            // SAFETY: `Launcher::submit` readied the run, made it wait for the jobs that it
            // conflicts with, and recorded it.
            unsafe { job_run.run_payload(&storage, workers) };
        }
    }
}
