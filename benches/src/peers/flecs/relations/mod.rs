//! Links, exclusive components, reactions and indexes.

mod edges;
mod families;
mod indexes;
mod joins;
mod reactions;
mod stances;

use flecs_ecs::prelude::*;

use crate::contestant::Contestant;
use crate::work::relations::{Relation, Store};

pub fn contestants(work: Relation, size: usize) -> Vec<Contestant> {
    match work {
        Relation::LinkChurn => families::churn(size),
        Relation::Unlink(order) => families::thin(order, size),
        Relation::FamilyCopy => families::copy(size),
        Relation::EdgesMany => edges::link(size),
        Relation::Join(targets) => joins::join(targets, size),
        Relation::ParentsFirst => joins::cascade(size),
        Relation::StateSwitch => stances::switch(size),
        Relation::ReactSparse | Relation::ReactHooks => reactions::sparse(size),
        Relation::ReactBulk => reactions::bulk(size),
        Relation::IndexChurn => indexes::churn(size),
        Relation::Sorted => indexes::sort(size),
    }
}

/// A world, and what one contestant keeps beside it.
struct Stage<T> {
    kept: T,
    world: World,
}

impl<T> Stage<T> {
    fn new(set_up: impl FnOnce(&World) -> T) -> Self {
        let world = World::new();
        Self { kept: set_up(&world), world }
    }

    #[inline]
    fn at(&self, id: Entity) -> EntityView<'_> {
        self.world.entity_from_id(id)
    }

    fn destruct_each(&self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.at(id).destruct());
    }
}

impl<T: 'static> Store for Stage<T> {
    type Id = Entity;
}
