//! Reading through `ChildOf` with `up` and `cascade`, a table at a time.

use flecs_ecs::prelude::*;

use super::Stage;
use crate::contestant::Contestant;
use crate::peers::flecs::access;
use crate::peers::flecs::common::{entry, parallel_world, progress};
use crate::work::components::{Position, Universal, Velocity};
use crate::work::relations::joins::{Cascading, Factor, Joining, Linked, Product};

pub fn join(targets: usize, size: usize) -> Vec<Contestant> {
    let variant = |(name, world): (&str, World)| {
        world.system::<(&mut Velocity, &Position)>().term_at(1).parent().par_run(|mut tables| {
            while tables.next() {
                let target = tables.field::<Position>(1)[0].0;
                let mut velocities = tables.field_mut::<Velocity>(0);
                velocities.as_mut_slice().iter_mut().for_each(|velocity| velocity.0 += target);
            }
        });
        entry(name, Joining::new(Stage { kept: Systems, world }, targets, size)).scripted()
    };
    [("up", World::new()), ("up, two threads", parallel_world())].map(variant).into()
}

/// On one thread, because workers do not wait for each other between depths.
pub fn cascade(size: usize) -> Vec<Contestant> {
    let world = Stage::new(|world| {
        (world.system::<(&mut Product, &Factor, Option<&Product>)>().term_at(2).parent().cascade())
            .each(|(product, factor, above)| product.0 = above.map_or(1.0, |it| it.0) * factor.0);
        Systems
    });
    vec![entry("cascade", Cascading::new(world, size)).scripted()]
}

struct Systems;

impl Linked for Stage<Systems> {
    fn spawn<T: Universal>(&mut self, value: T, target: Option<Entity>) -> Entity {
        let entity = self.world.entity().set(value);
        target.map_or(entity, |target| entity.child_of(target)).id()
    }

    fn insert<T: Universal>(&mut self, entity: Entity, value: T) {
        self.at(entity).set(value);
    }

    fn get<T: Universal>(&self, entity: Entity) -> T {
        access::read(self.at(entity))
    }

    fn update(&mut self) {
        progress(&self.world);
    }
}
