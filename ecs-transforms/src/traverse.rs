//! Walks up and down a hierarchy, from a world or from a system's lookup.

use ecs_core::QueryFilter;
use ecs_core::prelude::*;

use crate::sealed::Sealed;
use crate::{Child, Parent};

/// The entities that `parent_of` leads to from `start`. In a cycle it ends after a few laps.
pub(crate) fn climb(
    start: Entity,
    parent_of: impl Fn(Entity) -> Option<Entity>,
) -> impl Iterator<Item = Entity> {
    // Brent's method: remember the entity at each power of two, and stop on meeting it again.
    let (mut landmark, mut steps) = (start, 0_usize);
    let next = move |&entity: &Entity| {
        let parent = parent_of(entity).filter(|&parent| parent != landmark)?;
        steps += 1;
        if steps.is_power_of_two() {
            landmark = parent;
        }
        Some(parent)
    };
    std::iter::successors(Some(start), next).skip(1)
}

/// Follows [`Parent`]: on a [`World`], or on a `Lookup<&Parent>`.
pub trait Ancestors: Sealed {
    /// The parent, its parent, and so on to the root.
    fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity>;
}

impl Ancestors for World {
    fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        climb(entity, |child| Some(self.get::<Parent>(child)?.0))
    }
}

impl<F: QueryFilter> Ancestors for Query<'_, &Parent, F> {
    fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        climb(entity, |child| Some(self.get(child)?.0))
    }
}

fn descend<'a>(
    root: Entity,
    children_of: impl Fn(Entity) -> Option<&'a Buffer<Child>>,
) -> impl Iterator<Item = Entity> {
    let (mut stack, mut last) = (Vec::new(), root);
    std::iter::from_fn(move || {
        // An entity stands in one list, so a cycle that can be reached leads back to the root.
        stack.extend(
            children_of(last)
                .into_iter()
                .flatten()
                .rev()
                .map(|child| child.0)
                .filter(|&child| child != root),
        );
        last = stack.pop()?;
        Some(last)
    })
}

/// Follows `Buffer<Child>`: on a [`World`], or on a `Lookup<&Buffer<Child>>`.
pub trait Descendants: Sealed {
    /// The children and theirs, depth first, as the `Transform` group last left them.
    fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity>;
}

impl Descendants for World {
    fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        descend(entity, |parent| self.get(parent))
    }
}

impl<F: QueryFilter> Descendants for Query<'_, &Buffer<Child>, F> {
    fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        descend(entity, |parent| self.get(parent))
    }
}
