//! The tasks that nobody has begun, and the threads that take them.
//!
//! The threads are not the pool's, which would be missing from a frame for as long as a task lasts. They start when
//! they are needed, and give way to all others. Nothing relies on them: whoever needs a result does the work itself
//! unless one of them gets on with it.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Weak};
use std::thread::Builder;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::priority::{ThreadClock, give_way};
use crate::pool::in_background;
use crate::state::keeps_nothing;
use crate::util::payload::dispose;
use crate::world::WorldCore;

pub(super) trait Run: Send + Sync {
    /// `clock` is that of this thread, if it gives way to others.
    fn run(&self, clock: Option<ThreadClock>);
}

/// Its threads end with it, each once its task has. They are not waited for.
#[derive(Default)]
pub(crate) struct TaskQueue(Arc<Shared>);

keeps_nothing!([] Arc<TaskQueue>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    has_work: Condvar,
}

#[derive(Default)]
struct State {
    /// Oldest first. One that was cancelled is gone.
    waiting: VecDeque<Weak<dyn Run>>,
    most_threads: usize,
    threads: usize,
    closed: bool,
}

impl TaskQueue {
    /// It has as many threads as the world has workers.
    pub(crate) fn of(core: &WorldCore) -> Arc<Self> {
        let queue = core.shared::<Self>();
        queue.0.state.lock().most_threads = core.pool().threads() - 1;
        queue
    }

    pub(super) fn push(&self, task: Weak<dyn Run>) {
        let mut state = self.0.state.lock();
        if state.waiting.len() == state.waiting.capacity() {
            state.waiting.retain(|task| task.strong_count() > 0);
            let room = state.waiting.len();
            state.waiting.reserve(room);
        }
        if !self.0.has_work.notify_one() && state.threads < state.most_threads {
            let (shared, name) = (Arc::clone(&self.0), format!("ecs-task-{}", state.threads + 1));
            state.threads +=
                usize::from(Builder::new().name(name).spawn(move || shared.work()).is_ok());
        }
        if state.threads > 0 {
            state.waiting.push_back(task);
        }
    }
}

impl Shared {
    fn work(&self) {
        let clock = give_way();
        let mut state = self.state.lock();
        while !state.closed {
            let Some(task) = state.waiting.pop_front() else {
                self.has_work.wait(&mut state);
                continue;
            };
            // The result of a task that was cancelled meanwhile is dropped here.
            let run =
                AssertUnwindSafe(|| task.upgrade().into_iter().for_each(|task| task.run(clock)));
            MutexGuard::unlocked(&mut state, || {
                in_background(|| panic::catch_unwind(run).unwrap_or_else(dispose))
            });
        }
    }
}

impl Drop for TaskQueue {
    fn drop(&mut self) {
        self.0.state.lock().closed = true;
        self.0.has_work.notify_all();
    }
}
