//! Walks up and down a hierarchy, from a world or from a system's lookup.

use ecs_core::QueryFilter;
use ecs_core::prelude::*;

use crate::sealed::Sealed;
use crate::{Child, Parent};

/// Follows [`Parent`]: on a [`World`], or on a `Lookup<&Parent>`.
///
/// ```
/// # use ecs_core::prelude::*;
/// # use ecs_transforms::prelude::*;
/// # let mut world = World::new();
/// let ship = world.spawn(LocalTransform::IDENTITY);
/// let mast = world.spawn((LocalTransform::IDENTITY, Parent(ship)));
/// let flag = world.spawn((LocalTransform::IDENTITY, Parent(mast)));
/// assert!(world.ancestors(flag).eq([mast, ship]));
/// ```
pub trait Ancestors: Sealed {
    /// The parent, its parent, and so on to the root.
    fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity>;
}

impl Ancestors for World {
    fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.ancestors_by::<Parent>(entity)
    }
}

impl<F: QueryFilter> Ancestors for Query<'_, &Parent, F> {
    fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.ancestors_by::<Parent>(entity)
    }
}

/// Follows `Buffer<Child>`: on a [`World`], or on a `Lookup<&Buffer<Child>>`.
///
/// ```
/// # use ecs_core::prelude::*;
/// # use ecs_transforms::prelude::*;
/// # let mut world = World::new();
/// let ship = world.spawn(LocalTransform::IDENTITY);
/// let mast = world.spawn((LocalTransform::IDENTITY, Parent(ship)));
/// let flag = world.spawn((LocalTransform::IDENTITY, Parent(mast)));
/// assert!(world.descendants(ship).eq([mast, flag]));
/// ```
pub trait Descendants: Sealed {
    /// The children and theirs, depth first.
    fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity>;
}

impl Descendants for World {
    fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.descendants_by::<Parent>(entity)
    }
}

impl<F: QueryFilter> Descendants for Query<'_, &Buffer<Child>, F> {
    fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.descendants_by::<Parent>(entity)
    }
}
