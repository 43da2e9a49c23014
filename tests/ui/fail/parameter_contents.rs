//! Parameters of the right kind, with the wrong type inside.

use ecs_core::prelude::*;

#[derive(Component)]
struct Health(f32);

struct Plain;

#[system]
fn not_a_component(_query: Query<(&Health, &Plain)>) {}

#[system(parallel)]
fn lookup_of_no_component(_lookup: Lookup<&Plain>) {}

#[system]
fn lacks_its_ampersand(_query: Query<Health>) {}

#[system]
fn data_as_filter(_query: Query<Entity, &Health>) {}

#[system(parallel, filter = Health)]
fn component_as_filter(_entity: Entity) {}

#[system]
fn not_enableable(_query: Query<Enabled<Health>>) {}

#[system]
fn not_a_job(_jobs: Jobs<Plain>) {}

#[system]
fn not_a_point(_commands: Commands<Plain>) {}

type E = Entity;

#[system]
fn seventeenth(_query: Query<(E, E, E, E, E, E, E, E, E, E, E, E, E, E, E, E, E)>) {}

#[system(group = Plain)]
fn not_a_group() {}

#[system(after = Plain)]
fn not_a_system() {}

#[system(require = Plain)]
fn not_a_requirement() {}

fn main() {}
