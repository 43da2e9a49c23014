//! The ways from a world that jobs share to the values in it.
//!
//! While jobs run, the structure of the storage stands still, and each value is used only by those
//! who have declared it and waited for it. [`WorldCell`] is the proof of that for parameters. The
//! module `direct` declares and waits in the same way for one value at a time, and so is safe to use.

use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use crate::access::AccessItem;
use crate::component::CloneFn;
use crate::pool::Workers;
use crate::state::{AnyState, StateType};
use crate::storage::Storage;

struct StorageCell(UnsafeCell<Storage>);

// SAFETY: `Storage` is `Sync`, and `OwnedStorage::get_mut` gives a `&mut` only when it is not shared.
unsafe impl Sync for StorageCell {}

/// The storage, as its world holds it.
pub(super) struct OwnedStorage {
    cell: Arc<StorageCell>,
    /// False only while no `SharedStorage` exists.
    in_use: Cell<bool>,
}

/// The storage, as a task or a recorder of commands holds it. Its structure cannot change meanwhile.
pub(crate) struct SharedStorage(Arc<StorageCell>);

impl OwnedStorage {
    pub(super) fn new() -> Self {
        Self {
            cell: Arc::new(StorageCell(UnsafeCell::new(Storage::new()))),
            in_use: Cell::new(false),
        }
    }

    #[inline(always)]
    pub(super) fn get(&self) -> &Storage {
        // SAFETY: `get_mut` is the only way to a `&mut`, and borrows `self` exclusively.
        unsafe { &*self.cell.0.get() }
    }

    /// Whether jobs or commands have had a part in it since `reclaim`.
    #[inline(always)]
    pub(super) fn is_in_use(&self) -> bool {
        self.in_use.get()
    }

    pub(super) fn note_use(&self) {
        self.in_use.set(true);
    }

    pub(super) fn share(&self) -> SharedStorage {
        self.note_use();
        SharedStorage(Arc::clone(&self.cell))
    }

    pub(super) fn reclaim(&mut self) {
        assert!(Arc::get_mut(&mut self.cell).is_some(), "a job still holds the storage");
        self.in_use.set(false);
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self) -> &mut Storage {
        if self.is_in_use() {
            self.reclaim();
        }
        // SAFETY: `reclaim` saw no `SharedStorage`, and `share` has not been called since.
        unsafe { &mut *self.cell.0.get() }
    }
}

impl Deref for SharedStorage {
    type Target = Storage;

    #[inline]
    fn deref(&self) -> &Storage {
        // SAFETY: `OwnedStorage::get_mut` gives no `&mut` while this exists.
        unsafe { &*self.0.0.get() }
    }
}

/// One entry of a world's list of states.
pub(crate) struct StateCell {
    pub(crate) ty: &'static StateType,
    pub(super) state: UnsafeCell<Box<dyn AnyState>>,
    /// The version at which it was last written. Those who may use the state may use this.
    pub(crate) changed: AtomicU64,
    /// Only the main thread uses it, and so need not wait for a job to know.
    pub(super) present: AtomicBool,
    /// For an array, what the parameters that name it have found out.
    pub(crate) clone_fn: OnceLock<CloneFn>,
}

// SAFETY: The state is `Send`. Threads share it only through `WorldCell::read`, as a resource or an
// array of a type that is `Sync`.
unsafe impl Sync for StateCell {}

impl StateCell {
    pub(super) fn new(ty: &'static StateType) -> Self {
        let state = (ty.blank)();
        let present = AtomicBool::new((ty.is_present)(&*state));
        let (changed, clone_fn) = (AtomicU64::new(0), OnceLock::new());
        Self { ty, state: UnsafeCell::new(state), changed, present, clone_fn }
    }

    #[inline]
    pub(crate) fn is_present(&self) -> bool {
        self.present.load(Relaxed)
    }
}

