//! Writes through read access, and structural changes under a borrow.

use ecs_core::prelude::*;

#[derive(Component)]
struct Health(f32);

#[system]
fn heal(mut healths: Query<&Health>) {
    for health in &mut healths {
        health.0 += 1.0;
    }
}

#[aspect]
struct Patient<'a> {
    health: &'a mut Health,
}

#[system(parallel)]
fn treat(patient: PatientReadOnly) {
    patient.health.0 += 1.0;
}

#[system]
fn reap(world: &mut World) {
    for entity in world.query::<Entity, With<Health>>() {
        world.despawn(entity).unwrap();
    }
}

fn past_a_structural_change(world: &mut World, entity: Entity) -> f32 {
    let health = world.get::<Health>(entity).unwrap();
    world.spawn(Health(1.0));
    health.0
}

fn past_the_world(entity: Entity) -> f32 {
    let world = World::new();
    let health = world.get::<Health>(entity).unwrap();
    drop(world);
    health.0
}

#[system]
fn twice(mut healths: Lookup<&mut Health>, entity: Single<Entity>) {
    let first = healths.get_mut(*entity).unwrap();
    let second = healths.get_mut(*entity).unwrap();
    first.0 = second.0;
}

#[derive(Component)]
#[component(buffer)]
struct Wound(f32);

fn buffer_past_a_structural_change(world: &mut World, entity: Entity) -> f32 {
    let wounds: &[Wound] = world.get::<Buffer<Wound>>(entity).unwrap();
    world.despawn(entity).unwrap();
    wounds[0].0
}

fn singleton_past_a_structural_change(world: &mut World) -> f32 {
    let health = world.single::<Health>().unwrap();
    world.clear();
    health.0
}

fn main() {}
