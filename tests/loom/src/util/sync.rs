//! Loom's threads, locks and atomics, with the interface that the pool expects.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};

pub(crate) use loom::sync::atomic::{AtomicU64, AtomicUsize};
pub(crate) use loom::thread::{Builder, JoinHandle};

/// One look is enough to reach both ways out of the spin.
pub(crate) const SPIN_ROUNDS: usize = 1;
pub(crate) const SPINS_PER_ROUND: usize = 1;

/// Loom's own hints make another thread run, which would hide the schedules in which none does.
pub(crate) use std::hint::{spin_loop, spin_loop as yield_now};

#[derive(Default)]
pub(crate) struct Mutex<T>(loom::sync::Mutex<T>);

impl<T> Mutex<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(loom::sync::Mutex::new(value))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        MutexGuard { mutex: self, held: Some(self.0.lock().unwrap()) }
    }

    pub(crate) fn into_inner(self) -> T {
        self.0.into_inner().unwrap()
    }
}

pub(crate) struct MutexGuard<'a, T> {
    mutex: &'a Mutex<T>,
    held: Option<loom::sync::MutexGuard<'a, T>>,
}

impl<T> MutexGuard<'_, T> {
    /// After a panic the lock stays free, since loom cannot switch threads while one unwinds.
    pub(crate) fn unlocked<R>(guard: &mut Self, action: impl FnOnce() -> R) -> R {
        guard.held = None;
        let result = action();
        *guard = guard.mutex.lock();
        result
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.held.as_ref().unwrap()
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.held.as_mut().unwrap()
    }
}

#[derive(Default)]
pub(crate) struct Condvar(loom::sync::Condvar);

impl Condvar {
    pub(crate) fn wait<T>(&self, guard: &mut MutexGuard<'_, T>) {
        guard.held = Some(self.0.wait(guard.held.take().unwrap()).unwrap());
    }

    pub(crate) fn notify_one(&self) {
        self.0.notify_one();
    }

    pub(crate) fn notify_all(&self) {
        self.0.notify_all();
    }
}

/// A `Cell` for each of loom's threads, which all share one real thread.
pub(crate) struct LocalCell<T: 'static>(pub(crate) &'static loom::thread::LocalKey<Cell<T>>);

impl<T: Copy> LocalCell<T> {
    pub(crate) fn get(&self) -> T {
        self.0.with(Cell::get)
    }

    pub(crate) fn set(&self, value: T) {
        self.replace(value);
    }

    pub(crate) fn replace(&self, value: T) -> T {
        self.0.with(|cell| cell.replace(value))
    }
}

macro_rules! local_cell {
    ($(#[$doc:meta])* static $name:ident: Cell<$type:ty> = const { $first:expr };) => {
        static $name: crate::util::sync::LocalCell<$type> = {
    loom::thread_local!(static KEY: Cell<$type> = $first);
            crate::util::sync::LocalCell(&KEY)
        };
    };
}
pub(crate) use local_cell as thread_local;
