//! Every entity against every other: a parallel job that also reads its own query as a whole.
//!
//! Two rows of boxes pass through each other, and are tinted while they touch.

use std::process::ExitCode;

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

#[derive(Component, Clone, Copy, Debug)]
struct Velocity(Vec3);

/// The colour of a box that touches no other.
#[derive(Component, Clone, Copy, Debug)]
pub struct OwnColor(pub Color);

#[system(group = Initialization)]
fn spawn_rows(
    spawner: Single<&Spawner>,
    state: SystemState,
    mut commands: Commands<EndInitialization>,
) {
    state.set_enabled(false);
    for (side, color) in [(-1.0, Color::BLACK), (1.0, Color::WHITE)] {
        for row in 0..10 {
            let transform = LocalTransform::from_xyz(3.0 * side, 2.0 * row as f32 - 8.0, 0.0);
            let velocity = Velocity(-2.0 * side * Vec3::X);
            let entity = commands.instantiate(spawner.prefab);
            commands.insert(entity, (transform, velocity, color, OwnColor(color)));
        }
    }
}

#[system]
fn shuttle(time: Time, mut timer: Local<f32>, boxes: Query<(&mut LocalTransform, &mut Velocity)>) {
    *timer += time.delta();
    let turns_back = *timer > 3.0;
    if turns_back {
        *timer = 0.0;
    }
    for (transform, velocity) in boxes {
        if turns_back {
            velocity.0 = -velocity.0;
        }
        transform.position += velocity.0 * time.delta();
    }
}

/// It writes only its own box's colour and nobody's position, so any thread may read all positions.
#[system(parallel, after = ShuttleSystem)]
fn tint_touching(
    this: Entity,
    transform: &LocalTransform,
    own: &OwnColor,
    color: &mut Color,
    boxes: Query<(Entity, &LocalTransform), With<OwnColor>>,
) {
    *color = own.0;
    let mut others = boxes.iter().filter(|&(other, _)| other != this);
    if others.any(|(_, other)| other.position.distance_squared(transform.position) < 1.0) {
        color.0[1] = 0.5;
    }
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, _: NoArgs) -> Outcome<App> {
    spawner::load(cubes::cube("Box"), &mut world)?;
    let mut schedule = Schedule::new();
    schedule.add_all((SpawnRowsSystem, ShuttleSystem, TintTouchingSystem));
    schedule.add_all(TransformSystems);
    Ok(App::new(world, schedule, |world| {
        let boxes = world.query::<(&Color, &OwnColor), ()>();
        let touching = boxes.iter().filter(|&(&color, own)| color != own.0).count();
        Ok(format!("{touching} of {} boxes touch another", boxes.count()))
    }))
}

fn main() -> ExitCode {
    app::run(build)
}
