//! Parameters whose own definitions refuse the type inside, so that the function is at fault too.

use ecs_core::prelude::*;

#[derive(Component)]
struct Health(f32);

struct Plain;

#[system]
fn single(_single: Single<&Plain>) {}

#[system]
fn single_without_ampersand(_single: Single<Health>) {}

#[system]
fn single_with_data_as_filter(_single: Single<Entity, &Health>) {}

#[system(parallel)]
fn single_in_a_job(_health: &Health, _single: Single<(&Health, &mut Plain)>) {}

#[system]
fn single_in_a_branch(_either: OneOf<(Query<&Health>, Single<&Plain>)>) {}

#[system(parallel)]
fn buffer(_buffer: &Buffer<Health>) {}

#[system]
fn buffer_in_a_query(_query: Query<&Buffer<Plain>>) {}

struct Chunks;

#[job(chunk)]
impl Chunks {
    fn execute(&self, _column: ChunkMut<Plain>) {}
}

#[system]
fn buffer_in_a_single(_single: Single<&Buffer<Plain>>) {}

fn main() {}
