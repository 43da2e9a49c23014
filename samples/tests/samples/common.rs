use std::f32::consts::TAU;

use ecs_baking::NodeName;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::frames::DELTA;
use samples::prelude::*;

pub fn start<A>(build: fn(World, A) -> Outcome<App>, args: A) -> App {
    build(World::with_threads(2), args).unwrap()
}

/// Runs on until `frame` is the last that has run.
#[track_caller]
pub fn run_to(app: &mut App, frame: u32) {
    while app.world.time().tick() < frame.into() {
        app.schedule.update(&mut app.world, DELTA).unwrap();
    }
}

pub fn after<A>(frames: u32, build: fn(World, A) -> Outcome<App>, args: A) -> App {
    let mut app = start(build, args);
    run_to(&mut app, frames);
    app
}

/// The elapsed time that systems see in a frame.
pub fn seconds(frame: u32) -> f32 {
    (frame - 1) as f32 / 60.0
}

/// How far a cube that turns once a second gets in so many frames.
pub fn angle(frames: u32) -> f32 {
    TAU * frames as f32 / 60.0
}

#[track_caller]
pub fn named(app: &mut App, name: &str) -> Entity {
    let nodes = app.world.query::<(Entity, &NodeName), ()>();
    nodes.iter().find(|(_, node)| &***node == name).expect("no such node").0
}

pub fn matching<F: ecs_core::QueryFilter>(app: &mut App) -> Vec<Entity> {
    app.world.query::<Entity, F>().iter().collect()
}

#[track_caller]
pub fn get<T: Component + Copy>(app: &App, entity: Entity) -> T {
    *app.world.get(entity).unwrap()
}

#[track_caller]
pub fn position(app: &App, entity: Entity) -> Vec3 {
    get::<LocalToWorld>(app, entity).position()
}

#[track_caller]
pub fn assert_near(actual: Vec3, expected: impl Into<Vec3>) {
    let expected = expected.into();
    assert!(actual.abs_diff_eq(expected, 1e-3), "{actual} is not {expected}");
}

#[track_caller]
pub fn assert_rotation(actual: Quat, expected: Quat) {
    let is_near = actual.abs_diff_eq(expected, 1e-3) || actual.abs_diff_eq(-expected, 1e-3);
    assert!(is_near, "{actual} is not {expected}");
}

#[track_caller]
pub fn assert_turned(app: &App, entity: Entity, radians: f32) {
    assert_rotation(get::<LocalTransform>(app, entity).rotation, Quat::from_rotation_y(radians));
}
