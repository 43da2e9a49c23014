//! Hierarchies of `ChildOf`.

use bevy_ecs::entity::EntityCloner;
use bevy_ecs::prelude::*;

use super::{Stage, despawn_each};
use crate::contestant::Contestant;
use crate::peers::bevy::common::entry;
use crate::work::Checksum;
use crate::work::components::{Position, Slot, Velocity};
use crate::work::relations::Tally;
use crate::work::relations::families::{self, Churn, Copier, Copying, Hierarchy, Order, Thinning};

pub fn churn(size: usize) -> Vec<Contestant> {
    vec![
        entry("ChildOf", Churn::new(tree(false), size)).scripted(),
        entry("ChildOf, insert_batch", Churn::new(tree(true), size)).scripted(),
    ]
}

pub fn thin(order: Order, size: usize) -> Vec<Contestant> {
    match order {
        Order::Kept => vec![entry("ChildOf", Thinning::new(tree(false), order, size)).scripted()],
        // `Children` always keeps its order.
        Order::Any => Vec::new(),
    }
}

pub fn copy(size: usize) -> Vec<Contestant> {
    vec![entry("linked clone", Copying(Stage::new(Template::new), size)).scripted()]
}

struct Tree {
    lists: QueryState<&'static Children>,
    batched: bool,
}

fn tree(batched: bool) -> Stage<Tree> {
    Stage::new(|world| Tree { lists: world.query(), batched })
}

impl Hierarchy for Stage<Tree> {
    fn spawn_parent(&mut self) -> Entity {
        self.world.spawn_empty().id()
    }

    fn spawn_child(&mut self, parent: Entity, slot: Slot) -> Entity {
        self.world.spawn((slot, ChildOf(parent))).id()
    }

    fn reparent(&mut self, moves: &[(Entity, Entity)]) {
        let links = moves.iter().map(|&(child, parent)| (child, ChildOf(parent)));
        if self.kept.batched {
            self.world.insert_batch(links);
            self.world.flush();
        } else {
            links.for_each(|(child, link)| _ = self.world.entity_mut(child).insert(link));
        }
    }

    fn despawn(&mut self, children: &[Entity]) {
        despawn_each(&mut self.world, children);
    }

    fn read_lists(&mut self, _: &[Entity], tally: &mut Tally) {
        (self.kept.lists.iter(&self.world))
            .for_each(|children| tally.read(children.iter().map(Entity::to_bits)));
    }

    fn slots_of_children(&mut self, parent: Entity) -> Vec<u32> {
        let children = self.world.get::<Children>(parent).into_iter().flatten();
        children.map(|&child| self.world.get::<Slot>(child).unwrap().0).collect()
    }
}

/// bevy has no prefabs, so these are ordinary entities.
struct Template {
    nodes: Vec<Entity>,
    cloner: EntityCloner,
}

impl Template {
    fn new(world: &mut World) -> Self {
        let nodes = families::template(|parent, node| match parent {
            Some(parent) => world.spawn((node, ChildOf(parent))).id(),
            None => world.spawn(node).id(),
        });
        let mut builder = EntityCloner::build_opt_out(world);
        builder.linked_cloning(true);
        Self { nodes, cloner: builder.finish() }
    }
}

impl Copier for Stage<Template> {
    fn instantiate(&mut self, count: usize) -> Vec<Entity> {
        let Template { nodes, cloner } = &mut self.kept;
        (0..count).map(|_| cloner.spawn_clone(&mut self.world, nodes[0])).collect()
    }

    fn despawn(&mut self, roots: &[Entity]) {
        despawn_each(&mut self.world, roots);
    }

    fn checksum(&mut self) -> Checksum {
        let mut nodes = self.world.query::<(Entity, &Position, &Velocity, Option<&ChildOf>)>();
        (nodes.iter(&self.world).filter(|(id, ..)| !self.kept.nodes.contains(id)))
            .map(|(_, own, velocity, link)| {
                families::node_checksum(own, velocity, link.and_then(|it| self.world.get(it.0)))
            })
            .sum()
    }
}
