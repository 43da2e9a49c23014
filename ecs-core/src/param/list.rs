//! The parameters of one function, bound to a world, and the steps of a run.
//!
//! 1. `begin`, on the main thread, fixes the events that the run reads and the ids that it takes.
//! 2. Each batch fetches its items: from the slots, which all share, and from its own `BatchParams`.
//! 3. `end` hands the batches to each state, or after a panic `abort` drops them.
//! 4. `post`, on the main thread, queues the run's commands and events. For a job that goes to another
//!    thread it comes before step 2, so that their order never depends on timing.

use std::any::{Any, TypeId};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::AtomicPtr;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::run::{RunSetup, Sender};
use crate::access::{Access, AccessItem, Parameter, ResourceUse};
use crate::error::{Error, ErrorKind, Faults};
use crate::events::{Keep, Reader};
use crate::pool::{AccessId, TaskId};
use crate::query::{LastSeen, NO_FILTERS, QueryState};
use crate::state::{AnyState, ErasedValue};
use crate::storage::Storage;
use crate::storage::feed::{Inbox, Subscriber};
use crate::util::origin::Origin;
use crate::util::payload::dispose;
use crate::world::{Spares, StateCell, WorldCore};

/// What all batches share of one parameter.
pub(crate) enum Slot {
    Query(Box<QueryState>),
    /// With the first element of an array that is being filled.
    Resource(Arc<StateCell>, AtomicPtr<()>),
    Local(Box<ErasedValue>),
    State(Box<dyn AnyParamState>),
    OneOf(Box<[Borrow]>),
    Job(Box<dyn AnyJob>),
    /// In a job between its runs, for what is in `ParamList::lasting`.
    Away,
}

/// A `ParamState` with its type erased. `slot` is its own.
pub(crate) trait AnyParamState: AnyState {
    fn fork_any(&self) -> Option<Box<dyn AnyParamState>>;
    fn begin_any(&mut self, run: &RunSetup<'_>);
    fn post_any(&mut self, sender: &mut Sender<'_, '_>);
    fn abort_any(&mut self, batches: &mut [BatchParams], slot: usize);
}

/// A bound job, as far as this layer knows it.
pub(crate) trait AnyJob: Any + Send {
    /// All that it keeps from frame to frame.
    fn lasting(&mut self) -> (&mut ParamList, &mut LastSeen);
}

pub(crate) type AnyBatch = Box<dyn Any + Send>;

/// What one batch has to itself: a value for each slot, and the errors that its calls returned.
pub(crate) struct BatchParams {
    pub(crate) values: Vec<AnyBatch>,
    pub(crate) faults: Faults,
}

/// Parameters that are borrowed together: those of a function, one alternative of a `OneOf`, or the
/// outputs.
#[derive(Clone, Default)]
pub(crate) struct Borrow {
    pub(super) slots: std::ops::Range<usize>,
    pub(crate) accesses: Vec<AccessItem>,
    pub(crate) access_ids: Vec<AccessId>,
    /// The element types of the arrays that they read.
    pub(super) arrays: Vec<TypeId>,
    /// Whether they record commands that take ids from the world one by one.
    pub(super) takes_ids: bool,
}

impl Borrow {
    /// Tells the world that the parameters are about to be used.
    #[inline]
    pub(super) fn note(&self, core: &WorldCore) {
        if self.takes_ids {
            core.open_ids();
        }
        self.arrays.iter().for_each(|&element| core.activity.note_array_read(element));
    }
}

/// What all forks of a list have in common.
pub(super) struct Layout {
    pub(super) owner: Origin,
    /// The parameter of each slot.
    pub(super) params: Vec<Parameter>,
    pub(super) new_batch: Vec<fn() -> AnyBatch>,
    /// The slots of the states that take part in runs, in the order that they end.
    pub(super) states: Vec<usize>,
    pub(super) readers: Vec<Reader>,
    pub(super) subscribers: Vec<Subscriber>,
    /// The slots that cannot be forked, between the runs of a job.
    pub(super) lasting: Mutex<Vec<(usize, Slot)>>,
    /// The batch values that hold much memory, between runs: each with its slot.
    pub(super) parked: Spares<(usize, AnyBatch)>,
}

/// What each call needs comes first.
#[repr(C, align(64))]
pub(crate) struct ParamList {
    pub(crate) slots: Vec<Slot>,
    /// There is always one.
    pub(crate) batches: Vec<BatchParams>,
    /// Whether it has a `Single`, or a resource that must be there.
    pub(super) has_conditions: bool,
    /// Whether a run needs the four steps.
    pub(crate) has_runs: bool,
    /// Whether the runs of a job take turns with what is in `lasting`.
    pub(crate) has_lasting: bool,
    pub(super) has_parked: bool,
    pub(super) layout: Arc<Layout>,
    pub(crate) borrow: Borrow,
    pub(super) outputs: Option<Borrow>,
}

/// Whether each `Single` has its one match.
pub(crate) enum Readiness {
    Ready,
    /// The parameter of this name has none.
    Missing(&'static str),
}

#[cold]
pub(crate) fn misbound() -> ! {
    unreachable!("a parameter was bound for another access than its own")
}

impl ParamList {
    /// Each slot with its parameter.
    pub(crate) fn entries(&mut self) -> impl Iterator<Item = (&mut Slot, &Parameter)> {
        self.slots.iter_mut().zip(&self.layout.params)
    }

