//! Components and helpers that several topics use.

use ecs_core::prelude::*;
use ecs_core::{Error, QueryFilter};
use ecs_tests::assert_mentions;
pub use ecs_tests::assert_panics;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Health(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(enableable)]
pub struct Shield(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Tag;

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(shared)]
pub struct Team(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(buffer = 2)]
pub struct Item(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(cleanup)]
pub struct Handle(pub u32);

pub fn world() -> World {
    World::with_threads(1)
}

pub fn matching<F: QueryFilter>(world: &mut World) -> Vec<Entity> {
    world.query::<Entity, F>().iter().collect()
}

/// Spawns an entity whose shield is disabled.
pub fn spawn_unshielded(world: &mut World) -> Entity {
    let entity = world.spawn(Shield(0));
    world.set_enabled::<Shield>(entity, false).unwrap();
    entity
}

pub fn link(world: &mut World, owner: Entity, members: &[Entity]) {
    let group: Buffer<_> = members.iter().copied().map(LinkedEntityGroup).collect();
    world.insert(owner, group).unwrap();
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, Error>, parts: &[&str]) {
    assert_mentions(result.err().expect("it should be refused").message(), parts);
}
