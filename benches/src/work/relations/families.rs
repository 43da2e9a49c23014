//! Changing, thinning and copying hierarchies.

use super::{Store, Tally, placed};
use crate::contestant::Script;
use crate::work::components::{Position, Slot, Velocity};
use crate::work::kernels::{Kernel, Move};
use crate::work::{Checksum, random};

/// Parents with no components, and children with a `Slot`.
pub trait Hierarchy: Store {
    fn spawn_parent(&mut self) -> Self::Id;
    fn spawn_child(&mut self, parent: Self::Id, slot: Slot) -> Self::Id;
    /// Takes each child with its new parent.
    fn reparent(&mut self, moves: &[(Self::Id, Self::Id)]);
    fn despawn(&mut self, children: &[Self::Id]);
    /// Reads the list of each of `parents`, which are all that there are.
    fn read_lists(&mut self, parents: &[Self::Id], tally: &mut Tally);
    fn slots_of_children(&mut self, parent: Self::Id) -> Vec<u32>;
}

/// `size` children of a tenth as many parents. A random tenth of the children get another
/// parent, and then every list is read.
pub struct Churn<H: Hierarchy> {
    world: H,
    parents: Vec<H::Id>,
    /// Each with the index of its parent.
    children: Vec<(H::Id, usize)>,
    moves: Vec<(H::Id, H::Id)>,
    tally: Tally,
}

impl<H: Hierarchy> Churn<H> {
    pub fn new(mut world: H, size: usize) -> Self {
        let parents = Vec::from_iter((0..size / 10).map(|_| world.spawn_parent()));
        let children = (0..size)
            .map(|child| (world.spawn_child(parents[child / 10], Slot(child as u32)), child / 10))
            .collect();
        Self { world, parents, children, moves: Vec::new(), tally: Tally::default() }
    }
}

impl<H: Hierarchy> Script for Churn<H> {
    fn prepare(&mut self, round: usize) {
        self.world.tidy();
        let (rng, count) = (&mut random::stream(round), self.parents.len());
        self.moves.clear();
        for child in random::distinct(rng, count, self.children.len()) {
            let (child, parent) = &mut self.children[child];
            *parent = (*parent + rng.usize(1..count)) % count;
            self.moves.push((*child, self.parents[*parent]));
        }
    }

    fn run(&mut self) {
        self.world.reparent(&self.moves);
        self.world.read_lists(&self.parents, &mut self.tally);
    }

    fn checksum(&mut self) -> Checksum {
        let mut sum = self.tally.checksum();
        for (place, &parent) in self.parents.iter().enumerate() {
            let slots = self.world.slots_of_children(parent);
            sum += slots.into_iter().map(|slot| placed(slot, place)).sum();
        }
        sum
    }
}

/// Whether the children that stay must keep their order.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Kept,
    Any,
}

/// One parent of `size` children. A random tenth are despawned, and then the list is read.
/// `prepare` replaces them.
pub struct Thinning<H: Hierarchy> {
    world: H,
    order: Order,
    size: usize,
    parent: H::Id,
    spawned: u32,
    spared: Vec<H::Id>,
    doomed: Vec<H::Id>,
    tally: Tally,
}

impl<H: Hierarchy> Thinning<H> {
    pub fn new(mut world: H, order: Order, size: usize) -> Self {
        let (parent, spared, doomed) = (world.spawn_parent(), Vec::new(), Vec::new());
        Self { world, order, size, parent, spawned: 0, spared, doomed, tally: Tally::default() }
    }
}

impl<H: Hierarchy> Script for Thinning<H> {
    fn prepare(&mut self, round: usize) {
        self.world.tidy();
        while self.spared.len() < self.size {
            self.spared.push(self.world.spawn_child(self.parent, Slot(self.spawned)));
            self.spawned += 1;
        }
        random::stream(round).shuffle(&mut self.spared);
        self.doomed = self.spared.split_off(self.size - self.size / 10);
    }

    fn run(&mut self) {
        self.world.despawn(&self.doomed);
        self.world.read_lists(&[self.parent], &mut self.tally);
    }

    fn checksum(&mut self) -> Checksum {
        let mut slots = self.world.slots_of_children(self.parent);
        if self.order == Order::Any {
            slots.sort_unstable();
        }
        self.tally.checksum() + slots.into_iter().zip(0..).map(|(slot, at)| placed(slot, at)).sum()
    }
}

/// Four levels, with three children to a node.
pub const TREE_NODES: usize = 40;

/// Builds the tree through `spawn`, which gets a node's parent and components. The root is first.
pub fn template<Id: Copy>(
    mut spawn: impl FnMut(Option<Id>, (Position, Velocity)) -> Id,
) -> Vec<Id> {
    let mut ids = Vec::new();
    for node in 0..TREE_NODES {
        let parent = node.checked_sub(1).map(|nth| ids[nth / 3]);
        ids.push(spawn(parent, Move::entity(node)));
    }
    ids
}

pub fn node_checksum(own: &Position, velocity: &Velocity, parent: Option<&Position>) -> Checksum {
    let above = parent.copied().unwrap_or_default();
    Checksum::exact([own.0, velocity.0, above.0].map(|it| it.to_array()).as_flattened())
}

/// A world that holds the [`template`].
pub trait Copier: Store {
    /// Returns the roots.
    fn instantiate(&mut self, count: usize) -> Vec<Self::Id>;
    fn despawn(&mut self, roots: &[Self::Id]);
    /// [`node_checksum`] of each node outside the template.
    fn checksum(&mut self) -> Checksum;
}

/// Instantiates so many trees, and then despawns their roots.
pub struct Copying<C>(pub C, pub usize);

impl<C: Copier> Script for Copying<C> {
    fn prepare(&mut self, _: usize) {
        self.0.tidy();
    }

    fn run(&mut self) {
        let roots = self.0.instantiate(self.1);
        self.0.despawn(&roots);
    }

    /// Nodes that an earlier round left behind would count too.
    fn checksum(&mut self) -> Checksum {
        self.0.instantiate(self.1);
        self.0.checksum()
    }
}
