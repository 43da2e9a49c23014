//! Positions, rotations and hierarchies for `ecs-core`.

#![forbid(unsafe_code)]

mod components;
mod local_transform;
mod math;

pub use components::{Child, LocalToWorld, Parent, PostTransformMatrix};
pub use glam;
pub use local_transform::LocalTransform;

/// What most programs need: `use ecs_transforms::prelude::*`.
pub mod prelude {
    pub use glam::{Mat4, Quat, Vec2, Vec3};

    pub use crate::{Child, LocalToWorld, LocalTransform, Parent, PostTransformMatrix};
}
