//! Lets idle threads spin briefly and then sleep.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crossbeam_utils::CachePadded;
use parking_lot::{Condvar, MutexGuard};

use super::Guard;

/// Waking a sleeper takes about 14 µs, so a thread stays awake for a few times that.
const ROUNDS: usize = 48;
const SPINS_PER_ROUND: usize = 48;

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

    pub(super) fn raise_one(&self, _locked: &Guard<'_>) {
        self.raise();
        self.sleepers.notify_one();
    }

    pub(super) fn raise_all(&self, _locked: &Guard<'_>) {
        self.raise();
        self.sleepers.notify_all();
    }

    /// Releases the lock until the signal has been raised.
    pub(super) fn wait(&self, state: &mut Guard<'_>) {
        let seen = self.count.load(Relaxed);
        MutexGuard::unlocked(state, || {
            for _ in 0..ROUNDS {
                for _ in 0..SPINS_PER_ROUND {
                    if self.count.load(Relaxed) != seen {
                        return;
                    }
                    std::hint::spin_loop();
                }
                // With more threads than cores, the one being waited for may need this core.
                std::thread::yield_now();
            }
        });
        if self.count.load(Relaxed) == seen {
            self.sleepers.wait(state);
        }
    }
}
