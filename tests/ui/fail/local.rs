use ecs_core::QueryBuilder;
use ecs_core::prelude::*;

#[derive(Component)]
struct Health(u32);

#[derive(Component)]
#[component(local)]
struct Selected;

#[system]
fn heal(_chosen: Query<&mut Health, With<Selected>>, _others: Query<&mut Health, Without<Selected>>) {}

fn main() {
    _ = QueryBuilder::new().all::<With<Selected>>();
}
