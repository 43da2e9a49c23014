//! The smallest system: a loop over a query, on the main thread.
//!
//! Only the big cube has a `RotationSpeed`. The small one turns with it because it is its child.

use std::process::ExitCode;

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

#[system]
fn rotate(time: Time, cubes: Query<(&mut LocalTransform, &RotationSpeed)>) {
    for (transform, speed) in cubes {
        *transform = transform.rotate_y(speed.radians_per_second * time.delta());
    }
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
