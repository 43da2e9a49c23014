//! Spawning bodies, and the memory they take.

use bevy_ecs::prelude::*;

use super::common::entry;
use super::despawn;
use crate::contestant::{Contestant, Entry};
use crate::work::Checksum;
use crate::work::bodies::{self, BodyRef, Start, bodies};

pub fn batch(start: Start, size: usize) -> Vec<Contestant> {
    vec![
        empty("spawn_batch", start)
            .run(move |world| drop(world.spawn_batch(bodies(size))))
            .checksum(checksum),
    ]
}

pub fn one_by_one(start: Start, size: usize) -> Vec<Contestant> {
    vec![spawn_each(empty("spawn", start), size)]
}

pub fn growing(per_round: usize) -> Contestant {
    spawn_each(entry("spawn", World::new()), per_round)
}

fn spawn_each(entry: Entry<World>, size: usize) -> Contestant {
    entry
        .run(move |world| {
            for body in bodies(size) {
                world.spawn(body);
            }
        })
        .checksum(checksum)
}

pub fn memory(size: usize) -> Vec<Contestant> {
    vec![
        entry("spawn_batch", None)
            .prepare(|world, _| *world = None)
            .run(move |world| drop(world.insert(World::new()).spawn_batch(bodies(size))))
            .checksum(|world| checksum(world.as_mut().unwrap())),
    ]
}

pub fn checksum(world: &mut World) -> Checksum {
    world.query::<BodyRef>().iter(world).map(bodies::checksum).sum()
}

fn empty(variant: &str, start: Start) -> Entry<World> {
    entry(variant, World::new()).prepare(move |world, _| match start {
        Start::Cold => *world = World::new(),
        Start::Warm => despawn::clear_bodies(world),
    })
}
