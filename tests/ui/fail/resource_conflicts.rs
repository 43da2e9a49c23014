//! Resources and groups whose access conflicts.

use ecs_core::prelude::*;

#[derive(Component)]
struct Health(u32);

#[derive(Resource, Clone)]
struct Score(u32);

#[system]
fn read_and_write(_old: Res<Score>, _new: ResMut<Score>) {}

#[system(parallel)]
fn write_from_every_thread(_health: &Health, _score: ResMut<Score>) {}

#[derive(Param)]
struct Referee<'w> {
    score: ResMut<'w, Score>,
    healths: Query<'w, &'w Health>,
}

#[system]
fn beside_a_group(_referee: Referee, _healths: Query<&mut Health>) {}

#[system(parallel)]
fn group_from_every_thread(_entity: Entity, _referee: Referee) {}

fn main() {}
