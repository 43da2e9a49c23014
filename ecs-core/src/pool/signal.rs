//! Lets idle threads spin briefly and then sleep.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crossbeam_utils::CachePadded;

use crate::util::sync::{self, AtomicU64, Condvar, MutexGuard, SPIN_ROUNDS, SPINS_PER_ROUND};

/// How many threads of the process are at work in the background.
static IN_BACKGROUND: AtomicUsize = AtomicUsize::new(0);

/// Calls `work`, which must not panic, and has no waiting thread yield meanwhile. That would hand its core to the caller
/// for a whole time slice, whatever their priorities.
pub(crate) fn in_background(work: impl FnOnce()) {
    IN_BACKGROUND.fetch_add(1, Relaxed);
    work();
    IN_BACKGROUND.fetch_sub(1, Relaxed);
}

/// A count of events. It changes only under the pool's lock, which the guards passed in prove, so
/// it carries no data and `Relaxed` is enough.
#[derive(Default)]
pub(super) struct Signal {
    count: CachePadded<AtomicU64>,
    sleepers: Condvar,
}

impl Signal {
    fn raise(&self) {
        self.count.store(self.count.load(Relaxed) + 1, Relaxed);
    }

    pub(super) fn raise_one<T>(&self, _locked: &MutexGuard<'_, T>) {
        self.raise();
        self.sleepers.notify_one();
    }

    pub(super) fn raise_all<T>(&self, _locked: &MutexGuard<'_, T>) {
        self.raise();
        self.sleepers.notify_all();
    }

    /// Releases the lock until the signal has been raised.
    pub(super) fn wait<T>(&self, state: &mut MutexGuard<'_, T>) {
        let seen = self.count.load(Relaxed);
        MutexGuard::unlocked(state, || {
            for _ in 0..SPIN_ROUNDS {
                for _ in 0..SPINS_PER_ROUND {
                    if self.count.load(Relaxed) != seen {
                        return;
                    }
                    sync::spin_loop();
                }
                // With more threads than cores, the one being waited for may need this core.
                if IN_BACKGROUND.load(Relaxed) == 0 {
                    sync::yield_now();
                }
            }
        });
        if self.count.load(Relaxed) == seen {
            self.sleepers.wait(state);
        }
    }
}
