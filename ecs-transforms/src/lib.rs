//! Positions, rotations and hierarchies for `ecs-core`.
//!
//! Give an entity a [`LocalTransform`], which brings a [`LocalToWorld`] with it, and perhaps a [`Parent`]. Once the
//! `Transform` group has run, every `LocalToWorld` is up to date.
//!
//! ```
//! use ecs_core::prelude::*;
//! use ecs_transforms::prelude::*;
//!
//! let mut world = World::new();
//! let ship = world.spawn(LocalTransform::from_xyz(10.0, 0.0, 0.0));
//! let mast = world.spawn((LocalTransform::from_xyz(0.0, 2.0, 0.0), Parent(ship)));
//!
//! let mut schedule = Schedule::new();
//! schedule.add_all(TransformSystems);
//! schedule.update(&mut world, 1.0 / 60.0)?;
//! assert_eq!(world.get::<LocalToWorld>(mast).unwrap().position(), Vec3::new(10.0, 2.0, 0.0));
//! # Ok::<(), ecs_core::Error>(())
//! ```

#![forbid(unsafe_code)]

// The helpers that the tests share name this crate.
#[cfg(test)]
extern crate self as ecs_transforms;

// Each group of modules uses only itself and those before it.
#[cfg(feature = "mint")]
mod convert;
mod error;
mod math;
mod sealed;

mod components;
mod local_transform;

mod custom;
mod source;

mod parent_system;
mod traverse;

mod branches;
mod guests;
mod overwritten;
mod progress;
mod propagate;
mod rows;
mod topmost;
mod walk;

mod custom_system;
mod edit;
mod interpolation;
mod world_matrix;

#[cfg(test)]
mod tests;

pub use components::{Child, LocalToWorld, Parent, PostTransformMatrix};
#[cfg(feature = "mint")]
pub use convert::Convert;
pub use custom::{CustomTransformSystem, LocalMatrix};
pub use edit::{EditHierarchy, HierarchyCommands};
pub use error::TransformError;
pub use glam;
pub use interpolation::{Interpolated, Interpolation};
pub use local_transform::LocalTransform;
pub use parent_system::ParentSystem;
pub use propagate::LocalToWorldSystem;
pub use traverse::{Ancestors, Descendants};
pub use world_matrix::WorldMatrix;

use ecs_core::{Plugin, Schedule, Systems};

/// [`ParentSystem`] and [`LocalToWorldSystem`], as a [`Plugin`]. It sets up nothing in the world, so
/// [`Schedule::add_all`] takes it too.
///
/// See [`LocalToWorld`] for an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TransformSystems;

impl Systems for TransformSystems {
    fn add_to(self, schedule: &mut Schedule) {
        self.add_systems(schedule);
    }
}

impl Plugin for TransformSystems {
    fn add_systems(&self, schedule: &mut Schedule) {
        if !schedule.contains::<ParentSystem>() {
            schedule.add(ParentSystem::default());
        }
        if !schedule.contains::<LocalToWorldSystem>() {
            schedule.add(LocalToWorldSystem::default());
        }
    }
}

/// What most programs need: `use ecs_transforms::prelude::*`.
pub mod prelude {
    pub use glam::{Mat4, Quat, Vec2, Vec3};

    #[cfg(feature = "mint")]
    pub use crate::Convert;
    pub use crate::{
        Ancestors, Child, CustomTransformSystem, Descendants, EditHierarchy, HierarchyCommands,
        Interpolated, Interpolation, LocalMatrix, LocalToWorld, LocalTransform, Parent,
        PostTransformMatrix, TransformSystems, WorldMatrix,
    };
}
