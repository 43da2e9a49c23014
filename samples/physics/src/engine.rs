//! The engine's world as a resource, which snapshots copy and checksums read.

use ecs_core::StateHasher;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use rapier3d::prelude::{self as rapier, PhysicsWorld};

use crate::RigidBody;

/// The engine.
#[derive(Resource)]
pub struct Physics(pub(crate) PhysicsWorld);

impl Physics {
    pub(crate) fn new(gravity: Vec3) -> Self {
        Self(PhysicsWorld { gravity: gravity.convert(), ..PhysicsWorld::default() })
    }

    /// How many bodies the engine has.
    pub fn body_count(&self) -> usize {
        self.0.bodies.len()
    }

    /// The engine's side of a component.
    pub fn body(&self, body: &RigidBody) -> Option<&rapier::RigidBody> {
        self.0.bodies.get(body.handle?)
    }

    /// The same, to push it.
    pub fn body_mut(&mut self, body: &RigidBody) -> Option<&mut rapier::RigidBody> {
        self.0.bodies.get_mut(body.handle?)
    }
}

/// What it does not name is working memory.
impl Clone for Physics {
    fn clone(&self) -> Self {
        let world = &self.0;
        Self(PhysicsWorld {
            gravity: world.gravity,
            integration_parameters: world.integration_parameters,
            islands: world.islands.clone(),
            broad_phase: world.broad_phase.clone(),
            narrow_phase: world.narrow_phase.clone(),
            bodies: world.bodies.clone(),
            colliders: world.colliders.clone(),
            impulse_joints: world.impulse_joints.clone(),
            multibody_joints: world.multibody_joints.clone(),
            soft_bodies: world.soft_bodies.clone(),
            ..PhysicsWorld::default()
        })
    }
}

/// A difference in the contacts shows in the velocities a tick later.
impl StateHash for Physics {
    fn state_hash(&self, hasher: &mut StateHasher) {
        self.0.gravity.to_array().state_hash(hasher);
        for (handle, body) in self.0.rigid_bodies() {
            let vectors =
                [body.translation(), body.linvel(), body.angvel()].map(|it| it.to_array());
            let rotation = body.rotation().to_array();
            (handle.into_raw_parts(), vectors, rotation, body.is_sleeping()).state_hash(hasher);
        }
    }
}