/// A world, for those whose access to it has been checked and waited for.
///
/// It holds pointers, since a `&mut World` parameter beside it may change or drop what they lead to.
#[derive(Clone, Copy)]
pub(crate) struct WorldCell<'w> {
    storage: NonNull<Storage>,
    workers: MaybeUninit<Workers<'w>>,
    /// What writes are stamped with.
    pub(crate) version: u64,
    /// What change tests compare with.
    pub(crate) since: u64,
    #[cfg(debug_assertions)]
    accesses: NonNull<[AccessItem]>,
}

// SAFETY: It stands for shared references to `Storage`, the pool and accesses, which are all `Sync`.
unsafe impl Send for WorldCell<'_> {}
// SAFETY: As for `Send`.
unsafe impl Sync for WorldCell<'_> {}

impl<'w> WorldCell<'w> {
    /// # Safety
    ///
    /// - The jobs that conflict with `accesses` have finished, and none starts while the cell is in use.
    /// - It is not used again once a `&mut World` has been made.
    #[inline(always)]
    pub(crate) unsafe fn new(
        storage: &'w Storage,
        workers: Workers<'w>,
        (version, since): (u64, u64),
        _accesses: &'w [AccessItem],
    ) -> Self {
        Self {
            storage: storage.into(),
            workers: MaybeUninit::new(workers),
            version,
            since,
            #[cfg(debug_assertions)]
            accesses: _accesses.into(),
        }
    }

    /// # Safety
    ///
    /// Neither the result nor anything that it gives is used after `'w`.
    #[inline(always)]
    pub(crate) unsafe fn detach(self) -> WorldCell<'static> {
        // SAFETY: The two differ only in a lifetime, which the caller keeps to.
        unsafe { std::mem::transmute(self) }
    }

    #[inline(always)]
    pub(crate) fn storage(&self) -> &'w Storage {
        // SAFETY: `new` borrowed it for `'w`, and its caller rules out a `&mut World` since.
        unsafe { self.storage.as_ref() }
    }

    #[inline(always)]
    pub(crate) fn workers(&self) -> Workers<'w> {
        // SAFETY: `new` wrote it, and the pool lives for the same reason that the storage does.
        unsafe { self.workers.assume_init() }
    }

    /// The same cell for another thread of the pool.
    #[inline(always)]
    pub(crate) fn on(self, workers: Workers<'w>) -> Self {
        Self { workers: MaybeUninit::new(workers), ..self }
    }

    /// In a debug build, panics unless all of `wanted` was declared.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub(crate) fn debug_assert_accesses(&self, _wanted: &[AccessItem]) {
        #[cfg(debug_assertions)]
        for wanted in _wanted {
            // SAFETY: `new` borrowed them for `'w`.
            let accesses = unsafe { self.accesses.as_ref() };
            assert!(
                accesses.iter().any(|access| access.covers(wanted)),
                "`{wanted}` was not waited for"
            );
        }
    }

    /// # Safety
    ///
    /// The state is of this world, the cell's accesses read it, and no other parameter writes it.
    #[inline(always)]
    pub(crate) unsafe fn read<'a>(&self, cell: &'a StateCell) -> &'a dyn AnyState {
        self.debug_assert_accesses(&[AccessItem::of_state(cell.ty, false)]);
        // SAFETY: Jobs that write it have been waited for, and the caller rules out the rest.
        unsafe { &**cell.state.get() }
    }

    /// # Safety
    ///
    /// The state is of this world, the cell's accesses write it, and nothing else borrows it.
    #[inline(always)]
    #[allow(clippy::mut_from_ref, reason = "the declared access makes it exclusive")]
    pub(crate) unsafe fn write<'a>(&self, cell: &'a StateCell) -> &'a mut dyn AnyState {
        self.debug_assert_accesses(&[AccessItem::of_state(cell.ty, true)]);
        // SAFETY: Jobs that use it have been waited for, and the caller rules out the rest.
        unsafe { &mut **cell.state.get() }
    }
}
