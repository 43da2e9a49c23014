//! A chunk job: it gets up to 128 entities at a time, with each component as a slice.
//!
//! Use one when there is work to do once per chunk, or to write the inner loop yourself.

use std::process::ExitCode;

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

struct Rotate {
    delta: f32,
}

#[job(chunk)]
impl Rotate {
    fn execute(&self, chunk: Chunk, transforms: &mut [LocalTransform], speeds: &[RotationSpeed]) {
        // The slices hold every row. With an enableable component, loop over `chunk.enabled()`.
        assert!(chunk.all_enabled());
        for (transform, speed) in transforms.iter_mut().zip(speeds) {
            *transform = transform.rotate_y(speed.radians_per_second * self.delta);
        }
    }
}

#[system]
fn rotate(time: Time, mut jobs: Jobs<Rotate>) {
    jobs.parallel(Rotate { delta: time.delta() });
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, _: NoArgs) -> Outcome<App> {
    cubes::load(&cubes::hello_cube(), &mut world)?;
    let mut schedule = Schedule::new();
    schedule.add(RotateSystem).add_all(TransformSystems);
    Ok(App::new(world, schedule, cubes::report))
}

fn main() -> ExitCode {
    app::run(build)
}
