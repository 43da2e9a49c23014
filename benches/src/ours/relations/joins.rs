//! Parallel jobs with `Via`.

use ecs_core::prelude::*;
use ecs_transforms::Parent;

use crate::contestant::Contestant;
use crate::ours::common::{Game, entry};
use crate::work::components::{Position, Universal, Velocity};
use crate::work::relations::Store;
use crate::work::relations::joins::{Cascading, Factor, Joining, Linked, Product};

#[derive(Component)]
#[component(link)]
struct Targets(Entity);

#[system(parallel)]
fn pull(velocity: &mut Velocity, target: Via<Targets, &Position>) {
    velocity.0 += target.0;
}

#[system(parallel, filter = ParentsFirst<Parent>)]
fn multiply(product: &mut Product, factor: &Factor, above: Option<Via<Parent, &Product>>) {
    product.0 = above.map_or(1.0, |above| above.0) * factor.0;
}

pub fn join(threads: usize, targets: usize, size: usize) -> Vec<Contestant> {
    let world = Links { game: Game::new(threads).with(PullSystem), link: Targets };
    vec![entry("Via", Joining::new(world, targets, size)).scripted()]
}

pub fn cascade(threads: usize, size: usize) -> Vec<Contestant> {
    let world = Links { game: Game::new(threads).with(MultiplySystem), link: Parent };
    vec![entry("ParentsFirst", Cascading::new(world, size)).scripted()]
}

struct Links<R> {
    game: Game,
    link: fn(Entity) -> R,
}

impl<R: 'static> Store for Links<R> {
    type Id = Entity;
}

impl<R: Component> Linked for Links<R> {
    fn spawn<T: Universal>(&mut self, value: T, target: Option<Entity>) -> Entity {
        match target {
            Some(target) => self.game.world.spawn((value, (self.link)(target))),
            None => self.game.world.spawn(value),
        }
    }

    fn insert<T: Universal>(&mut self, entity: Entity, value: T) {
        self.game.world.insert(entity, value).unwrap();
    }

    fn get<T: Universal>(&self, entity: Entity) -> T {
        *self.game.world.get::<T>(entity).unwrap()
    }

    fn update(&mut self) {
        self.game.frame();
    }
}