    /// The jobs that its parameters schedule.
    pub(crate) fn jobs<J: AnyJob>(&mut self) -> impl Iterator<Item = &mut J> {
        self.slots.iter_mut().filter_map(|slot| match slot {
            Slot::Job(job) => (&mut **job as &mut dyn Any).downcast_mut(),
            _ => None,
        })
    }

    #[inline]
    pub(crate) fn refresh(&mut self, storage: &Storage) {
        for slot in &mut self.slots {
            if let Slot::Query(query_state) = slot {
                query_state.refresh(storage);
            }
        }
    }

    /// Whether any query or `Single` matches an archetype that has entities.
    pub(crate) fn has_rows(&mut self, storage: &Storage) -> bool {
        self.refresh(storage);
        self.entries().any(|(slot, param)| {
            matches!(slot, Slot::Query(query_state) if query_state.has_rows())
                && !matches!(param.access, Access::QueryMask(_))
        })
    }

    /// Lists the table of each `Single`. False unless each is all that its `Single` matches, with
    /// no test. `readiness` must have been asked.
    pub(crate) fn list_single_tables(&mut self, tables: &mut SmallVec<[u32; 4]>) -> bool {
        !self.has_conditions
            || self.entries().all(|entry| {
                let (Slot::Query(query_state), Access::Single(_) | Access::OptionalSingle(_)) =
                    (entry.0, entry.1.access)
                else {
                    return true;
                };
                query_state.sole_table().map(|table| tables.push(table)).is_some()
            })
    }

    /// Counts the matches of each `Single`, and looks for each resource that is not optional.
    #[inline]
    #[track_caller]
    pub(crate) fn readiness(&mut self, core: &WorldCore, since: u64) -> Result<Readiness, Error> {
        if self.has_conditions { self.check_conditions(core, since) } else { Ok(Readiness::Ready) }
    }

    #[track_caller]
    fn check_conditions(&mut self, core: &WorldCore, since: u64) -> Result<Readiness, Error> {
        let (mut readiness, mut absent) = (Readiness::Ready, None);
        for (slot, param) in self.slots.iter_mut().zip(&self.layout.params) {
            match (slot, param.access) {
                (Slot::Query(query_state), Access::Single(_) | Access::OptionalSingle(_)) => {
                    match count(query_state, core, since) {
                        0 if matches!(param.access, Access::Single(_)) => {
                            readiness = Readiness::Missing(param.name)
                        }
                        0 | 1 => {}
                        count => {
                            let message = format!(
                                "`{}` is a `Single`, but {count} entities match it",
                                param.name
                            );
                            return Err(Error::new(ErrorKind::NotSingle, message));
                        }
                    }
                }
                (
                    Slot::Resource(cell, _),
                    Access::Resource(
                        ty,
                        ResourceUse::Read { required: true }
                        | ResourceUse::Write { required: true },
                    ),
                ) if !cell.is_present() => absent = absent.or(Some((ty, param.name))),
                _ => {}
            }
        }
        match (absent, readiness) {
            (Some((ty, name)), Readiness::Ready) => Err(ty.missing(Some(name))),
            (_, readiness) => Ok(readiness),
        }
    }

    /// Adds the jobs whose events are unread to `tasks`. `system_run` is as in a `RunSetup`.
    #[inline]
    pub(crate) fn event_blockers(&self, system_run: Option<u64>, tasks: &mut Vec<TaskId>) {
        self.layout.readers.iter().for_each(|reader| reader.blockers(system_run, tasks));
    }

    /// Moves past its unread events and those of its jobs, as they are not running.
    pub(crate) fn pass_over_events(&mut self, keep: Keep) {
        self.layout.readers.iter().for_each(|reader| reader.pass_over(keep));
        for slot in &mut self.slots {
            if let Slot::Job(job) = slot {
                job.lasting().0.pass_over_events(keep);
            }
        }
    }

