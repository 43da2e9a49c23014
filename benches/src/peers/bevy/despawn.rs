//! Despawning bodies.

use bevy_ecs::prelude::*;

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::bodies::{bodies, bystanders};
use crate::work::components::{Matrix, Position};
use crate::work::{Checksum, random};

pub fn random(size: usize) -> Vec<Contestant> {
    vec![
        entry("despawn", (world(), Vec::new()))
            .prepare(move |(world, ids), _| *ids = random::shuffled(refill(world, size)))
            .run(|(world, ids)| ids.iter().for_each(|&id| assert!(world.despawn(id))))
            .checksum(|(world, _)| checksum(world)),
    ]
}

pub fn query(size: usize) -> Vec<Contestant> {
    vec![
        entry("despawn_all", world())
            .prepare(move |world, _| drop(refill(world, size)))
            .run(|world| world.despawn_all::<With<Matrix>>())
            .checksum(checksum),
    ]
}

pub fn world() -> World {
    let mut world = World::new();
    world.spawn_batch(bystanders());
    world
}

/// Also ends the frame, or the log of removed components would grow forever.
pub fn refill(world: &mut World, size: usize) -> Vec<Entity> {
    world.clear_trackers();
    world.spawn_batch(bodies(size)).collect()
}

pub fn clear_bodies(world: &mut World) {
    world.despawn_all::<With<Matrix>>();
    world.clear_trackers();
}

pub fn checksum(world: &mut World) -> Checksum {
    world.query::<&Position>().iter(world).map(Position::checksum).sum()
}
