//! Worker threads, the graph of scheduled tasks, and parallel loops. It knows no entities.
//!
//! A *task* is one call that runs on one thread once its prerequisites have finished. A task, or
//! the main thread, spreads work over the others by opening a *section*: a blocking parallel loop
//! whose indices the threads steal from each other.
//!
//! # Protocol
//!
//! One mutex guards the graph and the list of sections. It is taken a few times per task and never
//! per index, and it orders all that one task did before all that its dependants do.
//!
//! A thread with nothing to do waits on a [`Signal`]. It reads the signal's count under the lock
//! in which it found nothing, and the count rises only under that lock, so no wake-up is lost.
//!
//! A thread that waits for tasks runs only those, their prerequisites and their sections, so
//! unrelated work holds it up only when it has a panic to report. The owner of a section runs only
//! that section, and then waits only for threads that are already running parts of it. A task that
//! would wait for itself panics instead. Waiting therefore cannot deadlock, and the stack is as deep
//! as the user's own nesting.
//!
//! `tests/loom` checks this protocol.

mod cycles;
mod dependencies;
mod graph;
mod handle;
#[allow(unsafe_code)]
mod section;
mod signal;
mod timer;
mod workers;

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

pub(crate) use dependencies::{AccessId, Dependencies, Private};
pub(crate) use graph::{Failure, TaskId};
pub use handle::JobHandle;
pub(crate) use section::Parts;
pub(crate) use signal::in_background;
pub(crate) use timer::TimeSum;

use crate::util::sync::{Builder, JoinHandle, Mutex, MutexGuard};
use graph::Graph;
use signal::Signal;
use timer::Timer;

/// The threads of one world. Dropping it ends them, once every task has finished.
pub(crate) struct Pool {
    shared: Arc<Shared>,
    threads: Vec<JoinHandle<()>>,
}

pub(crate) struct Shared {
    state: Mutex<State>,
    /// For workers: a task became ready, a section opened, or it is time to end.
    work: Signal,
    /// For threads that wait on something: a task finished, a section opened, or its helpers left.
    progress: Signal,
    /// Counts the calling thread.
    threads: AtomicUsize,
    pub(crate) timer: Timer,
}

/// The threads of a world, for parallel loops that are not over entities.
///
/// Take it as a parameter of a system or job, or get it from
/// [`World::workers`](crate::World::workers). The loops block, so they may borrow, and they may
/// nest. How the work is cut depends on `batch` alone, never on the number of threads.
///
/// ```
/// # use ecs_core::prelude::*;
/// let world = World::new();
/// let mut squares = vec![0; 1000];
/// world.workers().for_each_mut(&mut squares, 100, |index, square| *square = index * index);
/// assert_eq!(squares[30], 900);
/// ```
#[derive(Clone, Copy)]
pub struct Workers<'w> {
    pool: &'w Shared,
    /// The thread's number, which picks its lane in a section.
    seat: usize,
    task: Option<TaskId>,
}

/// Work for the pool.
pub(crate) trait Task: Send + Sync {
    fn name(&self) -> &'static str;

    /// Called once. `cancelled` means that a prerequisite panicked, and the work must be skipped.
    fn run(&self, workers: Workers<'_>, cancelled: bool);
}

/// A section in the pool's list.
struct Open {
    /// A `Section` on the stack of its owner. The atomic is only there to be `Send`.
    section: AtomicPtr<()>,
    task: Option<TaskId>,
    helpers: usize,
    /// Set once every index has been taken.
    closed: bool,
}

#[derive(Default)]
struct State {
    graph: Graph<Arc<dyn Task>>,
    sections: Vec<Open>,
    closing: bool,
}

impl State {
    fn is_over(&self) -> bool {
        self.closing && self.graph.is_idle()
    }
}

type Guard<'a> = MutexGuard<'a, State>;

impl Pool {
    /// `threads` counts the calling thread.
    pub(crate) fn new(threads: usize) -> Self {
        let shared = Shared {
            state: Mutex::default(),
            work: Signal::default(),
            progress: Signal::default(),
            threads: threads.into(),
            timer: Timer::default(),
        };
        let mut pool = Self { shared: Arc::new(shared), threads: Vec::new() };
        pool.start_workers();
        pool
    }

    #[inline]
    pub(crate) fn shared(&self) -> &Arc<Shared> {
        &self.shared
    }

    /// Every task must have finished.
    pub(crate) fn resize(&mut self, threads: usize) {
        assert!(self.end_workers(), "a job is still running");
        self.shared.state.lock().closing = false;
        self.shared.threads.store(threads, Relaxed);
        self.start_workers();
    }

    fn start_workers(&mut self) {
        for seat in 1..self.shared.threads() {
            let shared = Arc::clone(&self.shared);
            let thread = Builder::new().name(format!("ecs-worker-{seat}"));
            self.threads.push(
                thread.spawn(move || shared.work(seat)).expect("cannot start a worker thread"),
            );
        }
    }

