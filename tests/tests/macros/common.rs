//! An entity to add to, for the tests of parameters.

use ecs_core::prelude::*;

#[derive(Component, Debug, PartialEq)]
pub struct Total(pub u32);

#[derive(Component)]
pub struct Step(pub u32);

pub fn total_after(system: impl ecs_core::System) -> u32 {
    let mut world = World::new();
    let entity = world.spawn((Total(0), Step(2)));
    world.run_system(system).unwrap();
    world.get::<Total>(entity).unwrap().0
}
