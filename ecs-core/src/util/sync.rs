//! The threads, locks and atomics that the pool is made of.
//!
//! The pool takes them from here, so that `tests/loom` can compile it against a model checker.

pub(crate) use std::hint::spin_loop;
pub(crate) use std::sync::atomic::{AtomicU64, AtomicUsize};
pub(crate) use std::thread::{Builder, JoinHandle, yield_now};
pub(crate) use std::thread_local;

pub(crate) use parking_lot::{Condvar, Mutex, MutexGuard};

/// Waking a sleeper takes about 14 µs, so a thread stays awake for a few times that.
pub(crate) const SPIN_ROUNDS: usize = 48;
pub(crate) const SPINS_PER_ROUND: usize = 48;
