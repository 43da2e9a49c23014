//! Hierarchies of `Parent`.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use crate::contestant::{Contestant, Script};
use crate::ours::common::entry;
use crate::work::Checksum;
use crate::work::components::{Position, Slot, Velocity};
use crate::work::relations::families::{self, Churn, Copier, Copying, Hierarchy, Order, Thinning};
use crate::work::relations::{Store, Tally};

pub fn churn(size: usize) -> Vec<Contestant> {
    vec![entry("set", Churn::new(Tree::new(one_by_one), size)).scripted()]
}

pub fn thin(order: Order, size: usize) -> Vec<Contestant> {
    despawning(|despawn| Thinning::new(Tree::new(despawn), order, size))
}

pub fn copy(size: usize) -> Vec<Contestant> {
    despawning(|despawn| Copying(Prefabs::new(despawn), size))
}

type Despawn = fn(&mut World, &[Entity]);

pub fn one_by_one(world: &mut World, ids: &[Entity]) {
    ids.iter().for_each(|&id| world.despawn(id).unwrap());
}

fn despawning<S: Script>(script: impl Fn(Despawn) -> S) -> Vec<Contestant> {
    vec![
        entry("despawn", script(one_by_one)).scripted(),
        entry("despawn_batch", script(World::despawn_batch)).scripted().outside_ratio(),
    ]
}

struct Tree {
    world: World,
    despawn: Despawn,
}

impl Tree {
    fn new(despawn: Despawn) -> Self {
        Self { world: World::with_threads(1), despawn }
    }
}

impl Store for Tree {
    type Id = Entity;
}

impl Hierarchy for Tree {
    fn spawn_parent(&mut self) -> Entity {
        self.world.spawn(())
    }

    fn spawn_child(&mut self, parent: Entity, slot: Slot) -> Entity {
        self.world.spawn((slot, Parent(parent)))
    }

    fn reparent(&mut self, moves: &[(Entity, Entity)]) {
        moves.iter().for_each(|&(child, parent)| self.world.set(child, Parent(parent)).unwrap());
    }

    fn despawn(&mut self, children: &[Entity]) {
        (self.despawn)(&mut self.world, children);
    }

    fn read_lists(&mut self, _: &[Entity], tally: &mut Tally) {
        for children in self.world.query::<&Sources<Parent>, ()>().iter() {
            tally.read(children.iter().map(|child| child.0.to_bits()));
        }
    }

    fn slots_of_children(&mut self, parent: Entity) -> Vec<u32> {
        let children = self.world.get::<Sources<Parent>>(parent).into_iter().flatten();
        children.map(|child| self.world.get::<Slot>(child.0).unwrap().0).collect()
    }
}

struct Prefabs {
    world: World,
    root: Entity,
    despawn: Despawn,
}

impl Prefabs {
    fn new(despawn: Despawn) -> Self {
        let mut world = World::with_threads(1);
        let nodes = families::template(|parent, node| match parent {
            Some(parent) => world.spawn((Prefab, node, Parent(parent))),
            None => world.spawn((Prefab, node)),
        });
        Self { world, root: nodes[0], despawn }
    }
}

impl Store for Prefabs {
    type Id = Entity;
}

impl Copier for Prefabs {
    fn instantiate(&mut self, count: usize) -> Vec<Entity> {
        self.world.instantiate_batch(self.root, count).unwrap()
    }

    fn despawn(&mut self, roots: &[Entity]) {
        (self.despawn)(&mut self.world, roots);
    }

    fn checksum(&mut self) -> Checksum {
        (self.world.query::<(&Position, &Velocity, Option<Via<Parent, &Position>>), ()>().iter())
            .map(|(own, velocity, parent)| {
                families::node_checksum(own, velocity, parent.map(|it| it.into_inner()))
            })
            .sum()
    }
}
