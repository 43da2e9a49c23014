//! Tasks, data and gates for the models, and how far loom searches.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use loom::cell::UnsafeCell;

use crate::pool::{Pool, Task, TaskId, Workers};
use crate::util::sync::{Condvar, Mutex};

/// Runs `model` on a pool of `threads`, the calling one included, and then drops the pool.
pub(super) fn check(threads: usize, model: fn(&Pool)) {
    explore(threads, move || model(&Pool::new(threads)));
}

/// Tries every schedule with a few preemptions at most. `LOOM_MAX_PREEMPTIONS` sets how many.
pub(super) fn explore(threads: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(if threads <= 2 { 4 } else { 3 });
    let schedules = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&schedules);
    builder.check(move || {
        counter.fetch_add(1, Relaxed);
        model();
    });
    let schedules = schedules.load(Relaxed);
    assert!(schedules > 1, "the model gives loom no choice");
    println!("{schedules} schedules");
}

/// A number with no lock. Loom fails the model unless the pool orders each write with every other use.
#[derive(Clone, Default)]
pub(super) struct Value(Arc<Unguarded>);

#[derive(Default)]
struct Unguarded(UnsafeCell<usize>);

// SAFETY: Loom runs one thread at a time, and panics before an unordered use.
unsafe impl Sync for Unguarded {}

impl Value {
    pub(super) fn get(&self) -> usize {
        // SAFETY: As for `Sync`.
        self.0.0.with(|value| unsafe { *value })
    }

    /// Appends a decimal digit, so that the number shows which writes happened, in which order.
    pub(super) fn push(&self, digit: usize) {
        // SAFETY: As for `Sync`.
        self.0.0.with_mut(|value| unsafe { *value = *value * 10 + digit });
    }
}

/// Blocks threads outside the pool until it is opened.
#[derive(Clone, Default)]
pub(super) struct Gate(Arc<(Mutex<bool>, Condvar)>);

impl Gate {
    pub(super) fn open(&self) {
        *self.0.0.lock() = true;
        self.0.1.notify_all();
    }

    pub(super) fn wait(&self) {
        let mut open = self.0.0.lock();
        while !*open {
            self.0.1.wait(&mut open);
        }
    }
}

/// Holds each of two threads until the other has come, which one thread alone cannot do.
#[derive(Clone, Default)]
pub(super) struct Meeting([Gate; 2]);

impl Meeting {
    pub(super) fn attend(&self, side: usize) {
        self.0[side].open();
        self.0[1 - side].wait();
    }
}

struct Call<F>(F);

impl<F: Fn(Workers<'_>) + Send + Sync> Task for Call<F> {
    fn name(&self) -> &'static str {
        "call"
    }

    fn run(&self, workers: Workers<'_>, cancelled: bool) {
        if !cancelled {
            self.0(workers);
        }
    }
}

pub(super) fn submit(
    pool: &Pool,
    after: &[TaskId],
    body: impl Fn(Workers<'_>) + Send + Sync + 'static,
) -> TaskId {
    pool.shared().submit(Arc::new(Call(body)), after)
}

pub(super) fn submit_push(pool: &Pool, after: &[TaskId], value: &Value, digit: usize) -> TaskId {
    let value = value.clone();
    submit(pool, after, move |_| value.push(digit))
}

/// Waits for every task. The pool catches a task's failed assertion, so this passes it on.
pub(super) fn finish(pool: &Pool) {
    if let Some(failure) = pool.shared().wait_all() {
        failure.resume();
    }
}

/// Panics without a message.
pub(super) fn fail(code: usize) {
    panic::resume_unwind(Box::new(code));
}

/// The code that `action` fails with, if it does.
pub(super) fn failure_of(action: impl FnOnce()) -> Option<usize> {
    let payload = panic::catch_unwind(AssertUnwindSafe(action)).err()?;
    Some(*payload.downcast().unwrap_or_else(|other| panic::resume_unwind(other)))
}
