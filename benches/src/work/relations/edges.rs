//! Many-to-many edges with data.
//!
//! `prepare` replaces all nodes with `size` new ones. The measured step links each to eight
//! others, writes to each the sum of the amounts that lead to it, and despawns a random tenth.

use super::Store;
use crate::contestant::Script;
use crate::work::components::components;
use crate::work::{Checksum, random};

pub const EDGES_PER_NODE: usize = 8;

components! {
    #[derive(Default)]
    pub struct Received(pub f32);
}

pub struct Edge<Id> {
    pub source: Id,
    pub target: Id,
    /// A small whole number, so that sums are exact in any order.
    pub amount: f32,
}

pub trait Graph: Store {
    /// Spawns a node with a `Received`.
    fn spawn(&mut self) -> Self::Id;
    fn link(&mut self, edges: &[Edge<Self::Id>]);
    /// Overwrites every `Received`.
    fn add_up(&mut self);
    /// The edges from and to these nodes go with them.
    fn despawn(&mut self, nodes: &[Self::Id]);
    fn received(&self, node: Self::Id) -> Received;
}

pub struct Linking<G: Graph> {
    world: G,
    size: usize,
    edges: Vec<Edge<G::Id>>,
    spared: Vec<G::Id>,
    doomed: Vec<G::Id>,
}

impl<G: Graph> Linking<G> {
    pub fn new(world: G, size: usize) -> Self {
        Self { world, size, edges: Vec::new(), spared: Vec::new(), doomed: Vec::new() }
    }

    fn sums(&self) -> Checksum {
        (self.spared.iter().enumerate())
            .map(|(place, &node)| Checksum::exact(&[place as f32, self.world.received(node).0]))
            .sum()
    }
}

impl<G: Graph> Script for Linking<G> {
    fn prepare(&mut self, round: usize) {
        self.world.despawn(&self.spared);
        self.world.tidy();
        let (rng, size) = (&mut random::stream(round), self.size);
        let mut nodes = Vec::from_iter((0..size).map(|_| self.world.spawn()));
        self.edges.clear();
        for (index, &source) in nodes.iter().enumerate() {
            for offset in random::distinct(rng, EDGES_PER_NODE, size - 1) {
                let target = nodes[(index + 1 + offset) % size];
                self.edges.push(Edge { source, target, amount: f32::from(rng.u8(1..)) });
            }
        }
        rng.shuffle(&mut nodes);
        self.doomed = nodes.split_off(size - size / 10);
        self.spared = nodes;
    }

    fn run(&mut self) {
        self.world.link(&self.edges);
        self.world.add_up();
        self.world.despawn(&self.doomed);
    }

    /// The second sums show that the edges of the despawned are gone.
    fn checksum(&mut self) -> Checksum {
        let before = self.sums();
        self.world.add_up();
        before + self.sums()
    }
}
