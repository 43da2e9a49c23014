//! Stances as the targets of an `Exclusive` relationship, in tables or outside them.

use flecs_ecs::prelude::*;

use super::Stage;
use crate::contestant::Contestant;
use crate::peers::flecs::common::{Storage, entry};
use crate::work::components::{Position, Velocity};
use crate::work::relations::stances::{STANCES, Stances, Switching};

#[derive(Component)]
struct Stance;

type Pairs = [(Entity, Entity); STANCES];

pub fn switch(size: usize) -> Vec<Contestant> {
    let variant = |(name, storage): (&str, Storage)| {
        let world = Stage::<Pairs>::new(|world| {
            let stance = world.component::<Stance>().add_trait::<flecs::Exclusive>().id();
            storage.choose_for::<Stance>(world);
            std::array::from_fn(|_| (stance, world.entity().id()))
        });
        entry(format!("Exclusive, {name}"), Switching::new(world, size)).scripted()
    };
    Storage::BOTH.map(variant).into()
}

impl Stances for Stage<Pairs> {
    fn spawn(&mut self, (position, velocity): (Position, Velocity)) -> Entity {
        self.world.entity().set(position).set(velocity).id()
    }

    fn switch(&mut self, entity: Entity, stance: usize) {
        let (first, second) = self.kept[stance];
        // SAFETY: The pair holds no data, so nothing is left uninitialised.
        unsafe { self.at(entity).add_id_unchecked((first, second)) };
    }

    fn stances(&self, entity: Entity) -> [bool; STANCES] {
        self.kept.map(|pair| self.at(entity).has(pair))
    }
}
