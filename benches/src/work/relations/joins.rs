//! Loops that read through a link, on up to [`THREADS`](crate::work::THREADS) threads.

use super::Store;
use crate::contestant::Script;
use crate::work::components::{Position, Universal, Velocity, components};
use crate::work::forest::Shape;
use crate::work::{Checksum, random};

components! {
    #[derive(Default)]
    pub struct Factor(pub f32);

    /// Of an entity's `Factor` and those of its ancestors.
    #[derive(Default)]
    pub struct Product(pub f32);
}

/// A world with one kind of link, and the loop that reads through it.
pub trait Linked: Store {
    fn spawn<T: Universal>(&mut self, value: T, target: Option<Self::Id>) -> Self::Id;
    fn insert<T: Universal>(&mut self, entity: Self::Id, value: T);
    fn get<T: Universal>(&self, entity: Self::Id) -> T;
    fn update(&mut self);
}

/// Each of `size` sources adds the `Position` of its random target to its own `Velocity`.
pub struct Joining<L: Linked> {
    world: L,
    sources: Vec<L::Id>,
}

impl<L: Linked> Joining<L> {
    pub fn new(mut world: L, targets: usize, size: usize) -> Self {
        let rng = &mut random::stream(targets);
        let ids = (0..targets).map(|_| world.spawn(Position(random::point(rng)), None));
        let ids = Vec::from_iter(ids);
        let sources = (0..size)
            .map(|_| world.spawn(Velocity(random::point(rng)), Some(ids[rng.usize(..targets)])))
            .collect();
        Self { world, sources }
    }
}

impl<L: Linked> Script for Joining<L> {
    fn run(&mut self) {
        self.world.update();
    }

    fn checksum(&mut self) -> Checksum {
        let velocities = self.sources.iter().map(|&id| self.world.get::<Velocity>(id));
        velocities.map(|velocity| Checksum::exact(&velocity.0.to_array())).sum()
    }
}

/// Works out each [`Product`] in chains of 100. `prepare` gives the roots new factors, so a child
/// that went before its parent would show in the checksum.
pub struct Cascading<L: Linked> {
    world: L,
    nodes: Vec<L::Id>,
    roots: Vec<L::Id>,
}

fn factor(rng: &mut fastrand::Rng) -> Factor {
    Factor(0.9 + 0.2 * rng.f32())
}

impl<L: Linked> Cascading<L> {
    pub fn new(mut world: L, size: usize) -> Self {
        let (rng, mut nodes, mut roots) = (&mut random::stream(size), Vec::new(), Vec::new());
        for node in 0..size {
            let parent = Shape::Deep.parent(node).map(|parent| nodes[parent]);
            let id = world.spawn(factor(rng), parent);
            world.insert(id, Product(0.0));
            nodes.push(id);
            roots.extend(parent.is_none().then_some(id));
        }
        Self { world, nodes, roots }
    }
}

impl<L: Linked> Script for Cascading<L> {
    fn prepare(&mut self, round: usize) {
        let rng = &mut random::stream(round);
        self.roots.iter().for_each(|&root| self.world.insert(root, factor(rng)));
    }

    fn run(&mut self) {
        self.world.update();
    }

    fn checksum(&mut self) -> Checksum {
        self.nodes.iter().map(|&id| Checksum::exact(&[self.world.get::<Product>(id).0])).sum()
    }
}
