//! An entity job: the body of a loop, which runs on all threads while later systems start.
//!
//! The parameters of `execute` are the job's query, and also say which other jobs it waits for.

use std::process::ExitCode;

use ecs_baking::Tree;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

struct RotateAndStretch {
    delta: f32,
    height: f32,
}

#[job]
impl RotateAndStretch {
    fn execute(
        &self,
        transform: &mut LocalTransform,
        speed: &RotationSpeed,
        stretch: Option<&mut PostTransformMatrix>,
    ) {
        *transform = transform.rotate_y(speed.radians_per_second * self.delta);
        if let Some(stretch) = stretch {
            stretch.0 = Mat4::from_scale(Vec3::new(1.0, self.height, 1.0));
        }
    }
}

#[system]
fn rotate(time: Time, mut jobs: Jobs<RotateAndStretch>) {
    jobs.parallel(RotateAndStretch {
        delta: time.delta(),
        height: math::sin(time.elapsed()) as f32,
    });
}

/// Turns a cube from an entity job.
#[derive(clap::Args)]
pub struct Args {
    /// Make the cube taller than wide, which bakes to a PostTransformMatrix for the job to change
    #[arg(long)]
    pub stretch: bool,
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, args: Args) -> Outcome<App> {
    let mut scene = Tree::new();
    let height = if args.stretch { 2.0 } else { 1.0 };
    cubes::add_stack(&mut scene, cubes::spinner("Cube").with_scale([1.0, height, 1.0]));
    cubes::load(&scene, &mut world)?;

    let mut schedule = Schedule::new();
    schedule.add(RotateSystem).add_all(TransformSystems);
    Ok(App::new(world, schedule, cubes::report))
}

fn main() -> ExitCode {
    app::run(build)
}
