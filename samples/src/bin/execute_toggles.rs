//! One world for several samples: `Schedule::bootstrap` finds every system of the program, and
//! each runs only while the scene has its tag.

use std::process::ExitCode;

use ecs_baking::Node;
use ecs_baking::prelude::*;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

#[derive(Component, Clone, Debug)]
struct RunMainThread;

#[derive(Component, Clone, Debug)]
struct RunJobEntity;

#[derive(Component, Clone, Debug)]
struct RunJobChunk;

#[derive(Component, Clone, Debug)]
struct RunAspects;

/// Runs the samples that are ticked, all on one cube.
#[derive(clap::Args)]
struct ExecuteAuthoring {
    /// The samples to tick, separated by commas; the flag alone ticks none
    #[arg(long, num_args = 0.., value_delimiter = ',', default_value = "main-thread,aspects")]
    run: Vec<Sample>,
}

#[derive(clap::ValueEnum, Clone, Copy)]
enum Sample {
    MainThread,
    JobEntity,
    JobChunk,
    Aspects,
}

impl Bake for ExecuteAuthoring {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::NONE);
        for sample in &self.run {
            match sample {
                Sample::MainThread => baker.insert(entity, RunMainThread),
                Sample::JobEntity => baker.insert(entity, RunJobEntity),
                Sample::JobChunk => baker.insert(entity, RunJobChunk),
                Sample::Aspects => baker.insert(entity, RunAspects),
            }
        }
        Ok(())
    }
}

#[system(require = RunMainThread)]
fn rotate_on_main_thread(time: Time, cubes: Query<(&mut LocalTransform, &RotationSpeed)>) {
    for (transform, speed) in cubes {
        rotate(transform, speed, time);
    }
}

#[system(parallel, require = RunJobEntity)]
fn rotate(transform: &mut LocalTransform, speed: &RotationSpeed, time: Time) {
    *transform = transform.rotate_y(speed.radians_per_second * time.delta());
}

struct RotateChunk;

#[job(chunk)]
impl RotateChunk {
    fn execute(&self, transforms: &mut [LocalTransform], speeds: &[RotationSpeed], time: Time) {
        for (transform, speed) in transforms.iter_mut().zip(speeds) {
            rotate(transform, speed, time);
        }
    }
}

#[system(require = RunJobChunk)]
fn rotate_by_chunk(mut jobs: Jobs<RotateChunk>) {
    jobs.parallel(RotateChunk);
}

#[aspect]
struct VerticalMovement<'a> {
    transform: &'a mut LocalTransform,
    speed: &'a RotationSpeed,
}

#[system(parallel, require = RunAspects)]
fn bob(cube: VerticalMovement, time: Time) {
    let phase = time.elapsed() * f64::from(cube.speed.radians_per_second);
    cube.transform.position.y = math::sin(phase) as f32;
}

fn build(mut world: World, toggles: ExecuteAuthoring) -> Outcome<App> {
    let mut scene = cubes::hello_cube();
    scene.add(Node::new("Execute").with(toggles));
    let toggles = cubes::load(&scene, &mut world)?.find("Execute").expect("its baker asks for it");

    Ok(App::new(world, Schedule::bootstrap(), move |world| {
        let cubes = cubes::report(world)?;
        Ok(format!("{:?}\n{cubes}", world.debug(toggles)))
    }))
}

fn main() -> ExitCode {
    app::run(build)
}
