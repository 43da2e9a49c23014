//! Each entity goes, by id, to the next of four stances, of which it has exactly one.

use super::{Store, placed};
use crate::contestant::Script;
use crate::work::Checksum;
use crate::work::components::{Position, Velocity};
use crate::work::kernels::{Kernel, Move};

pub const STANCES: usize = 4;

pub trait Stances: Store {
    /// Spawns an entity with no stance.
    fn spawn(&mut self, components: (Position, Velocity)) -> Self::Id;
    /// The entity has the stance before this one, or none.
    fn switch(&mut self, entity: Self::Id, stance: usize);
    fn stances(&self, entity: Self::Id) -> [bool; STANCES];
}

pub struct Switching<S: Stances> {
    world: S,
    ids: Vec<S::Id>,
    steps: usize,
}

impl<S: Stances> Switching<S> {
    pub fn new(mut world: S, size: usize) -> Self {
        let ids = (0..size).map(|index| world.spawn(Move::entity(index))).collect();
        let mut script = Self { world, ids, steps: 0 };
        script.run();
        script
    }
}

impl<S: Stances> Script for Switching<S> {
    fn prepare(&mut self, _: usize) {
        self.world.tidy();
    }

    fn run(&mut self) {
        self.steps += 1;
        for (index, &id) in self.ids.iter().enumerate() {
            self.world.switch(id, (index + self.steps) % STANCES);
        }
    }

    fn checksum(&mut self) -> Checksum {
        let mut sum = Checksum::default();
        for (slot, &id) in (0..).zip(&self.ids) {
            let held = self.world.stances(id);
            sum += (0..STANCES).filter(|&it| held[it]).map(|it| placed(slot, it)).sum();
        }
        sum
    }
}
