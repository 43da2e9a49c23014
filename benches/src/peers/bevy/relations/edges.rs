//! A relationship has one target, so each edge is an entity with a relationship to either end.

use bevy_ecs::prelude::*;

use super::{Stage, despawn_each};
use crate::contestant::Contestant;
use crate::peers::bevy::common::{entry, schedule_of};
use crate::work::relations::edges::{Edge, Graph, Linking, Received};

#[derive(Component)]
#[relationship(relationship_target = Outgoing)]
struct Source(Entity);

#[derive(Component)]
#[relationship_target(relationship = Source, linked_spawn)]
struct Outgoing(Vec<Entity>);

#[derive(Component)]
#[relationship(relationship_target = Incoming)]
struct Target(Entity);

#[derive(Component)]
#[relationship_target(relationship = Target, linked_spawn)]
struct Incoming(Vec<Entity>);

#[derive(Component)]
struct Amount(f32);

fn add_up(mut nodes: Query<&mut Received>, edges: Query<(&Target, &Amount)>) {
    nodes.iter_mut().for_each(|mut received| received.0 = 0.0);
    edges.iter().for_each(|(target, amount)| nodes.get_mut(target.0).unwrap().0 += amount.0);
}

pub fn link(size: usize) -> Vec<Contestant> {
    let variant = |(name, batched)| {
        let world = Stage::new(|_| Network { schedule: schedule_of(add_up), batched });
        entry(name, Linking::new(world, size)).scripted()
    };
    [("edge entities", false), ("edge entities, spawn_batch", true)].map(variant).into()
}

struct Network {
    schedule: Schedule,
    batched: bool,
}

impl Graph for Stage<Network> {
    fn spawn(&mut self) -> Entity {
        self.world.spawn(Received(0.0)).id()
    }

    fn link(&mut self, edges: &[Edge<Entity>]) {
        let edges =
            edges.iter().map(|it| (Source(it.source), Target(it.target), Amount(it.amount)));
        if self.kept.batched {
            self.world.spawn_batch(edges);
        } else {
            edges.for_each(|edge| _ = self.world.spawn(edge));
        }
    }

    fn add_up(&mut self) {
        self.kept.schedule.run(&mut self.world);
    }

    fn despawn(&mut self, nodes: &[Entity]) {
        despawn_each(&mut self.world, nodes);
    }

    fn received(&self, node: Entity) -> Received {
        *self.world.get(node).unwrap()
    }
}
