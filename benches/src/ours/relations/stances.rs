//! Stances as the members of a component set.

use ecs_core::prelude::*;

use crate::contestant::Contestant;
use crate::ours::common::entry;
use crate::work::components::{Position, Velocity};
use crate::work::relations::Store;
use crate::work::relations::stances::{STANCES, Stances, Switching};

#[component_set]
struct AnyStance;

#[derive(Component)]
#[component(exclusive = AnyStance)]
struct Stance<const N: usize>;

pub fn switch(size: usize) -> Vec<Contestant> {
    vec![entry("exclusive", Switching::new(Guards(World::with_threads(1)), size)).scripted()]
}

struct Guards(World);

impl Store for Guards {
    type Id = Entity;
}

impl Stances for Guards {
    fn spawn(&mut self, components: (Position, Velocity)) -> Entity {
        self.0.spawn(components)
    }

    fn switch(&mut self, entity: Entity, stance: usize) {
        match stance {
            0 => self.0.insert(entity, Stance::<0>),
            1 => self.0.insert(entity, Stance::<1>),
            2 => self.0.insert(entity, Stance::<2>),
            _ => self.0.insert(entity, Stance::<3>),
        }
        .unwrap();
    }

    fn stances(&self, entity: Entity) -> [bool; STANCES] {
        [
            self.0.has::<Stance<0>>(entity),
            self.0.has::<Stance<1>>(entity),
            self.0.has::<Stance<2>>(entity),
            self.0.has::<Stance<3>>(entity),
        ]
    }
}
