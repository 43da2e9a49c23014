//! The component, and the hooks that keep the engine in step with it.

use ecs_core::Error;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use rapier3d::prelude::{ColliderBuilder, Pose, RigidBodyBuilder, RigidBodyHandle};

use crate::Physics;

/// Whether a body moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, StateHash)]
pub enum Motion {
    /// Gravity and other bodies move it.
    Dynamic,
    /// It stays where it is.
    Fixed,
}

/// A box that collides, for an entity without a parent. It starts at the entity's `LocalTransform`, and from then on sets
/// that. To put it elsewhere, insert both again.
#[derive(Component, Clone, Copy, Debug)]
#[component(requires(LocalTransform), on_insert = add_body, on_discard = remove_body)]
pub struct RigidBody {
    motion: Motion,
    size: Vec3,
    /// A prefab has none.
    #[state_hash(with = std::hash::Hash::hash)]
    pub(crate) handle: Option<RigidBodyHandle>,
}

impl RigidBody {
    /// `size` has the lengths of its edges.
    pub fn cuboid(motion: Motion, size: Vec3) -> Self {
        Self { motion, size, handle: None }
    }
}

fn add_body(body: &mut RigidBody, entity: Entity, mut hook: Hook) -> Result<(), Error> {
    // A copy comes with the handle of its original.
    body.handle = None;
    if hook.has::<Prefab>(entity) {
        return Ok(());
    }
    let transform = *hook.get::<LocalTransform>(entity).expect("it is required");
    let pose = Pose::from_parts(transform.position.convert(), transform.rotation.convert());
    let builder = match body.motion {
        Motion::Dynamic => RigidBodyBuilder::dynamic(),
        Motion::Fixed => RigidBodyBuilder::fixed(),
    };
    let half = 0.5 * body.size;
    let shape = ColliderBuilder::cuboid(half.x, half.y, half.z);
    body.handle = Some(hook.resource_mut::<Physics>()?.0.insert(builder.pose(pose), shape).0);
    Ok(())
}

fn remove_body(body: &mut RigidBody, _: Entity, mut hook: Hook) -> Result<(), Error> {
    if let Some(handle) = body.handle.take() {
        hook.resource_mut::<Physics>()?.0.remove_body(handle);
    }
    Ok(())
}
