//! Components and helpers that several topics use.

use ecs_core::prelude::*;
pub use ecs_tests::{assert_fails, assert_panics};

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
