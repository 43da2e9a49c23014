//! Structural changes from a job: it records commands, and its system chooses when they are played.
//!
//! However the work is split among threads, commands play in the order of the entities.

use std::process::ExitCode;

use ecs_baking::Tree;
use ecs_baking::prelude::*;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

/// An entity is dead once this is zero or less.
#[derive(Component, Bake, Clone, Copy, Debug)]
#[bake(usage = RENDERABLE)]
pub struct Health(pub i32);

/// The job that all three systems use.
pub struct DestroyDead;

#[job]
impl DestroyDead {
    fn execute(&self, entity: Entity, health: &Health, mut commands: Commands) {
        if health.0 <= 0 {
            commands.despawn(entity);
        }
    }
}

/// The dead are gone when this returns, at the price of waiting for every job.
#[system]
fn reap_at_once(world: &mut World) -> Result<(), ecs_core::Error> {
    let mut buffer = CommandBuffer::new();
    world.jobs().record_into(&mut buffer).parallel(DestroyDead);
    buffer.playback(world)
}

/// Waits for nothing. The dead stay until `EndSimulation`, the default for `Commands`.
#[system]
fn reap_at_end(mut jobs: Jobs<DestroyDead>) {
    jobs.parallel(DestroyDead);
}

/// A playback point of our own, which takes its turn like a system.
#[playback_point]
pub struct Burial;

/// Waits for nothing. The dead stay until the next [`Burial`].
#[system]
pub fn reap_at_burial(mut jobs: Jobs<DestroyDead>) {
    jobs.record_at::<Burial>().parallel(DestroyDead);
}

/// Where the commands are played.
#[derive(clap::ValueEnum, Clone, Copy, Debug)]
pub enum Playback {
    /// In the system, from a buffer of its own
    AtOnce,
    /// At the end of the simulation
    EndSimulation,
    /// At a playback point that follows the system
    OwnPoint,
}

/// Despawns the dead from a parallel job.
#[derive(clap::Args)]
pub struct Args {
    /// Where the commands are played
    #[arg(long, default_value = "end-simulation")]
    pub playback: Playback,
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, args: Args) -> Outcome<App> {
    let mut scene = Tree::new();
    for i in 0..1000 {
        let place = 1.5 * Vec3::new((i % 40 - 20) as f32, 0.0, (i / 40 - 12) as f32);
        scene.add(cubes::cube("Unit").with_position(place).with(Health(i % 10 - 2)));
    }
    cubes::load(&scene, &mut world)?;

    let mut schedule = Schedule::new();
    match args.playback {
        Playback::AtOnce => schedule.add(ReapAtOnceSystem),
        Playback::EndSimulation => schedule.add(ReapAtEndSystem),
        Playback::OwnPoint => schedule.add_all((ReapAtBurialSystem, Burial)),
    };
    let app = App::new(world, schedule, |world| {
        Ok(format!("{} of 1000 units are left", world.query::<&Health, ()>().count()))
    });
    Ok(app.hashing::<Health>())
}

fn main() -> ExitCode {
    app::run(build)
}
