//! A transform type of your own, here a 2D one, with hierarchies that work as before.
//!
//! Joining the write group of `LocalToWorld` keeps the stock system off these entities, and
//! `LocalMatrix` tells propagation how to place them instead.

use std::process::ExitCode;

use ecs_baking::prelude::*;
use ecs_baking::{Node, Tree};
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

/// Where an entity is in the XY plane, relative to its parent.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[write_group(LocalToWorld)]
pub struct LocalTransform2D {
    position: Vec2,
    scale: f32,
    degrees: f32,
}

impl LocalTransform2D {
    /// Changes nothing.
    pub const IDENTITY: Self = Self { position: Vec2::ZERO, scale: 1.0, degrees: 0.0 };
}

impl LocalMatrix for LocalTransform2D {
    fn local_matrix(&self) -> Mat4 {
        Mat4::from_scale_rotation_translation(
            Vec3::splat(self.scale),
            LocalTransform::IDENTITY.rotate_z(self.degrees.to_radians()).rotation,
            self.position.extend(0.0),
        )
    }
}

struct Transform2DAuthoring;

impl Bake for Transform2DAuthoring {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::MANUAL_OVERRIDE);
        baker.insert(entity, LocalTransform2D::IDENTITY);
        baker.insert(entity, LocalToWorld::IDENTITY);
        if let Some(parent) = baker.parent() {
            let parent = baker.entity_of(parent, TransformUsage::NONE)?;
            baker.insert(entity, Parent(parent));
        }
        Ok(())
    }
}

#[system(parallel, filter = Without<Parent>)]
fn sway(transform: &mut LocalTransform2D, time: Time) {
    let scale = math::sin(2.0 * time.elapsed()) as f32 + 1.0;
    transform.position.x = 2.0 * math::sin(time.elapsed()) as f32 - 1.0;
    transform.degrees += 180.0 * time.delta();
    transform.scale = if scale > 0.001 { scale } else { 0.0 };
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, _: NoArgs) -> Outcome<App> {
    let mut scene = Tree::new();
    let circle = scene.add(Node::new("Circle").with(Transform2DAuthoring));
    // Only the child is visible, so all that you see has come down the hierarchy.
    scene.add_child(circle, cubes::cube("Triangle").with(Transform2DAuthoring));
    cubes::load(&scene, &mut world)?;

    let mut schedule = Schedule::new();
    schedule.add(SwaySystem).add_all(TransformSystems);
    schedule.add(CustomTransformSystem::<LocalTransform2D>::default());
    Ok(App::new(world, schedule, |world| {
        let shapes = world.query::<(&NodeName, &LocalToWorld), ()>();
        let lines = shapes.iter().map(|(name, matrix)| {
            format!("{name} is at {:.2}, and its X axis is {:.2}", matrix.position(), matrix.left())
        });
        Ok(lines.collect::<Vec<_>>().join("\n"))
    }))
}

fn main() -> ExitCode {
    app::run(build)
}
