//! Two borrows of one component, however they are spelled.

use ecs_core::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Speed(f32);

#[system]
fn within_a_query(_bodies: Query<(&mut Position, &Position)>) {}

#[system]
fn within_a_single(_body: Single<(&mut Position, Option<&mut Position>)>) {}

#[system]
fn reader_first(_targets: Lookup<&Position>, _movers: Query<&mut Position>) {}

#[system]
fn one_writer_too_many(_movers: Query<&mut Position>, _a: Query<&Position>, _b: Single<&Position>) {}

type Place = Position;
type Movers<'w, 'a> = Query<'w, &'a mut Place>;

#[system]
fn through_an_alias(_movers: Movers, _leader: Single<&Position>) {}

#[aspect]
struct Mover<'a>(&'a mut Position, &'a Speed);

#[aspect]
struct Target<'a>(&'a Position);

#[system(parallel)]
fn through_aspects(_mover: Mover, _target: Target) {}

#[system(single)]
fn row_and_lookup(_position: &mut Position, _others: Lookup<&Position>) {}

#[system]
fn world_first(_world: &mut World, _speeds: Query<&Speed>, _commands: Commands) {}

#[system]
fn world_last(_speeds: Query<&Speed>, _world: &mut World) {}

#[system(parallel, filter = Without<Speed>)]
fn matches_nothing(_speed: &Speed) {}

struct Advance;

#[job]
impl Advance {
    fn execute(&self, _position: &mut Position) {}
}

#[system]
fn job_and_system(_jobs: Jobs<Advance>, _targets: Query<&Position>) {}

struct Smooth;

#[job(chunk)]
impl Smooth {
    fn execute(&self, _new: &mut [Position], _old: &[Position]) {}
}

#[derive(Component)]
#[component(enableable)]
struct Awake;

#[system(parallel)]
fn one_bit_twice(_first: EnabledMut<Awake>, _second: EnabledMut<Awake>) {}

fn main() {}
