//! Pairs with data.

use flecs_ecs::prelude::*;

use super::Stage;
use crate::contestant::Contestant;
use crate::peers::flecs::access;
use crate::peers::flecs::common::entry;
use crate::work::relations::edges::{Edge, Graph, Linking, Received};

#[derive(Clone, Copy, Default, Component)]
struct Likes(f32);

/// `DontFragment` sits this out. With it, flecs 4.1.2 skips most pairs in a wildcard query once
/// entities have been deleted.
pub fn link(size: usize) -> Vec<Contestant> {
    let world = Stage::new(|world| Network {
        edges: world.new_query(),
        nodes: world.new_query(),
        sums: Vec::new(),
    });
    vec![entry("pairs", Linking::new(world, size)).scripted()]
}

/// The queries are not cached, since each table is read only once.
struct Network {
    edges: Query<&'static (Likes, flecs::Wildcard)>,
    nodes: Query<&'static mut Received>,
    /// By entity index.
    sums: Vec<f32>,
}

fn index(id: Entity) -> usize {
    *id as u32 as usize
}

impl Graph for Stage<Network> {
    fn spawn(&mut self) -> Entity {
        let id = self.world.entity().set(Received(0.0)).id();
        self.kept.sums.resize(self.kept.sums.len().max(index(id) + 1), 0.0);
        id
    }

    fn link(&mut self, edges: &[Edge<Entity>]) {
        for edge in edges {
            self.at(edge.source).set_first(Likes(edge.amount), edge.target);
        }
    }

    fn add_up(&mut self) {
        let Network { edges, nodes, sums } = &mut self.kept;
        sums.fill(0.0);
        edges.each_iter(|table, _, likes| sums[index(table.pair(0).second_id().id())] += likes.0);
        nodes.each_entity(|node, received| received.0 = sums[index(node.id())]);
    }

    fn despawn(&mut self, nodes: &[Entity]) {
        self.destruct_each(nodes);
    }

    fn received(&self, node: Entity) -> Received {
        access::read(self.at(node))
    }
}
