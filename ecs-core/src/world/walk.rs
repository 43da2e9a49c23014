//! Walks along a link, up or down.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::World;
use crate::component::link::{End, Link, Path, Sources};
use crate::entity::Entity;
use crate::storage::Storage;

/// The entities that the paths lead to from `start`: depth first, each once, and never `start`.
pub(crate) fn walk<'a, P: Path>(
    storage: &'a Storage,
    start: Entity,
    path_of: impl Fn(Entity) -> Option<&'a P>,
) -> impl Iterator<Item = Entity> {
    // In a tree no entity can come twice, but through an edge that is still to be checked.
    let is_tree =
        <P::End as End>::Link::IS_ACYCLIC && !<<P::End as End>::Link as Link>::Holder::IS_MANY;
    let (mut seen, mut stack, mut last) =
        (FxHashSet::default(), SmallVec::<[&[P::End]; 8]>::new(), Some(start));
    let next = move || {
        stack.extend(last.take().and_then(&path_of).map(Path::ends));
        loop {
            let Some((next, rest)) = stack.pop()?.split_first() else { continue };
            stack.extend((!rest.is_empty()).then_some(rest));
            let next = next.far();
            if next != start && storage.row_of(next).is_some() && (is_tree || seen.insert(next)) {
                return Some(*last.insert(next));
            }
        }
    };
    std::iter::from_fn(next).take(storage.slots().len())
}

impl World {
    /// The targets of the entity's link `R`, then theirs, and so on: depth first, each once, and never the entity itself.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(link)]
    /// struct StoredIn(Entity);
    ///
    /// let chest = world.spawn(());
    /// let purse = world.spawn(StoredIn(chest));
    /// let coin = world.spawn(StoredIn(purse));
    /// assert!(world.ancestors_by::<StoredIn>(coin).eq([purse, chest]));
    /// assert!(world.descendants_by::<StoredIn>(chest).eq([purse, coin]));
    /// ```
    pub fn ancestors_by<R: Link>(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        walk(self.core.storage(), entity, |source| self.get::<R::Holder>(source))
    }

    /// The entity's [`Sources<R>`], then theirs, and so on: depth first, each once, and never the entity itself.
    ///
    /// See [`ancestors_by`](Self::ancestors_by) for an example.
    pub fn descendants_by<R: Link>(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        walk(self.core.storage(), entity, |target| self.get::<Sources<R>>(target))
    }
}
