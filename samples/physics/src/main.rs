//! A plugin on another crate's physics engine: boxes tumble onto a table, and some fall off.

use std::process::ExitCode;

use clap::Args;
use ecs_baking::MeshIndex;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use physics_plugin::{Motion, Physics, PhysicsPlugin, PhysicsStep, RigidBody};
use samples::cli::count;
use samples::prelude::*;

const CUBE: MeshIndex = MeshIndex { file: 0, mesh: 0 };
/// The boxes along one side of a layer.
const SIDE: usize = 7;

/// The arguments of this sample.
#[derive(Args, Clone, Copy, Debug)]
#[command(about = None, long_about = None)]
pub struct Options {
    /// Boxes to drop
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = count(100_000))]
    pub boxes: usize,
}

#[system(parallel, group = FixedStep, after = PhysicsStep, filter = With<RigidBody>)]
fn clear_away(entity: Entity, transform: &LocalTransform, mut commands: Commands) {
    if transform.position.y < -10.0 {
        commands.despawn(entity);
    }
}

/// Each layer is shifted and turned a little, so that the stack topples.
fn start_of(index: usize) -> LocalTransform {
    let [x, z, layer] =
        [index % SIDE, index / SIDE % SIDE, index / (SIDE * SIDE)].map(|it| it as f32);
    let across = |place: f32| 1.5 * (place - 0.5 * (SIDE - 1) as f32) + 0.4 * (layer % 3.0 - 1.0);
    let rotation = LocalTransform::IDENTITY.rotate_x(0.2).rotate_y(0.1 * (layer % 4.0)).rotation;
    LocalTransform { rotation, ..LocalTransform::from_xyz(across(x), 3.0 + 1.6 * layer, across(z)) }
}

/// Adds the plugin, the table and the boxes.
pub fn build(mut world: World, Options { boxes }: Options) -> Outcome<App> {
    let mut schedule = Schedule::new();
    schedule.add_plugin(&mut world, PhysicsPlugin::default())?.add(ClearAwaySystem);

    let size = Vec3::new(26.0, 1.0, 26.0);
    let looks = (CUBE, Color([0.35; 3]), PostTransformMatrix(Mat4::from_scale(size)));
    world.spawn((RigidBody::cuboid(Motion::Fixed, size), looks));
    world.spawn_batch((0..boxes).map(|index| {
        let color = [Color::RED, Color::WHITE, Color::BLUE][index / (SIDE * SIDE) % 3];
        (RigidBody::cuboid(Motion::Dynamic, Vec3::ONE), start_of(index), CUBE, color)
    }));
    Ok(App::new(world, schedule, move |world| {
        let left = world.resource::<Physics>()?.body_count() - 1;
        Ok(format!("{left} of {boxes} boxes are left, and {} fell off the table", boxes - left))
    }))
}

fn main() -> ExitCode {
    app::run(build)
}
