//! The body and the result of a task, and who works on it.
//!
//! A task thread gives way to all others, so on a busy machine it gets almost no time. Its priority cannot be raised again
//! without a privilege. Whoever needs the result therefore watches that thread, and runs the body anew if it starves.

use std::panic::{self, AssertUnwindSafe, Location};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::priority::ThreadClock;
use super::queue::Run;
use crate::util::payload::{dispose, message_of};

/// A task thread starves if it has run for under a quarter of so long a time.
const WATCH: Duration = Duration::from_millis(4);

/// Tells a task that nobody wants its result any more.
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// use ecs_core::Cancellation;
///
/// let search = world.tasks().spawn(1, |cancellation: &Cancellation| {
///     (2..1000_u32).take_while(|_| !cancellation.is_cancelled()).find(|n| 221 % n == 0)
/// });
/// schedule.update(&mut world, 0.01)?;
/// assert_eq!(*world.tasks().poll(&search).unwrap()?, Some(13));
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Cancellation(AtomicBool);

impl Cancellation {
    /// Once this is true, whatever the task returns is dropped unseen. Ask now and then, and return early.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

pub(super) type Body<T> = Arc<dyn Fn(&Cancellation) -> T + Send + Sync>;

/// Where a task has come from.
pub(super) enum Source {
    Code(&'static Location<'static>),
    /// With what its ticks count, as `Tick::unit` says it.
    #[cfg(feature = "serde")]
    Save(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Runner {
    Nobody,
    /// A thread that gives way to all others.
    Meek(ThreadClock),
    Ordinary,
}

struct State<T> {
    /// Until there is a result.
    body: Option<Body<T>>,
    runner: Runner,
}

/// What the handles share with the threads that do the work.
pub(super) struct Work<T> {
    state: Mutex<State<T>>,
    has_ended: Condvar,
    cancellation: Cancellation,
    /// The value, or the message of the panic.
    result: OnceLock<Result<T, String>>,
    pub(super) source: Source,
}

impl<T> Work<T> {
    pub(super) fn new(body: Body<T>, source: Source) -> Self {
        Self::of(Some(body), OnceLock::new(), source)
    }

    pub(super) fn of(
        body: Option<Body<T>>,
        result: OnceLock<Result<T, String>>,
        source: Source,
    ) -> Self {
        let state = Mutex::new(State { body, runner: Runner::Nobody });
        Self {
            state,
            has_ended: Condvar::new(),
            cancellation: Cancellation::default(),
            result,
            source,
        }
    }

    pub(super) fn cancel(&self) {
        self.cancellation.0.store(true, Relaxed);
    }

    /// It waits, or does the work.
    pub(super) fn result(&self) -> &Result<T, String> {
        loop {
            if let Some(result) = self.result.get() {
                return result;
            }
            let mut state = self.state.lock();
            let runner = state.runner;
            match runner {
                _ if state.body.is_none() => {}
                Runner::Ordinary => self.has_ended.wait(&mut state),
                Runner::Meek(clock) if !self.starves(clock, &mut state) => {}
                Runner::Meek(_) | Runner::Nobody => self.run_as(Runner::Ordinary, state),
            }
        }
    }

    fn starves(&self, clock: ThreadClock, state: &mut MutexGuard<'_, State<T>>) -> bool {
        let (began, ran) = (Instant::now(), clock.read());
        self.has_ended.wait_for(state, WATCH).timed_out()
            && state.runner == Runner::Meek(clock)
            && clock.read().saturating_sub(ran) < began.elapsed() / 4
    }

    /// Of two runs the first to end gives the result, and cancels the other.
    fn run_as(&self, runner: Runner, mut state: MutexGuard<'_, State<T>>) {
        let Some(body) = state.body.clone() else { return };
        state.runner = runner;
        drop(state);
        let outcome =
            panic::catch_unwind(AssertUnwindSafe(|| body(&self.cancellation))).map_err(|payload| {
                let message = message_of(&*payload).unwrap_or("it gave no message").to_owned();
                dispose(payload);
                message
            });
        let (too_late, shared) = (self.result.set(outcome), self.state.lock().body.take());
        self.cancel();
        self.has_ended.notify_all();
        panic::catch_unwind(AssertUnwindSafe(|| drop((too_late, shared, body))))
            .unwrap_or_else(dispose);
    }
}

impl<T: Send + Sync> Run for Work<T> {
    fn run(&self, clock: Option<ThreadClock>) {
        let state = self.state.lock();
        if state.runner == Runner::Nobody {
            self.run_as(clock.map_or(Runner::Ordinary, Runner::Meek), state);
        }
    }
}
