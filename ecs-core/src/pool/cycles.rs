//! Finds the waits that could never end, because the awaited pool is waiting for this thread.
//!
//! A `World` is `Send`, so a job can get hold of its own, or the jobs of two worlds of each other's.
//! A thread that works for one pool and waits in another lists that pair first, and then looks for a
//! way back. Of the threads that close a cycle, the last one therefore sees it. Other threads never
//! touch the list.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

use smallvec::{SmallVec, smallvec};

use super::Shared;
use crate::util::sync::thread_local;

/// The address of a pool.
type PoolId = usize;
const NO_POOL: PoolId = 0;

thread_local! {
    /// The pool whose work this thread is doing.
    static RUNNING_FOR: Cell<PoolId> = const { Cell::new(NO_POOL) };
}

/// In each pair, work of the first pool is waiting for the second.
fn waits() -> MutexGuard<'static, Vec<(PoolId, PoolId)>> {
    static WAITS: Mutex<Vec<(PoolId, PoolId)>> = Mutex::new(Vec::new());
    WAITS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a pair in the list.
pub(super) struct Waiting((PoolId, PoolId));

impl Waiting {
    #[cold]
    fn new(pair: (PoolId, PoolId)) -> Self {
        waits().push(pair);
        Self(pair)
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        let mut waits = waits();
        if let Some(position) = waits.iter().position(|&pair| pair == self.0) {
            waits.swap_remove(position);
        }
    }
}

#[cold]
fn leads_to(start: PoolId, goal: PoolId) -> bool {
    let waits = waits();
    let mut reached: SmallVec<[PoolId; 8]> = smallvec![start];
    while let Some(&(_, next)) =
        waits.iter().find(|(from, to)| reached.contains(from) && !reached.contains(to))
    {
        reached.push(next);
    }
    reached.contains(&goal)
}

impl Shared {
    fn id(&self) -> PoolId {
        std::ptr::from_ref(self).addr()
    }

    /// Counts what this thread does in `work`, which must not unwind, as the pool's.
    pub(super) fn as_own_work<R>(&self, work: impl FnOnce() -> R) -> R {
        let outer = RUNNING_FOR.replace(self.id());
        let result = work();
        RUNNING_FOR.set(outer);
        result
    }

    /// To be held while this thread waits for the pool's threads, or does its work for it.
    pub(super) fn note_wait(&self) -> Option<Waiting> {
        let from = RUNNING_FOR.get();
        (from != NO_POOL && from != self.id()).then(|| Waiting::new((from, self.id())))
    }

    /// Whether this thread is in the middle of the pool's work, or of work that that waits for.
    pub(crate) fn is_running_here(&self) -> bool {
        let here = RUNNING_FOR.get();
        here != NO_POOL && leads_to(self.id(), here)
    }
}
