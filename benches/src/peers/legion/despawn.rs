//! Despawning bodies.

use legion::{Entity, IntoQuery, World, component};

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::bodies::{bodies, bystanders};
use crate::work::components::{Matrix, Position};
use crate::work::{Checksum, random};

pub fn random(size: usize) -> Vec<Contestant> {
    vec![
        entry("remove", (world(), Vec::new()))
            .prepare(move |(world, ids), _| {
                *ids = random::shuffled(world.extend(bodies(size)).to_vec())
            })
            .run(|(world, ids)| ids.iter().for_each(|&id| assert!(world.remove(id))))
            .checksum(|(world, _)| checksum(world)),
    ]
}

pub fn query(size: usize) -> Vec<Contestant> {
    vec![
        entry("collect, last first", (world(), Vec::new()))
            .prepare(move |(world, _), _| {
                world.extend(bodies(size));
            })
            .run(|(world, ids)| despawn_bodies(world, ids))
            .checksum(|(world, _)| checksum(world)),
    ]
}

/// Goes from the last row to the first, so that no row has to fill a gap.
pub fn despawn_bodies(world: &mut World, scratch: &mut Vec<Entity>) {
    (Entity::query().filter(component::<Matrix>())).for_each(world, |&id| scratch.push(id));
    for id in scratch.drain(..).rev() {
        world.remove(id);
    }
}

pub fn world() -> World {
    let mut world = World::default();
    world.extend(bystanders().map(|position| (position,)));
    world
}

pub fn checksum(world: &World) -> Checksum {
    <&Position>::query().iter(world).map(Position::checksum).sum()
}
