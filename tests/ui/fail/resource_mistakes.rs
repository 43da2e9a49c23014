//! Types that are not what a parameter or a shared world takes.

use ecs_core::prelude::*;

#[derive(Component)]
struct Health(u32);

#[derive(Resource, Clone)]
struct Score(u32);

struct Plain;

#[system]
fn not_a_resource(_plain: Res<Plain>) {}

#[derive(Param)]
struct NotAParameter<'w> {
    score: Res<'w, Score>,
    count: u32,
}

fn heal(world: &World) {
    world.query_ref::<&mut Health, ()>();
}

fn main() {}
