use ecs_core::prelude::*;

#[derive(Component)]
#[component(derived)]
struct Neighbour(Entity);

fn main() {}
