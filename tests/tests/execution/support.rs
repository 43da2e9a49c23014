//! Components and helpers that the topics share.

use std::cell::RefCell;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use ecs_core::prelude::*;
pub use ecs_tests::{assert_fails, assert_mentions, assert_panics};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct A(pub usize);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct B(pub usize);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(enableable)]
pub struct Lit;

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(shared)]
pub struct Team(pub u8);

/// One world without workers, and one with.
pub fn worlds() -> [World; 2] {
    [1, 3].map(World::with_threads)
}

pub fn schedule_of(systems: impl ecs_core::Systems) -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add_all(systems);
    schedule
}

/// The values of `A`, in the order of iteration.
pub fn values(world: &mut World) -> Vec<usize> {
    world.query::<&A, ()>().iter().map(|a| a.0).collect()
}

thread_local!(static LOG: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) });

/// Systems run on the test's own thread, so each test has a log to itself.
pub fn log(entry: impl ToString) {
    LOG.with_borrow_mut(|log| log.push(entry.to_string()));
}

pub fn take_log() -> String {
    LOG.take().join(" ")
}

/// Runs a frame, and returns what was logged.
#[track_caller]
pub fn frame(schedule: &mut Schedule, world: &mut World, delta: f32) -> String {
    schedule.update(world, delta).unwrap();
    take_log()
}

/// Declares systems that log their function's name.
macro_rules! loggers {
    ($($name:ident($($argument:tt)*);)*) => {$(
        #[system($($argument)*)]
        fn $name() {
            crate::execution::support::log(stringify!($name));
        }
    )*};
}
pub(crate) use loggers;

/// Holds threads until it is opened. A wait that would hang fails instead.
#[derive(Clone, Default)]
pub struct Gate(Arc<(Mutex<bool>, Condvar)>);

impl Gate {
    pub fn open(&self) {
        *self.0.0.lock().unwrap() = true;
        self.0.1.notify_all();
    }

    pub fn wait(&self) {
        let (open, changed) = &*self.0;
        let limit = Duration::from_secs(30);
        let open =
            *changed.wait_timeout_while(open.lock().unwrap(), limit, |open| !*open).unwrap().0;
        assert!(open, "the gate never opened");
    }
}
