//! World matrices, and the links of a hierarchy.

use bytemuck::{Pod, Zeroable};
use ecs_core::{Absent, Buffer, Component, Entity, Or, With};
use glam::{Mat4, Quat, Vec3};

use crate::math::rotation_of;

/// The matrix from an entity's own space to the world's. The `Transform` group computes it.
///
/// It is transparent and `Pod`, so a chunk's column can be handed to a GPU as it is.
///
/// ```
/// # use ecs_core::prelude::*;
/// # use ecs_transforms::prelude::*;
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// let giant = world.spawn(LocalTransform::from_xyz(10.0, 0.0, 0.0).with_scale(2.0));
/// let hat = world.spawn((LocalTransform::from_xyz(0.0, 2.0, 0.0), Parent(giant)));
/// schedule.add_all(TransformSystems).update(&mut world, 0.01)?;
///
/// let placed = world.get::<LocalToWorld>(hat).unwrap();
/// assert_eq!(placed.position(), Vec3::new(10.0, 4.0, 0.0));
/// assert_eq!(placed.forward(), 2.0 * Vec3::Z);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[component(track_rows)]
#[repr(transparent)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.local_to_world"))]
pub struct LocalToWorld(pub Mat4);

impl LocalToWorld {
    /// Changes nothing.
    pub const IDENTITY: Self = Self(Mat4::IDENTITY);

    /// The entity's origin.
    #[inline]
    pub fn position(&self) -> Vec3 {
        self.0.w_axis.truncate()
    }

    /// Its +Z axis, with the scale in its length.
    #[inline]
    pub fn forward(&self) -> Vec3 {
        self.0.z_axis.truncate()
    }

    /// Its -Z axis, with the scale in its length.
    #[inline]
    pub fn back(&self) -> Vec3 {
        -self.forward()
    }

    /// Its +Y axis, with the scale in its length.
    #[inline]
    pub fn up(&self) -> Vec3 {
        self.0.y_axis.truncate()
    }

    /// Its -Y axis, with the scale in its length.
    #[inline]
    pub fn down(&self) -> Vec3 {
        -self.up()
    }

    /// Its +X axis, with the scale in its length: the model's own left.
    #[inline]
    pub fn left(&self) -> Vec3 {
        self.0.x_axis.truncate()
    }

    /// Its -X axis, with the scale in its length: the model's own right.
    #[inline]
    pub fn right(&self) -> Vec3 {
        -self.left()
    }

    /// The rotation of its axes, once they are made orthonormal. It is finite even at scale zero.
    pub fn rotation(&self) -> Quat {
        rotation_of(&self.0)
    }
}

/// What a [`LocalTransform`](crate::LocalTransform) cannot hold: a scale that differs by axis, or a
/// shear. It is applied first, and children inherit it.
///
/// ```
/// # use ecs_core::prelude::*;
/// # use ecs_transforms::prelude::*;
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// let squash = PostTransformMatrix(Mat4::from_scale(Vec3::new(1.0, 0.5, 1.0)));
/// let slime = world.spawn((LocalTransform::IDENTITY, squash));
/// schedule.add_all(TransformSystems).update(&mut world, 0.01)?;
/// assert_eq!(world.get::<LocalToWorld>(slime).unwrap().up(), 0.5 * Vec3::Y);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[component(track_rows)]
#[repr(transparent)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.post_transform_matrix"))]
pub struct PostTransformMatrix(pub Mat4);

/// Makes an entity's transform relative to another entity, which lists it in its `Buffer<Child>` and takes it along
/// when it is despawned, copied, deactivated or saved. Insert, set or remove it freely; a cycle is refused.
///
/// ```
/// # use ecs_core::prelude::*;
/// # use ecs_transforms::prelude::*;
/// # let mut world = World::new();
/// let ship = world.spawn(LocalTransform::from_xyz(10.0, 0.0, 0.0));
/// let mast = world.spawn((LocalTransform::from_xyz(0.0, 2.0, 0.0), Parent(ship)));
/// assert_eq!(world.get::<Buffer<Child>>(ship).unwrap()[0].0, mast);
/// world.despawn(ship)?;
/// assert!(!world.contains(mast));
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(link, owned, acyclic, sources = Child, track_rows)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.parent", save_sources = "ecs.child"))]
pub struct Parent(pub Entity);

pub(crate) type Children = Buffer<Child>;
/// The entities that have a parent or children.
pub(crate) type InTree = Or<(With<Parent>, With<Children>)>;
/// An entity within a tree that has no matrix, and so passes its parent's on.
pub(crate) type Folder = (With<Parent>, With<Children>, Absent<LocalToWorld>);
