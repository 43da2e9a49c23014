//! The world matrix of one entity, between two updates.

use ecs_core::QueryFilter;
use ecs_core::prelude::*;
use glam::Mat4;

use crate::custom::matrix_reader;
use crate::sealed::Sealed;
use crate::source::local_matrix;
use crate::{LocalToWorld, LocalTransform, Parent, PostTransformMatrix, TransformError};

/// Computes a world matrix now: on a [`World`], or on a
/// `Lookup<(&LocalTransform, Option<&PostTransformMatrix>, Option<&Parent>)>`.
///
/// ```
/// # use ecs_core::prelude::*;
/// # use ecs_transforms::prelude::*;
/// # let mut world = World::new();
/// let tank = world.spawn(LocalTransform::from_xyz(10.0, 0.0, 0.0));
/// let muzzle = world.spawn((LocalTransform::from_xyz(0.0, 1.0, 3.0), Parent(tank)));
/// let shot_from = world.compute_world_matrix(muzzle)?.transform_point3(Vec3::ZERO);
/// assert_eq!(shot_from, Vec3::new(10.0, 1.0, 3.0));
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub trait WorldMatrix: Sealed {
    /// The matrix that the `Transform` group would give the entity. It is current even when the
    /// entity's `LocalToWorld` is not. An entity with an override, or with no transform, counts with
    /// the matrix that it holds.
    ///
    /// # Errors
    ///
    /// If the entity is dead or has neither a transform nor a matrix. A lookup sees only `LocalTransform`s, so it also
    /// refuses an ancestor without one, an override and a custom type.
    fn compute_world_matrix(&self, entity: Entity) -> Result<Mat4, TransformError>;
}

/// What decides where an entity is.
pub(crate) enum Placement {
    /// A local matrix from a `LocalTransform`.
    Stock(Mat4),
    /// A local matrix from a custom type.
    Custom(Mat4),
    /// A world matrix that the group leaves alone.
    Held(Mat4),
}

pub(crate) fn placement(world: &World, entity: Entity) -> Result<Placement, TransformError> {
    let mut members = (world.components_of(entity))
        .filter(|it| it.is_in_write_group::<LocalToWorld>() && it.enabled() != Some(false));
    let post = world.get::<PostTransformMatrix>(entity);
    let computed = match (members.next(), members.next()) {
        (None, _) => {
            world.get::<LocalTransform>(entity).map(|it| Placement::Stock(local_matrix(it, post)))
        }
        (Some(only), None) => {
            let local = matrix_reader(only.ty()).and_then(|read| read(world, entity));
            local.map(|local| Placement::Custom(post.map_or(local, |post| local * post.0)))
        }
        (Some(_), Some(_)) => None,
    };
    let held = || world.get::<LocalToWorld>(entity).map(|held| Placement::Held(held.0));
    computed.or_else(held).ok_or(TransformError::NoTransform(entity))
}

fn multiply_down(
    entity: Entity,
    parent_of: impl Fn(Entity) -> Option<Entity>,
    placement_of: impl Fn(Entity) -> Result<Placement, TransformError>,
) -> Result<Mat4, TransformError> {
    let mut factors = Vec::new();
    for entity in std::iter::successors(Some(entity), |&child| parent_of(child)) {
        match placement_of(entity)? {
            Placement::Stock(local) | Placement::Custom(local) => factors.push(local),
            Placement::Held(world) => {
                factors.push(world);
                break;
            }
        }
    }
    Ok(factors.into_iter().rev().reduce(|above, local| above * local).unwrap_or_default())
}

/// Whether the `Transform` group passes the entity over.
pub(crate) fn is_hidden(world: &World, entity: Entity) -> bool {
    world.has::<Disabled>(entity) || world.has::<Prefab>(entity)
}

/// The matrix of `entity`, as it counts for itself or one under it. A hidden one is placed as it will be once it and
/// its ancestors are shown. Any other follows the matrix that a hidden ancestor holds.
pub(crate) fn world_matrix(
    world: &World,
    entity: Entity,
    is_for_hidden: bool,
) -> Result<Mat4, TransformError> {
    let parent_of = |child| Some(world.get::<Parent>(child)?.0);
    multiply_down(entity, parent_of, |it| {
        match world.get::<LocalToWorld>(it).filter(|_| !is_for_hidden && is_hidden(world, it)) {
            Some(held) => Ok(Placement::Held(held.0)),
            None if it != entity && !world.has::<LocalToWorld>(it) => {
                Ok(Placement::Stock(Mat4::IDENTITY))
            }
            None => placement(world, it),
        }
    })
}

impl WorldMatrix for World {
    fn compute_world_matrix(&self, entity: Entity) -> Result<Mat4, TransformError> {
        world_matrix(self, entity, is_hidden(self, entity))
    }
}

impl<F: QueryFilter> WorldMatrix
    for Query<'_, (&LocalTransform, Option<&PostTransformMatrix>, Option<&Parent>), F>
{
    fn compute_world_matrix(&self, entity: Entity) -> Result<Mat4, TransformError> {
        let placement_of = |entity| {
            if let Some(component) = self.write_group_member::<LocalToWorld>(entity) {
                return Err(TransformError::PlacedBy { entity, component });
            }
            let (transform, post, _) =
                self.get(entity).ok_or(TransformError::NoTransform(entity))?;
            Ok(Placement::Stock(local_matrix(transform, post)))
        };
        multiply_down(entity, |child| Some(self.get(child)?.2?.0), placement_of)
    }
}
