//! The part of a world that jobs share, and the waits that guard it.
//!
//! Running jobs read the structure of the storage and use the values that they declared. So the
//! main thread may always read the structure, waits for conflicting jobs before it uses values, and
//! waits for all of them before it changes the structure.

#[cfg(test)]
mod tests;

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::activity::{Activity, Sharing};
use super::cell::{OwnedStorage, SharedStorage, StateCell};
use super::spares::AllSpares;
use super::{Declared, GroupClocks, Lineage, NextIds, Spares, Time};
use crate::access::{AccessItem, Term, accesses_of_terms};
use crate::entity::Entity;
use crate::error::{Error, Faults};
use crate::pool::{AccessId, Dependencies, Pool, Shared, TaskId};
use crate::state::{StateKind, StateType};
use crate::storage::operations::{CarryOut, Operation};
use crate::storage::{Spread, Storage};
use crate::util::sort;

/// The faults of a frame, each with the sequence number of the work that it happened in.
#[derive(Default)]
pub(crate) struct FaultLog(Mutex<Vec<(u64, Error)>>);

impl FaultLog {
    #[cold]
    pub(crate) fn push(&self, sequence: u64, error: Error) {
        self.0.lock().push((sequence, error));
    }

    /// Takes the faults from sequence number `first` on.
    pub(crate) fn take(&self, first: u64) -> Result<(), Error> {
        let mut log = self.0.lock();
        if log.is_empty() {
            return Ok(());
        }
        sort::by_key(&mut log, |(sequence, _)| *sequence);
        let earlier = log.partition_point(|(sequence, _)| *sequence < first);
        let mut faults = Faults::default();
        log.drain(earlier..).for_each(|(_, error)| faults.push(error));
        faults.take()
    }
}

pub(crate) struct WorldCore {
    /// Tells worlds apart. It reaches no result.
    pub(crate) id: u64,
    pub(super) storage: OwnedStorage,
    pub(super) pool: Pool,
    /// Whether a task was submitted since all were last waited for.
    pub(super) busy: Cell<bool>,
    pub(super) ids_are_open: Cell<bool>,
    pub(crate) next_ids: Arc<NextIds>,
    pub(crate) dependencies: RefCell<Dependencies>,
    pub(super) blockers: RefCell<Vec<TaskId>>,
    /// What writes are stamped with. It starts at 1, so everything is newer than 0.
    pub(super) version: Cell<u64>,
    pub(crate) lineage: Lineage,
    pub(crate) time: Time,
    pub(super) sequence: Cell<u64>,
    pub(super) lanes: Cell<u64>,
    pub(crate) faults: Arc<FaultLog>,
    /// Resources, arrays, playback points and event streams. An entry stays for good.
    pub(super) states: RefCell<FxHashMap<(TypeId, StateKind), Arc<StateCell>>>,
    pub(super) spares: RefCell<AllSpares>,
    pub(crate) activity: Activity,
    /// Alive for as long as the schedule that moves the clock is.
    pub(crate) driver: Weak<()>,
    /// The [`overstep`](Time::overstep) of each fixed-step group that has run.
    pub(crate) oversteps: Vec<(TypeId, f32)>,
    pub(crate) clocks: GroupClocks,
    pub(crate) declared: Option<Declared>,
    /// The names of the systems that update it and whose state counts.
    pub(crate) kept_systems: Vec<&'static str>,
}

impl WorldCore {
    pub(super) fn new(threads: usize) -> Self {
        static WORLDS: AtomicU64 = AtomicU64::new(0);
        Self {
            id: WORLDS.fetch_add(1, Relaxed),
            storage: OwnedStorage::new(),
            pool: Pool::new(threads),
            busy: Cell::new(false),
            ids_are_open: Cell::new(false),
            next_ids: Arc::default(),
            dependencies: RefCell::default(),
            blockers: RefCell::default(),
            version: Cell::new(1),
            lineage: Lineage::new(),
            time: Time::default(),
            sequence: Cell::new(0),
            lanes: Cell::new(0),
            faults: Arc::default(),
            states: RefCell::default(),
            spares: RefCell::default(),
            activity: Activity::default(),
            driver: Weak::new(),
            oversteps: Vec::new(),
            clocks: GroupClocks::default(),
            declared: None,
            kept_systems: Vec::new(),
        }
    }

