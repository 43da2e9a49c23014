//! Changing a hierarchy: four cubes leave a turning parent and rejoin it, every 0.7 seconds.
//!
//! Insert or remove `Parent`, and the parent's `Buffer<Child>` follows at once.

use std::process::ExitCode;

use ecs_baking::Tree;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

const INTERVAL: f32 = 0.7;

/// Plays the changes in time for this frame's world matrices.
#[playback_point(after = Reparent, before = Transform)]
struct BeforeTransforms;

#[derive(Clone)]
struct Reparent {
    timer: f32,
}

#[system(after = RotateSystem)]
impl Reparent {
    fn update(
        &mut self,
        time: Time,
        rotator: Single<(Entity, Has<Buffer<Child>>), With<RotationSpeed>>,
        others: Query<Entity, (With<LocalTransform>, Without<RotationSpeed>)>,
        mut commands: Commands<BeforeTransforms>,
    ) {
        self.timer -= time.delta();
        if self.timer > 0.0 {
            return;
        }
        self.timer = INTERVAL;
        let (root, has_children) = *rotator;
        if has_children.get() {
            commands.unlink_sources::<Parent>(root);
        } else {
            others.iter().for_each(|cube| commands.insert(cube, Parent(root)));
        }
    }
}

#[system(parallel)]
fn rotate(transform: &mut LocalTransform, speed: &RotationSpeed, time: Time) {
    *transform = transform.rotate_y(speed.radians_per_second * time.delta());
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, _: NoArgs) -> Outcome<App> {
    let mut scene = Tree::new();
    let root = scene.add(cubes::spinner("Cube"));
    for place in [[0.0, 0.5, 0.0], [-0.74, 1.44, -0.65], [0.0, 1.85, 0.31], [0.75, 2.75, 0.0]] {
        let child = cubes::cube("Child").with_position(place).with_scale([0.5; 3]);
        scene.add_child(root, child.with(Color::BLUE));
    }
    cubes::load(&scene, &mut world)?;

    let mut schedule = Schedule::new();
    schedule.add_all((RotateSystem, Reparent { timer: INTERVAL }, BeforeTransforms));
    schedule.add_all(TransformSystems);
    Ok(App::new(world, schedule, |world| {
        let attached = world.query::<&Parent, ()>().count();
        Ok(format!("{attached} of 4 cubes are attached\n{}", cubes::report(world)?))
    }))
}

fn main() -> ExitCode {
    app::run(build)
}
