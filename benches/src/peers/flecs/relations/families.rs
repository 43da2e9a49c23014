//! Hierarchies of `ChildOf`, and prefabs.

use std::slice;

use flecs_ecs::prelude::*;
use flecs_ecs::sys;

use super::Stage;
use crate::contestant::Contestant;
use crate::peers::flecs::access;
use crate::peers::flecs::common::entry;
use crate::work::Checksum;
use crate::work::components::{Position, Slot, Velocity};
use crate::work::relations::Tally;
use crate::work::relations::families::{self, Churn, Copier, Copying, Hierarchy, Order, Thinning};

pub fn churn(size: usize) -> Vec<Contestant> {
    vec![
        entry("ChildOf", Churn::new(Stage::new(Lists::tables), size)).scripted(),
        entry("OrderedChildren", Churn::new(Stage::new(|_| Lists::Ordered), size)).scripted(),
    ]
}

pub fn thin(order: Order, size: usize) -> Vec<Contestant> {
    let (name, world) = match order {
        Order::Kept => ("OrderedChildren", Stage::new(|_| Lists::Ordered)),
        Order::Any => ("ChildOf", Stage::new(Lists::tables)),
    };
    vec![entry(name, Thinning::new(world, order, size)).scripted()]
}

pub fn copy(size: usize) -> Vec<Contestant> {
    let variant = |(name, bulk)| {
        entry(name, Copying(Stage::new(|world| Template::new(world, bulk)), size)).scripted()
    };
    [("prefab", false), ("prefab, bulk", true)].map(variant).into()
}

enum Lists {
    /// The children of one parent are one table.
    Tables(Query<&'static Slot>),
    Ordered,
}

impl Lists {
    fn tables(world: &World) -> Self {
        Self::Tables(world.query::<&Slot>().set_cached().build())
    }
}

impl Hierarchy for Stage<Lists> {
    fn spawn_parent(&mut self) -> Entity {
        let parent = self.world.entity();
        if let Lists::Ordered = self.kept {
            parent.add(flecs::OrderedChildren::ID);
        }
        parent.id()
    }

    fn spawn_child(&mut self, parent: Entity, slot: Slot) -> Entity {
        self.world.entity().child_of(parent).set(slot).id()
    }

    fn reparent(&mut self, moves: &[(Entity, Entity)]) {
        moves.iter().for_each(|&(child, parent)| _ = self.at(child).child_of(parent));
    }

    fn despawn(&mut self, children: &[Entity]) {
        self.destruct_each(children);
    }

    fn read_lists(&mut self, parents: &[Entity], tally: &mut Tally) {
        match &self.kept {
            Lists::Tables(query) => query.run(|mut tables| {
                while tables.next() {
                    tally.read(tables.entities().iter().map(|id| **id));
                }
            }),
            Lists::Ordered => parents.iter().for_each(|parent| {
                // SAFETY: The world is live, and each parent has `OrderedChildren`.
                let list = unsafe { sys::ecs_get_ordered_children(self.world.ptr_mut(), **parent) };
                if list.count > 0 {
                    // SAFETY: The list has this many ids, and nothing changes it meanwhile.
                    let ids = unsafe { slice::from_raw_parts(list.ids, list.count as usize) };
                    tally.read(ids.iter().copied());
                }
            }),
        }
    }

    fn slots_of_children(&mut self, parent: Entity) -> Vec<u32> {
        let mut slots = Vec::new();
        self.at(parent).each_child(|child| slots.push(access::read::<Slot>(child).0));
        slots
    }
}

struct Template {
    root: Entity,
    bulk: bool,
}

impl Template {
    fn new(world: &World, bulk: bool) -> Self {
        let nodes = families::template(|parent: Option<Entity>, (position, velocity)| {
            let node = world.prefab().set(position).set(velocity);
            parent.map_or(node, |parent| node.child_of(parent)).id()
        });
        Self { root: nodes[0], bulk }
    }
}

impl Copier for Stage<Template> {
    fn instantiate(&mut self, count: usize) -> Vec<Entity> {
        let Template { root, bulk } = self.kept;
        if bulk {
            self.world.entity_bulk(count as u32).add_id((flecs::IsA::ID, root)).build()
        } else {
            (0..count).map(|_| self.world.entity().is_a(root).id()).collect()
        }
    }

    fn despawn(&mut self, roots: &[Entity]) {
        self.destruct_each(roots);
    }

    fn checksum(&mut self) -> Checksum {
        let mut sum = Checksum::default();
        self.world.each_entity::<(&Position, &Velocity)>(|node, (own, velocity)| {
            let parent = node.parent().map(access::read::<Position>);
            sum += families::node_checksum(own, velocity, parent.as_ref());
        });
        sum
    }
}
