//! One query writes what another reads.

use ecs_core::prelude::*;

#[derive(Component)]
struct A(f32);

#[system]
fn steer(_movers: Query<&mut A>, _targets: Query<&A>) {}

fn main() {}
