//! A write group: take over a component from a system that you cannot change.
//!
//! The stock system writes `Rotation` and knows nothing of `AngleAxis`. Its `WriteGroups` filter
//! still makes it pass over every entity that has one.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};
use std::process::ExitCode;

use ecs_baking::Tree;
use ecs_baking::prelude::*;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

/// What both systems write.
#[derive(Component, Bake, Clone, Copy, Debug, Default)]
pub struct Rotation(pub Quat);

/// The stock input: radians about Z.
#[derive(Component, Bake, Clone, Copy, Debug)]
#[write_group(Rotation)]
pub struct Tilt(pub f32);

/// The stock system.
#[system(parallel, filter = WriteGroups)]
pub fn apply_tilt(rotation: &mut Rotation, tilt: &Tilt) {
    rotation.0 = LocalTransform::IDENTITY.rotate_z(tilt.0).rotation;
}

/// Our input, which claims `Rotation` on the entities that have it.
#[derive(Component, Bake, Clone, Copy, Debug)]
#[write_group(Rotation)]
pub struct AngleAxis {
    angle: f32,
    axis: Vec3,
}

/// Our system. It needs no order relative to the stock one, since they never share an entity.
#[system(parallel)]
pub fn apply_angle_axis(rotation: &mut Rotation, input: &AngleAxis) {
    let (sin, cos) = math::sin_cos(0.5 * input.angle);
    rotation.0 = Quat::from_vec4((sin * input.axis.normalize()).extend(cos));
}

#[system(parallel, after = (ApplyTiltSystem, ApplyAngleAxisSystem))]
fn show(rotation: &Rotation, transform: &mut LocalTransform) {
    transform.rotation = rotation.0;
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, _: NoArgs) -> Outcome<App> {
    let tilted = |name, x| {
        let cube = cubes::cube(name).with_position([x, 0.0, 0.0]);
        cube.with(Rotation::default()).with(Tilt(FRAC_PI_4))
    };
    let ours = AngleAxis { angle: FRAC_PI_2, axis: Vec3::new(0.0, 2.0, 0.0) };
    let mut scene = Tree::new();
    cubes::add_stack(&mut scene, tilted("Stock", -1.5));
    cubes::add_stack(&mut scene, tilted("Overridden", 1.5).with(ours));
    cubes::load(&scene, &mut world)?;

    let mut schedule = Schedule::new();
    schedule.add_all((ApplyAngleAxisSystem, ApplyTiltSystem, ShowSystem)).add_all(TransformSystems);
    Ok(App::new(world, schedule, |world| {
        let cubes = world.query::<(&NodeName, &Rotation), ()>();
        let lines = cubes.iter().map(|(name, turn)| format!("{name} has rotation {:.4}", turn.0));
        Ok(lines.collect::<Vec<_>>().join("\n"))
    }))
}

fn main() -> ExitCode {
    app::run(build)
}
