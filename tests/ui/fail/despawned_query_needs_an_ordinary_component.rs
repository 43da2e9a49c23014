use ecs_core::prelude::*;

#[derive(Component)]
struct Place(f32);

#[system]
fn mourn(_fallen: Query<&Place, Despawned>) {}

fn main() {}
