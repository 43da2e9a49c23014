//! Removing one tag and inserting the next, in tables or in sparse sets.

use bevy_ecs::prelude::*;

use super::Stage;
use crate::contestant::Contestant;
use crate::peers::bevy::common::entry;
use crate::work::components::{Position, Velocity};
use crate::work::relations::stances::{STANCES, Stances, Switching};

#[derive(Clone, Copy, Component)]
struct Dense<const N: usize>;

#[derive(Clone, Copy, Component)]
#[component(storage = "SparseSet")]
struct Sparse<const N: usize>;

pub fn switch(size: usize) -> Vec<Contestant> {
    let dense = Stage::new(|_| (Dense::<0>, Dense::<1>, Dense::<2>, Dense::<3>));
    let sparse = Stage::new(|_| (Sparse::<0>, Sparse::<1>, Sparse::<2>, Sparse::<3>));
    vec![
        entry("table", Switching::new(dense, size)).scripted(),
        entry("sparse set", Switching::new(sparse, size)).scripted(),
    ]
}

impl<A, B, C, D> Stances for Stage<(A, B, C, D)>
where
    A: Component + Copy,
    B: Component + Copy,
    C: Component + Copy,
    D: Component + Copy,
{
    fn spawn(&mut self, components: (Position, Velocity)) -> Entity {
        self.world.spawn(components).id()
    }

    fn switch(&mut self, entity: Entity, stance: usize) {
        let mut entity = self.world.entity_mut(entity);
        match stance {
            0 => entity.remove::<D>().insert(self.kept.0),
            1 => entity.remove::<A>().insert(self.kept.1),
            2 => entity.remove::<B>().insert(self.kept.2),
            _ => entity.remove::<C>().insert(self.kept.3),
        };
    }

    fn stances(&self, entity: Entity) -> [bool; STANCES] {
        let it = self.world.entity(entity);
        [it.contains::<A>(), it.contains::<B>(), it.contains::<C>(), it.contains::<D>()]
    }
}