    #[inline(always)]
    pub(crate) fn pool(&self) -> &Arc<Shared> {
        self.pool.shared()
    }

    /// Returns how many it had.
    #[track_caller]
    pub(crate) fn set_threads(&mut self, threads: usize) -> usize {
        self.wait_all();
        let former = self.pool().threads();
        self.pool.resize(threads);
        former
    }

    #[inline(always)]
    pub(crate) fn version(&self) -> u64 {
        self.version.get()
    }

    #[inline(always)]
    pub(crate) fn raise_version(&self) {
        self.version.set(self.version.get() + 1);
    }

    pub(crate) fn set_version(&mut self, version: u64) {
        self.version.set(version);
    }

    #[inline(always)]
    pub(crate) fn is_busy(&self) -> bool {
        self.busy.get()
    }

    pub(crate) fn share_storage(&self) -> SharedStorage {
        self.storage.share()
    }

    #[inline(always)]
    pub(crate) fn storage(&self) -> &Storage {
        self.storage.get()
    }

    /// Makes a structural change, once every job has finished.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn apply<O: Operation>(&mut self, operation: O) -> O::Output {
        let version = self.version();
        self.storage_mut().apply(operation, version)
    }

    /// Makes the changes that the storage has planned, if there are any.
    #[inline(always)]
    pub(crate) fn carry_out_plan(&mut self) {
        if self.storage().has_plan() {
            self.spread(|storage, spread, version| storage.apply(CarryOut(spread), version));
        }
    }

    /// For a structural change that can use other threads: gives it the storage, the version, and a way to reach
    /// them where that pays.
    #[inline(never)]
    pub(crate) fn spread<R>(
        &mut self,
        change: impl FnOnce(&mut Storage, Option<Spread<'_>>, u64) -> R,
    ) -> R {
        self.storage_mut();
        let workers = self.pool.shared().workers();
        let spread = |count: usize, body: &(dyn Fn(usize) + Sync)| {
            workers.run_each(count, &|_, index| body(index))
        };
        let pays = workers.threads() > 1 && self.activity.sharing != Sharing::Costs;
        change(self.storage.get_mut(), pays.then_some(&spread), self.version.get())
    }

    /// The storage, once every job has finished.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(crate) fn storage_mut(&mut self) -> &mut Storage {
        if self.storage.is_in_use() {
            self.settle();
        }
        self.storage.get_mut()
    }

    /// Waits for every job, and gives the slots the ids that commands have taken.
    #[cold]
    #[track_caller]
    pub(crate) fn settle(&mut self) {
        self.wait_all();
        let ids_were_open = self.ids_are_open.replace(false);
        if ids_were_open {
            self.next_ids.close();
        }
        self.storage.reclaim();
        if ids_were_open {
            self.next_ids.settle(self.storage.get_mut());
        }
    }

    /// Whether a command has taken the id, and it has no row yet.
    pub(crate) fn is_reserved(&self, entity: Entity) -> bool {
        let slots = self.storage().slots();
        slots.is_reserved(entity)
            || self.ids_are_open.get() && self.next_ids.has_taken(slots, entity)
    }

    /// Lets commands take ids, until the next structural change.
    #[inline]
    pub(crate) fn open_ids(&self) {
        if !self.ids_are_open.replace(true) {
            self.next_ids.open(self.storage.share());
        }
    }

    /// Whether the frame's clock is one player's own.
    pub(crate) fn has_local_frames(&self) -> bool {
        self.declared.as_ref().is_some_and(|declared| declared.is_driven)
    }

    pub(crate) fn overstep(&self, group: TypeId) -> f32 {
        self.oversteps.iter().find(|(id, _)| *id == group).map_or(0.0, |&(_, value)| value)
    }

    pub(crate) fn set_overstep(&mut self, group: TypeId, value: f32) {
        match self.oversteps.iter_mut().find(|(id, _)| *id == group) {
            Some((_, old)) => *old = value,
            None => self.oversteps.push((group, value)),
        }
    }

    /// A place to keep emptied values, which `World::shrink_to_fit` can reach.
    pub(crate) fn spares<T: Send + 'static>(&self) -> Spares<T> {
        self.spares.borrow_mut().add()
    }

    pub(crate) fn release_on_shrink(&self, holder: Weak<dyn super::Release>) {
        self.spares.borrow_mut().watch(holder);
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn wait_all(&self) {
        if self.busy.get()
            && let Some(failure) = self.drain()
        {
            failure.resume();
        }
    }

    /// Waits for every job, and returns a panic instead of resuming it.
    #[cold]
    pub(crate) fn drain(&self) -> Option<crate::pool::Failure> {
        let failure = self.pool().wait_all();
        self.busy.set(false);
        self.dependencies.borrow_mut().clear();
        failure
    }

    /// Waits for the jobs that conflict with `access_ids`.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn wait_for(&self, access_ids: &[AccessId]) {
        if self.busy.get() {
            self.wait_for_blockers(access_ids);
        }
    }

    #[track_caller]
    fn wait_for_blockers(&self, access_ids: &[AccessId]) {
        let mut blockers = self.blockers.take();
        blockers.clear();
        self.dependencies.borrow().blockers(access_ids, &mut blockers);
        if !blockers.is_empty() {
            self.pool().wait(&blockers);
            self.dependencies.borrow_mut().pass(access_ids);
        }
        self.blockers.replace(blockers);
    }

    /// Waits for the jobs that conflict with one access.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn wait_for_access(&self, access: AccessItem) {
        if self.busy.get() {
            self.wait_for_accesses(&[access]);
        }
    }

    /// Waits for the jobs that conflict with a query of one term.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn wait_for_term(&self, term: Term) {
        if self.busy.get() {
            self.wait_for_accesses(&accesses_of_terms(&[term]));
        }
    }

    #[track_caller]
    pub(crate) fn wait_for_accesses(&self, accesses: &[AccessItem]) {
        if !self.busy.get() {
            return;
        }
        let access_ids: SmallVec<[AccessId; 4]> = accesses
            .iter()
            .map(|access| self.dependencies.borrow_mut().access_id(access))
            .collect();
        self.wait_for_blockers(&access_ids);
    }

    pub(crate) fn access_ids(&self, accesses: &[AccessItem]) -> Vec<AccessId> {
        accesses.iter().map(|access| self.dependencies.borrow_mut().access_id(access)).collect()
    }

    /// Makes later work wait for `task`.
    pub(crate) fn record(&self, access_ids: &[AccessId], task: TaskId) {
        self.busy.set(true);
        self.storage.note_use();
        self.dependencies.borrow_mut().record(access_ids, task, self.pool());
    }

    /// The entry of the list of states for `ty`, which is made if there is none.
    pub(crate) fn state_cell(&self, ty: &'static StateType) -> Arc<StateCell> {
        let mut states = self.states.borrow_mut();
        Arc::clone(
            states.entry((ty.label.id, ty.kind)).or_insert_with(|| Arc::new(StateCell::new(ty))),
        )
    }

    /// Numbers system runs and jobs in the order the main thread starts them.
    #[inline(always)]
    pub(crate) fn next_sequence(&self) -> u64 {
        self.sequence.replace(self.sequence.get() + 1)
    }

    /// The first of `count` lanes for placeholders. Worlds use the lower half of all lanes.
    pub(crate) fn take_lanes(&self, count: usize) -> u64 {
        let fits = self.lanes.get() + count as u64 <= Entity::LANES / 2;
        let first = if fits { self.lanes.get() } else { 0 };
        self.lanes.set(first + count as u64);
        first
    }
}

impl Drop for WorldCore {
    fn drop(&mut self) {
        self.next_ids.close();
        // The panic hook has already printed a failure, and there is nobody left to hand it to.
        // A job that drops its own world cannot wait. The other jobs keep the storage alive.
        if !self.pool().is_running_here() {
            self.drain();
        }
    }
}
