//! Components and helpers that several topics use.

use std::collections::HashSet;

use ecs_core::Bundle;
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

pub fn world_of<B: Bundle>(bundles: impl IntoIterator<Item = B>) -> World {
    let mut world = World::with_threads(1);
    world.spawn_batch(bundles);
    world
}

#[track_caller]
pub fn assert_all_differ<T: Component>(values: impl IntoIterator<Item = T>) {
    let mut seen = HashSet::new();
    for (index, value) in values.into_iter().enumerate() {
        let world = world_of([value]);
        assert!(seen.insert(world.checksum()), "value {index} counts as an earlier one");
        assert_eq!(world.digest().unread().count(), 0);
    }
}