    /// For a function that may never run again: its readers of reactions start anew.
    pub(crate) fn drop_reactions(&mut self) {
        self.layout
            .subscribers
            .iter()
            .for_each(|subscriber| subscriber.swap(&mut Inbox::default()));
        for slot in &mut self.slots {
            if let Slot::Job(job) = slot {
                job.lasting().0.drop_reactions();
            }
        }
    }

    /// Brings in the slots that the runs of a job take turns with, or puts them back.
    #[inline]
    pub(crate) fn swap_lasting(&mut self) {
        if self.has_lasting {
            std::hint::cold_path();
            let mut lasting = self.layout.lasting.lock();
            lasting
                .iter_mut()
                .for_each(|(index, slot)| std::mem::swap(slot, &mut self.slots[*index]));
        }
    }

    /// Readies at least `count` batches.
    #[inline]
    pub(crate) fn prepare_batches(&mut self, count: usize) {
        if self.has_parked || self.batches.len() < count {
            self.make_batches(count);
        }
    }

    #[inline(never)]
    fn make_batches(&mut self, count: usize) {
        let layout = &*self.layout;
        if self.has_parked {
            // The values of a fork may come back to another, and `shrink_to_fit` may have taken them.
            for &slot in &layout.states {
                for batch in self.batches.iter_mut().filter(|it| it.values[slot].is::<Parked>()) {
                    let parked = layout.parked.take(|(of, _)| *of == slot);
                    batch.values[slot] = parked.map_or_else(layout.new_batch[slot], |it| it.1);
                }
            }
            // Only now, since a `Default` may panic.
            self.has_parked = false;
        }
        while self.batches.len() < count {
            let values = layout.new_batch.iter().map(|new| new()).collect();
            self.batches.push(BatchParams { values, faults: Faults::default() });
        }
    }

    /// Puts the batch values of a slot where `World::shrink_to_fit` can reach them.
    #[cold]
    pub(super) fn park(&mut self, slot: usize) {
        self.has_parked = true;
        for batch in self.batches.iter_mut().rev() {
            let value = std::mem::replace(&mut batch.values[slot], Box::new(Parked));
            self.layout.parked.push((slot, value));
        }
    }

    #[inline]
    fn each_state(&mut self, mut visit: impl FnMut(&mut dyn AnyParamState)) {
        for &index in &self.layout.states {
            if let Slot::State(state) = &mut self.slots[index] {
                visit(&mut **state);
            }
        }
    }

    pub(crate) fn begin(&mut self, run: &RunSetup<'_>) {
        self.each_state(|state| state.begin_any(run));
        for slot in self.slots.iter_mut().filter(|_| !self.layout.subscribers.is_empty()) {
            if let Slot::Query(query_state) = slot {
                query_state.take_turn(run.core);
            }
        }
        self.borrow.note(run.core);
    }

    pub(crate) fn post(&mut self, mut sender: Sender<'_, '_>) {
        self.each_state(|state| state.post_any(&mut sender));
    }

    /// Ends a run that panicked or was cancelled. It never unwinds, as the run's own panic is the one to
    /// report. The batches have to be prepared anew.
    #[cold]
    pub(crate) fn abort(&mut self) {
        self.batches.iter_mut().for_each(|batch| batch.faults = Faults::default());
        let quietly = |work: &mut dyn FnMut()| {
            panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(dispose)
        };
        for &index in &self.layout.states {
            if let Slot::State(state) = &mut self.slots[index] {
                // Parked values have been emptied, and so have those beside them.
                let is_parked = self.batches.iter().any(|batch| batch.values[index].is::<Parked>());
                let used = if is_parked { 0 } else { self.batches.len() };
                quietly(&mut || state.abort_any(&mut self.batches[..used], index));
                self.has_parked = true;
                for batch in &mut self.batches {
                    quietly(&mut || {
                        drop(std::mem::replace(&mut batch.values[index], Box::new(Parked)))
                    });
                }
            }
        }
    }
}

/// Stands in for a batch value that is parked, or was dropped after a panic.
struct Parked;

/// It waits if that takes bits or versions.
#[track_caller]
fn count(query_state: &mut QueryState, core: &WorldCore, since: u64) -> usize {
    query_state.refresh(core.storage());
    if query_state.tests_rows() {
        core.wait_for_accesses(query_state.accesses());
    }
    query_state.view(core.storage(), &NO_FILTERS, (core.version(), since)).count()
}
