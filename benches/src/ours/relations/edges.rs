//! A buffer link with data.

use ecs_core::prelude::*;

use super::families::one_by_one;
use crate::contestant::Contestant;
use crate::ours::common::{Game, entry};
use crate::work::relations::Store;
use crate::work::relations::edges::{Edge, Graph, Linking, Received};

#[derive(Component)]
#[component(link, buffer = 8)]
struct Likes {
    #[target]
    whom: Entity,
    amount: f32,
}

#[system(parallel)]
fn receive(received: &mut Received, fans: Option<Via<Sources<Likes>, ()>>) {
    received.0 = fans.map_or(0.0, |fans| fans.iter().map(|(like, ())| like.amount).sum());
}

pub fn link(size: usize) -> Vec<Contestant> {
    let world = Network(Game::new(1).with(ReceiveSystem));
    vec![entry("buffer link", Linking::new(world, size)).scripted()]
}

struct Network(Game);

impl Store for Network {
    type Id = Entity;
}

impl Graph for Network {
    fn spawn(&mut self) -> Entity {
        self.0.world.spawn(Received(0.0))
    }

    fn link(&mut self, edges: &[Edge<Entity>]) {
        for &Edge { source, target, amount } in edges {
            self.0.world.link(source, Likes { whom: target, amount }).unwrap();
        }
    }

    fn add_up(&mut self) {
        self.0.frame();
    }

    fn despawn(&mut self, nodes: &[Entity]) {
        one_by_one(&mut self.0.world, nodes);
    }

    fn received(&self, node: Entity) -> Received {
        *self.0.world.get::<Received>(node).unwrap()
    }
}