    /// Returns whether they have ended. Otherwise they will, after the last task.
    fn end_workers(&mut self) -> bool {
        let mut state = self.shared.state.lock();
        state.closing = true;
        self.shared.work.raise_all(&state);
        // Tasks remain if one of them is dropping the world, and it cannot wait for itself.
        if !state.is_over() {
            return false;
        }
        drop(state);
        for thread in self.threads.drain(..) {
            // A worker catches every panic of the code that it runs.
            let _ = thread.join();
        }
        true
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.end_workers();
    }
}

impl Shared {
    #[inline]
    pub(crate) fn threads(&self) -> usize {
        self.threads.load(Relaxed)
    }

    /// The pool as the main thread uses it.
    #[inline]
    pub(crate) fn workers(&self) -> Workers<'_> {
        Workers { pool: self, seat: 0, task: None }
    }

    pub(crate) fn submit(&self, task: Arc<dyn Task>, prerequisites: &[TaskId]) -> TaskId {
        let mut state = self.state.lock();
        let (id, ready) = state.graph.add(task, prerequisites);
        if ready {
            self.work.raise_one(&state);
        }
        id
    }

    /// Files the panic of work that ran outside the graph, as if it had been a task.
    #[cold]
    pub(crate) fn submit_failure(&self, failure: Failure) -> TaskId {
        self.state.lock().graph.add_failed(failure)
    }

    /// Whether all of `tasks` have finished, with no panic left to report.
    pub(crate) fn are_settled(&self, tasks: &[TaskId]) -> bool {
        let state = self.state.lock();
        tasks.iter().all(|&task| state.graph.is_finished(task) && !state.graph.has_failed(task))
    }

    /// Forgets those of `tasks` that are settled.
    pub(crate) fn prune(&self, tasks: &mut Vec<TaskId>) {
        let state = self.state.lock();
        tasks.retain(|&task| !state.graph.is_finished(task) || state.graph.has_failed(task));
    }

    /// Runs and waits until `tasks` have finished, and resumes a panic that they depended on.
    #[track_caller]
    pub(crate) fn wait(&self, tasks: &[TaskId]) {
        let (began, mut state) = (self.timer.now(), self.state.lock());
        state.graph.want(tasks);
        for &task in tasks {
            while !state.graph.is_finished(task) {
                self.help_or_idle(&mut state, false);
            }
        }
        // Once a panic is reported it cancels nothing more, so all that it cancels must come first.
        if tasks.iter().any(|&task| state.graph.has_failed(task)) {
            self.drain(&mut state);
        }
        let failure = state.graph.take_failure_of(tasks);
        drop(state);
        self.timer.end_wait(began);
        if let Some(failure) = failure {
            failure.resume();
        }
    }

    /// Runs and waits until every task has finished. Returns the first panic not yet reported.
    pub(crate) fn wait_all(&self) -> Option<Failure> {
        let (began, mut state) = (self.timer.now(), self.state.lock());
        self.drain(&mut state);
        self.timer.end_wait(began);
        let mut failures = state.graph.take_failures().into_iter();
        drop(state);
        let first = failures.next();
        failures.for_each(|failure| crate::util::payload::dispose(failure.payload));
        first
    }

    fn drain(&self, state: &mut Guard<'_>) {
        while !state.graph.is_idle() {
            self.help_or_idle(state, true);
        }
    }

    fn help_or_idle(&self, state: &mut Guard<'_>, any: bool) {
        let _waiting = self.note_wait();
        if self.is_running_here() {
            // The panic hook is the user's, and may need the lock.
            MutexGuard::unlocked(state, || {
                panic!(
                    "a job cannot wait for the jobs of its own world, or of one that waits for it"
                )
            });
        }
        if !self.help(state, 0, any) {
            self.progress.wait(state);
        }
    }

    fn work(&self, seat: usize) {
        let mut state = self.state.lock();
        while !state.is_over() {
            if !self.help(&mut state, seat, true) {
                self.work.wait(&mut state);
            }
        }
    }

    /// Runs one ready task or joins one section: `any`, or one that a waiter wants.
    fn help(&self, state: &mut Guard<'_>, seat: usize, any: bool) -> bool {
        self.as_own_work(|| self.run_one(state, seat, any))
    }

    fn run_one(&self, state: &mut Guard<'_>, seat: usize, any: bool) -> bool {
        let Some((id, task, cancelled)) = state.graph.take_ready(any) else {
            return self.join_section(state, seat, any);
        };
        let failure = MutexGuard::unlocked(state, || {
            let name = task.name();
            let workers = Workers { pool: self, seat, task: Some(id) };
            // The task is dropped in here, so that its owner can reuse it once it has finished.
            let outcome =
                panic::catch_unwind(AssertUnwindSafe(move || task.run(workers, cancelled)));
            outcome.err().map(|payload| Failure { name, payload })
        });
        // This thread looks for work next, but a waiter may not take what it released.
        for _ in 0..state.graph.finish(id, failure) {
            self.work.raise_one(state);
        }
        if state.is_over() {
            self.work.raise_all(state);
        }
        self.progress.raise_all(state);
        true
    }
}
