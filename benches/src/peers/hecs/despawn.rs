//! Despawning bodies.

use hecs::{Entity, With, World};

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::bodies::{bodies, bystanders};
use crate::work::components::{Matrix, Position};
use crate::work::{Checksum, random};

pub fn random(size: usize) -> Vec<Contestant> {
    vec![
        entry("despawn", (world(), Vec::new()))
            .prepare(move |(world, ids), _| {
                *ids = random::shuffled(world.spawn_batch(bodies(size)).collect());
            })
            .run(|(world, ids)| ids.iter().for_each(|&id| world.despawn(id).unwrap()))
            .checksum(|(world, _)| checksum(world)),
    ]
}

pub fn query(size: usize) -> Vec<Contestant> {
    vec![
        entry("collect, last first", (world(), Vec::new()))
            .prepare(move |(world, _), _| drop(world.spawn_batch(bodies(size))))
            .run(|(world, ids)| despawn_bodies(world, ids))
            .checksum(|(world, _)| checksum(world)),
    ]
}

/// Goes from the last row to the first, so that no row has to fill a gap.
pub fn despawn_bodies(world: &mut World, scratch: &mut Vec<Entity>) {
    scratch.extend(world.query_mut::<With<Entity, &Matrix>>());
    for id in scratch.drain(..).rev() {
        world.despawn(id).unwrap();
    }
}

pub fn world() -> World {
    let mut world = World::new();
    world.spawn_batch(bystanders().map(|position| (position,)));
    world
}

pub fn checksum(world: &mut World) -> Checksum {
    world.query_mut::<&Position>().into_iter().map(Position::checksum).sum()
}
