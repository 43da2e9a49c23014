//! Changes to a hierarchy that involve more than one component.

use ecs_core::prelude::*;
use ecs_core::{CommandList, Error};
use glam::{Mat3, Mat4};

use crate::components::PreviousParent;
use crate::parent_system::settled_version;
use crate::sealed::Sealed;
use crate::world_matrix::{Placement, SeenBy, is_hidden, placement, world_matrix};
use crate::{Ancestors, Child, LocalTransform, Parent, PostTransformMatrix, TransformError};

/// Changes to the hierarchy of a [`World`].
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

    /// Despawns an entity and all that lies under it, with the links as they are now.
    ///
    /// Beside the tree it looks at the links that changed since the `Transform` group last ran, and
    /// at those of prefabs and disabled entities.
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
        let seen_by_child = SeenBy { hidden: is_hidden(self, child), may_be_orphan: true };
        let mut local = world_matrix(self, child, seen_by_child)?;
        if let Placement::Custom(_) = placement(self, child)? {
            return Err(TransformError::CustomTransform(child));
        }
        if !self.has::<LocalTransform>(child) {
            return Err(TransformError::NoTransform(child));
        }
        if let Some(parent) = parent {
            let above = world_matrix(self, parent, seen_by_child)?;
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
            None => self
                .insert(child, transform)
                .and_then(|()| self.remove::<PostTransformMatrix>(child)),
        };
        let linked = match parent {
            Some(parent) => self.insert(child, Parent(parent)),
            None => self.remove::<Parent>(child),
        };
        written.and(linked).map_err(|_| TransformError::NoTransform(child))
    }

    fn despawn_tree(&mut self, root: Entity) -> Result<(), Error> {
        let unlisted = unlisted_links(self);
        let mut tree = vec![root];
        let mut next = 0;
        while let Some(&parent) = tree.get(next) {
            let listed =
                self.get::<Buffer<Child>>(parent).into_iter().flatten().map(|child| child.0);
            let others = unlisted[unlisted.partition_point(|link| link.0 < parent)..]
                .iter()
                .take_while(|link| link.0 == parent);
            // An entity has one parent, so a cycle can only lead back to the root.
            let is_child =
                |&child: &Entity| child != root && self.get(child) == Some(&Parent(parent));
            tree.extend(listed.chain(others.map(|link| link.1)).filter(is_child));
            next += 1;
        }
        if !self.contains(root) {
            return self.despawn(root);
        }
        self.despawn_batch(&tree);
        Ok(())
    }
}

/// Each parent and child, in order, that the `Buffer<Child>` of the parent does not show yet.
fn unlisted_links(world: &mut World) -> Vec<(Entity, Entity)> {
    type Link = (Entity, &'static Parent, Option<&'static PreviousParent>);
    type Hidden = Or<(With<Prefab>, With<Disabled>)>;

    let since = settled_version(world);
    let mut links =
        world.query::<Link, Or<(Changed<Parent>, OrderChanged, Absent<PreviousParent>, Hidden)>>();
    let unlisted = links
        .set_since(since)
        .iter()
        .filter(|(_, parent, previous)| previous.is_none_or(|previous| previous.0 != parent.0));
    let mut links: Vec<_> = unlisted.map(|(child, parent, _)| (parent.0, child)).collect();
    links.sort_unstable();
    links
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
pub trait HierarchyCommands: Sealed {
    /// Records [`EditHierarchy::set_parent_in_place`]. It does nothing if either entity has been
    /// despawned by then.
    fn set_parent_in_place(&mut self, child: Entity, parent: Option<Entity>);

    /// Records [`EditHierarchy::despawn_tree`]. It is no fault if the entity is gone by then.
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
        self.run_on(root, |world, root| {
            // To name an entity before it is spawned is a fault.
            let is_gone = !world.contains(root) && !world.is_pending(root);
            if is_gone { Ok(()) } else { world.despawn_tree(root) }
        });
    }
}
