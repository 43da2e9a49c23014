//! World matrices, and the links of a hierarchy.

use bytemuck::{Pod, Zeroable};
#[cfg(feature = "serde")]
use ecs_core::World;
use ecs_core::{Buffer, Component, Entity, Or, With};
use glam::{Mat4, Quat, Vec3};

#[cfg(feature = "serde")]
use crate::marks::Marks;
use crate::math::rotation_of;

/// The matrix from an entity's own space to the world's. The `Transform` group computes it.
///
/// It is transparent and `Pod`, so a chunk's column can be handed to a GPU as it is.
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
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[component(track_rows)]
#[repr(transparent)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.post_transform_matrix"))]
pub struct PostTransformMatrix(pub Mat4);

/// Makes an entity's transform relative to another entity. Insert, change or remove it freely.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(track_rows)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.parent"))]
pub struct Parent(pub Entity);

/// An element of `Buffer<Child>`, which the `Transform` group derives from [`Parent`].
///
/// Children are listed in the order they were attached. An entity without any has no buffer.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[component(buffer = 2, cleanup, derived)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.child", after_load = relink))]
pub struct Child(pub Entity);

/// The parent in whose `Buffer<Child>` the entity is listed, or null. Propagation follows this and
/// not `Parent`, so that going up and going down agree whenever `Parent` was written.
#[derive(Component, Clone, Copy, Debug)]
#[component(cleanup, derived, track_rows, no_save)]
pub(crate) struct PreviousParent(pub(crate) Entity);

/// Stands beside each `PreviousParent`. Its version says when the links were last taken into account.
#[derive(Component, Clone, Copy, Debug)]
#[component(cleanup, derived, no_save)]
pub(crate) struct Settled;

pub(crate) type Children = Buffer<Child>;
/// The entities that a list of children names, or that have one.
pub(crate) type InTree = Or<(With<PreviousParent>, With<Children>)>;

/// Rebuilds the bookkeeping of a hierarchy that was loaded from a save.
///
/// A save holds `Buffer<Child>` only for the order of siblings. A list may be out of date, name
/// entities that were not saved, or come from another program, so only the entries that agree with
/// `Parent` and lie under a root are kept. `ParentSystem` takes any other `Parent` for a new link.
#[cfg(feature = "serde")]
fn relink(world: &mut World, loaded: &[Entity]) {
    const LISTED: u8 = 1;
    const UNDER_ROOT: u8 = 2;

    let mut marks = Marks::default();
    let mut kept = Vec::new();
    for &parent in loaded {
        let Some(children) = world.get::<Buffer<Child>>(parent) else { continue };
        for &child in children {
            if world.get(child.0) == Some(&Parent(parent)) && marks.get(child.0) == 0 {
                marks.set(child.0, LISTED);
                kept.push(child);
            }
        }
        world.set(parent, kept.drain(..).collect::<Buffer<Child>>()).expect("it has a list");
    }

    let mut above: Vec<_> = loaded.iter().copied().filter(|&it| marks.get(it) == 0).collect();
    while let Some(parent) = above.pop() {
        for child in world.get::<Buffer<Child>>(parent).into_iter().flatten() {
            marks.set(child.0, UNDER_ROOT);
            above.push(child.0);
        }
    }

    for &entity in loaded {
        if let (UNDER_ROOT, Some(&Parent(parent))) = (marks.get(entity), world.get(entity)) {
            world.insert(entity, (PreviousParent(parent), Settled)).expect("it exists");
        }
        let in_cycle = marks.get(entity) == LISTED;
        if world.get::<Buffer<Child>>(entity).is_some_and(|list| in_cycle || list.is_empty()) {
            world.remove::<Buffer<Child>>(entity).expect("it exists");
        }
    }
}
