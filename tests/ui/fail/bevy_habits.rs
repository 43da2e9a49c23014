//! What works in bevy_ecs, and is done in another way here.

use ecs_core::prelude::*;

#[derive(Resource)]
struct Paused(bool);

#[derive(States, Clone, Debug, PartialEq)]
enum Screen {
    Title,
}

#[system]
fn steer(_time: Time) {}

#[system]
fn fly(_all: Query<Entity>, _commands: Commands) {}

#[system]
fn clock_as_resource(time: Res<Time>) {
    println!("{}", time.delta());
}

#[system]
fn state_as_resource(_screen: ResMut<Screen>) {}

fn is_running(paused: Res<Paused>) -> bool {
    !paused.0
}

#[system(run_if = is_running)]
fn condition_with_parameters() {}

fn chained(schedule: &mut Schedule) {
    schedule.add(FlySystem.after(SteerSystem));
    _ = fly.run_if(is_running);
}

fn renamed(schedule: &mut Schedule, time: Time) {
    schedule.add_systems((FlySystem, SteerSystem));
    time.delta_secs();
}

fn main() {}
