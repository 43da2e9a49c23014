//! An aspect: several components of one entity under one name, with methods.

use std::process::ExitCode;

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

#[aspect]
struct VerticalMovement<'a> {
    transform: &'a mut LocalTransform,
    speed: &'a RotationSpeed,
}

impl VerticalMovement<'_> {
    fn bob(&mut self, elapsed: f64) {
        let phase = elapsed * f64::from(self.speed.radians_per_second);
        self.transform.position.y = math::sin(phase) as f32;
    }
}

#[system]
fn rotate(time: Time, cubes: Query<(&mut LocalTransform, &RotationSpeed)>) {
    for (transform, speed) in cubes {
        *transform = transform.rotate_y(speed.radians_per_second * time.delta());
    }
}

#[system(after = RotateSystem)]
fn bob(time: Time, cubes: Query<VerticalMovement>) {
    for mut cube in cubes {
        cube.bob(time.elapsed());
    }
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, _: NoArgs) -> Outcome<App> {
    cubes::load(&cubes::hello_cube(), &mut world)?;
    let mut schedule = Schedule::new();
    schedule.add_all((RotateSystem, BobSystem)).add_all(TransformSystems);
    Ok(App::new(world, schedule, cubes::report))
}

fn main() -> ExitCode {
    app::run(build)
}
