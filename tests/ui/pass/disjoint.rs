//! Parameters that cannot meet are accepted, by the compiler and on binding.

#![deny(warnings)]
#![forbid(unsafe_code)]

use ecs_core::prelude::*;

#[derive(Component)]
struct Score(u32);

#[derive(Component)]
struct Leader;

#[derive(Component)]
#[component(enableable)]
struct Active;

mod other {
    #[derive(ecs_core::Component)]
    pub struct Score;
}

#[system]
fn by_filter(leader: Single<&Score, With<Leader>>, rest: Query<&mut Score, Without<Leader>>) {
    rest.into_iter().for_each(|score| score.0 += leader.0);
}

#[system(parallel, filter = Without<Leader>)]
fn by_job_filter(score: &mut Score, leader: Single<(&Score, &Leader)>) {
    score.0 += leader.0.0;
}

#[system]
fn by_absence(_on: Query<&mut Score, With<Active>>, _none: Query<&mut Score, Absent<Active>>) {}

#[system]
fn in_turn(_both: OneOf<(Query<&mut Score>, Query<&Score>, &mut World)>, _time: Time) {}

#[system]
fn readers(_all: Query<&Score>, _again: Lookup<&Score>, _ids: Query<Entity, With<Score>>) {}

#[system]
fn namesakes(_ours: Query<&mut Score>, _theirs: Query<&mut other::Score>) {}

#[system]
fn two_jobs(_first: Jobs<ByJobFilterSystem>, _second: Jobs<ByJobFilterSystem>) {}

fn main() -> Result<(), ecs_core::Error> {
    let mut world = World::new();
    world.spawn((Score(5), Leader));
    let follower = world.spawn(Score(0));
    Schedule::bootstrap().update(&mut world, 0.0)?;
    assert_eq!(world.get::<Score>(follower).unwrap().0, 10);
    Ok(())
}
