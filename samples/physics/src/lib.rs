//! A plugin that puts the physics engine rapier3d behind components.
//!
//! Hooks give each [`RigidBody`] a body in the engine and free it again, however the component comes and goes. The engine
//! is a resource that is `Clone`, so a snapshot rolls it back with the entities.

#![forbid(unsafe_code)]

mod body;
mod engine;

pub use body::{Motion, RigidBody};
use ecs_core::Error;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
pub use engine::Physics;

/// Simulates each [`RigidBody`] in the fixed step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PhysicsPlugin {
    /// In metres per second squared.
    pub gravity: Vec3,
}

impl Default for PhysicsPlugin {
    fn default() -> Self {
        Self { gravity: Vec3::new(0.0, -9.81, 0.0) }
    }
}

impl Plugin for PhysicsPlugin {
    fn dependencies(&self, plugins: &mut Plugins) {
        plugins.add(TransformSystems);
    }

    fn set_up(&self, world: &mut World) -> Result<(), Error> {
        world.insert_resource(Physics::new(self.gravity));
        Ok(())
    }

    fn add_systems(&self, schedule: &mut Schedule) {
        schedule.add_all((StepSystem, FollowBodiesSystem));
    }
}

/// The plugin's systems. Push bodies before it, and read their poses after it.
#[system_group(group = FixedStep)]
pub struct PhysicsStep;

#[system(once, group = PhysicsStep)]
fn step(mut physics: ResMut<Physics>, time: Time) {
    physics.0.integration_parameters.dt = time.delta();
    physics.0.step();
}

#[system(parallel, group = PhysicsStep, after = StepSystem)]
fn follow_bodies(transform: &mut LocalTransform, body: &RigidBody, physics: Res<Physics>) {
    if let Some(body) = physics.body(body) {
        transform.position = body.translation().convert();
        transform.rotation = body.rotation().convert();
    }
}
