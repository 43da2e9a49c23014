//! Parameters of the wrong kind.

use ecs_core::prelude::*;

#[derive(Component)]
struct Health(f32);

struct Plain;

#[derive(Component, PartialEq, Eq, Hash)]
#[component(shared)]
struct Team(u8);

#[system(parallel)]
fn lacks_its_ampersand(_health: Health) {}

#[system(parallel)]
fn not_a_component(_health: &Health, _plain: &Plain) {}

#[system(parallel)]
fn filter_as_parameter(_healthy: With<Health>) {}

#[system(parallel)]
fn writes_shared(_team: &mut Team) {}

#[system(parallel)]
fn world_in_a_job(_world: &mut World) {}

#[system]
fn row_in_a_system(_health: &mut Health) {}

#[system(once)]
fn row_in_a_once_job(_health: &Health) {}

struct RowInAChunkJob;

#[job(chunk)]
impl RowInAChunkJob {
    fn execute(&self, _health: &mut Health) {}
}

#[system]
fn returns_a_number() -> u32 {
    0
}

fn main() {}
