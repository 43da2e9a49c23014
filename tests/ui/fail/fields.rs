//! Types whose fields or traits do not fit their declaration.

use ecs_core::prelude::*;

#[derive(Component)]
struct Health(f32);

struct Plain;

#[aspect]
struct LacksItsAmpersand<'a>(Health, &'a Prefab);

#[aspect]
struct BorrowsNoComponent<'a> {
    health: &'a Health,
    plain: Option<&'a mut Plain>,
}

#[system(parallel)]
fn uses_it(_aspect: BorrowsNoComponent) {}

#[derive(Bundle)]
struct HoldsNoComponent(Health, Plain);

#[derive(Component)]
#[component(shared)]
struct NoHash(f32);

#[derive(Component)]
#[component(chunk)]
struct NoDefault(f32);

#[derive(Component)]
struct Unmappable(#[entities] fn(Entity));

#[derive(Component)]
#[write_group(Plain)]
struct JoinsNoComponent;

fn main() {}
