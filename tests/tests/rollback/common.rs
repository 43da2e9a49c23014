//! Components and helpers that several topics use.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ecs_core::prelude::*;
use ecs_core::{Error, ErrorKind};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Health(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Tag;

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(shared)]
pub struct Team(pub u32);

pub fn start() -> (World, Schedule) {
    (World::with_threads(1), Schedule::new())
}

#[track_caller]
pub fn run(world: &mut World, schedule: &mut Schedule, frames: usize) {
    (0..frames).for_each(|_| schedule.update(world, 1.0 / 60.0).unwrap());
}

pub fn healths(world: &mut World) -> Vec<u32> {
    world.query::<&Health, ()>().iter().map(|health| health.0).collect()
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, Error>, kind: ErrorKind, parts: &[&str]) {
    let error = result.err().expect("it should be refused");
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(error.message().contains(part), "{part:?} is not in {error}");
    }
}

#[track_caller]
pub fn assert_panics<T>(work: impl FnOnce() -> T, part: &str) {
    let payload = catch_unwind(AssertUnwindSafe(work)).err().expect("it should panic");
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap();
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
