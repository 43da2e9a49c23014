//! A fixed time step: the same code, run once a frame above and once a tick of `FixedStep` below.
//!
//! Inside that group `Time` is the tick's clock, so the lower stream is evenly spaced whatever the
//! frames do.

use std::process::ExitCode;

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

/// Flies along X for five seconds.
#[derive(Component, Clone, Copy, Debug)]
pub struct Projectile {
    start: Vec3,
    fired_at: f64,
}

fn fire(world: &mut World, height: f32, color: Color) -> Result<(), ecs_core::Error> {
    let fired_at = world.time().elapsed();
    let start = Vec3::new(-6.92, height + 0.3 * math::sin(5.0 * fired_at) as f32, 8.88);
    let projectile = world.instantiate(world.single::<Spawner>()?.prefab)?;
    world.insert(projectile, (Projectile { start, fired_at }, color))
}

#[system]
fn fire_each_frame(world: &mut World) -> Result<(), ecs_core::Error> {
    fire(world, 2.99, Color::RED)
}

#[system(group = FixedStep)]
fn fire_each_tick(world: &mut World) -> Result<(), ecs_core::Error> {
    fire(world, -1.41, Color::BLUE)
}

#[system(parallel, after = FireEachFrameSystem)]
fn fly(
    entity: Entity,
    projectile: &Projectile,
    transform: &mut LocalTransform,
    time: Time,
    mut commands: Commands,
) {
    let age = (time.elapsed() - projectile.fired_at) as f32;
    transform.position = projectile.start + 5.0 * age * Vec3::X;
    if age > 5.0 {
        commands.despawn(entity);
    }
}

/// Fires projectiles at the frame rate and at a fixed rate.
#[derive(clap::Args)]
pub struct Args {
    /// Fixed ticks a second
    #[arg(long, default_value_t = 60, value_parser = samples::cli::count(1000))]
    pub rate: usize,
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, args: Args) -> Outcome<App> {
    spawner::load(cubes::cube("Projectile").with_scale([0.2; 3]), &mut world)?;
    let mut schedule = Schedule::new();
    schedule.add_all((FireEachFrameSystem, FireEachTickSystem, FlySystem));
    schedule.add_all(TransformSystems).set_step::<FixedStep>(1.0 / args.rate as f32);
    Ok(App::new(world, schedule, |world| {
        let flying = world.query::<&Color, With<Projectile>>();
        let by_frame = flying.iter().filter(|&&color| color == Color::RED).count();
        let by_tick = flying.count() - by_frame;
        Ok(format!("in flight: {by_frame} fired by frames, {by_tick} by fixed ticks"))
    }))
}

fn main() -> ExitCode {
    app::run(build)
}
