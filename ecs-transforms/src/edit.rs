//! Changes to a hierarchy that involve more than one component.

use ecs_core::prelude::*;
use ecs_core::{CommandList, Error};
use glam::{Mat3, Mat4};

use crate::sealed::Sealed;
use crate::world_matrix::{Placement, is_hidden, placement, world_matrix};
use crate::{Ancestors, LocalTransform, Parent, PostTransformMatrix, TransformError};

/// Changes to the hierarchy of a [`World`].
///
/// ```
/// # use ecs_core::prelude::*;
/// # use ecs_transforms::prelude::*;
/// # let mut world = World::new();
/// let hand = world.spawn(LocalTransform::from_xyz(10.0, 1.0, 0.0));
/// let sword = world.spawn((LocalTransform::IDENTITY, Parent(hand)));
/// world.set_parent_in_place(sword, None)?; // let go of it where it is
/// assert_eq!(world.get::<LocalTransform>(sword).unwrap().position, Vec3::new(10.0, 1.0, 0.0));
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub trait EditHierarchy: Sealed {
    /// Gives `child` another parent, or none, and keeps its pose in the world.
    ///
    /// Its `LocalTransform` is rewritten, and what that cannot hold goes in a
    /// [`PostTransformMatrix`]. To keep the local pose instead, insert or remove [`Parent`].
    ///
    /// # Errors
    ///
    /// If either world matrix cannot be computed, `child` has a custom transform type or none, `parent`
    /// is `child` or lies under it, or `parent` has a scale of zero. Nothing changes then.
    fn set_parent_in_place(
        &mut self,
        child: Entity,
        parent: Option<Entity>,
    ) -> Result<(), TransformError>;

    /// The same as `despawn`, which takes children along.
    ///
    /// # Errors
    ///
    /// If the entity does not exist.
    fn despawn_tree(&mut self, root: Entity) -> Result<(), Error>;
}

impl EditHierarchy for World {
    fn set_parent_in_place(
        &mut self,
        child: Entity,
        parent: Option<Entity>,
    ) -> Result<(), TransformError> {
        let child_is_hidden = is_hidden(self, child);
        let mut local = world_matrix(self, child, child_is_hidden)?;
        if let Placement::Custom(_) = placement(self, child)? {
            return Err(TransformError::CustomTransform(child));
        }
        if !self.has::<LocalTransform>(child) {
            return Err(TransformError::NoTransform(child));
        }
        if let Some(parent) = parent {
            let above = world_matrix(self, parent, child_is_hidden)?;
            let chain = || std::iter::once(parent).chain(self.ancestors(parent));
            if let Some(steps) = chain().position(|entity| entity == child) {
                return Err(TransformError::Cycle(
                    std::iter::once(child).chain(chain().take(steps)).collect(),
                ));
            }
            local = relative(local, above).ok_or(TransformError::FlatParent { child, parent })?;
        }
        let (transform, post) = split(local);
        let written = match post {
            Some(post) => self.insert(child, (transform, post)),
            // Another component may require the matrix.
            None => self.insert(child, transform).and_then(|()| {
                self.remove::<PostTransformMatrix>(child)
                    .or_else(|_| self.set(child, PostTransformMatrix(Mat4::IDENTITY)))
            }),
        };
        let linked = match parent {
            Some(parent) => self.insert(child, Parent(parent)),
            None => self.remove::<Parent>(child),
        };
        written.and(linked).map_err(|_| TransformError::NoTransform(child))
    }

    fn despawn_tree(&mut self, root: Entity) -> Result<(), Error> {
        self.despawn(root)
    }
}

/// The matrix that gives `world` under `above`, if there is one. It works in `f64`, so that a very
/// small scale does not pass for zero.
fn relative(world: Mat4, above: Mat4) -> Option<Mat4> {
    let above = above.as_dmat4();
    let volume = [above.x_axis, above.y_axis, above.z_axis]
        .map(|axis| axis.truncate().length())
        .iter()
        .product::<f64>();
    let local = (above.determinant().abs() > 1e-6 * volume)
        .then(|| (above.inverse() * world.as_dmat4()).as_mat4());
    local.filter(Mat4::is_finite)
}

fn split(local: Mat4) -> (LocalTransform, Option<PostTransformMatrix>) {
    LocalTransform::try_from_matrix(local).map(|transform| (transform, None)).unwrap_or_else(|| {
        let rigid = LocalTransform::from_matrix(local).with_scale(1.0);
        let rest = Mat3::from_quat(rigid.rotation.conjugate()) * Mat3::from_mat4(local);
        (rigid, Some(PostTransformMatrix(Mat4::from_mat3(rest))))
    })
}

/// The changes of [`EditHierarchy`] as commands.
///
/// ```
/// # use ecs_core::prelude::*;
/// # use ecs_transforms::prelude::*;
/// # let mut world = World::new();
/// let mut commands = CommandBuffer::new();
/// let raft = world.spawn(LocalTransform::from_xyz(10.0, 0.0, 0.0));
/// let sailor = world.spawn(LocalTransform::from_xyz(11.0, 0.0, 0.0));
/// commands.set_parent_in_place(sailor, Some(raft)); // step aboard
/// commands.playback(&mut world)?;
/// assert_eq!(world.get::<LocalTransform>(sailor).unwrap().position, Vec3::X);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub trait HierarchyCommands: Sealed {
    /// Records [`EditHierarchy::set_parent_in_place`]. It does nothing if either entity has been
    /// despawned by then.
    fn set_parent_in_place(&mut self, child: Entity, parent: Option<Entity>);

    /// The same as `despawn`, which takes children along.
    fn despawn_tree(&mut self, root: Entity);
}

impl HierarchyCommands for CommandList {
    fn set_parent_in_place(&mut self, child: Entity, parent: Option<Entity>) {
        self.run_on_all([child, parent.unwrap_or(child)], move |world, [child, above]| {
            let is_gone = |entity: Entity| !world.is_living(entity) && !world.is_pending(entity);
            if is_gone(child) || is_gone(above) {
                return Ok(());
            }
            world.set_parent_in_place(child, parent.map(|_| above))
        });
    }

    fn despawn_tree(&mut self, root: Entity) {
        self.despawn(root);
    }
}
