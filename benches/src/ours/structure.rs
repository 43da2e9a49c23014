//! Spawning, despawning, adding and removing.

use ecs_core::prelude::*;

use super::common::entry;
use super::loops;
use crate::contestant::{Contestant, Entry};
use crate::work::bodies::{self, BodyRef, Start, bodies, bystanders};
use crate::work::components::{ADDED_HEALTH, Health, Matrix, Position};
use crate::work::kernels::{Kernel, Move};
use crate::work::{Checksum, random};

pub fn bodies_checksum(world: &mut World) -> Checksum {
    world.query::<BodyRef, ()>().iter().map(bodies::checksum).sum()
}

fn empty(variant: &str, start: Start) -> Entry<World> {
    entry(variant, World::with_threads(1)).prepare(move |world, _| match start {
        Start::Cold => *world = World::with_threads(1),
        Start::Warm => world.clear(),
    })
}

pub fn spawn_batch(start: Start, size: usize) -> Contestant {
    empty("spawn_batch", start)
        .run(move |world| drop(world.spawn_batch(bodies(size))))
        .checksum(bodies_checksum)
}

pub fn spawn_one(start: Start, size: usize) -> Contestant {
    empty("spawn", start)
        .run(move |world| {
            for body in bodies(size) {
                world.spawn(body);
            }
        })
        .checksum(bodies_checksum)
}

pub fn memory(size: usize) -> Contestant {
    entry("spawn_batch", None)
        .prepare(|world, _| *world = None)
        .run(move |world| drop(world.insert(World::with_threads(1)).spawn_batch(bodies(size))))
        .checksum(|world| bodies_checksum(world.as_mut().unwrap()))
}

fn with_bystanders() -> World {
    let mut world = World::with_threads(1);
    world.spawn_batch(bystanders());
    world
}

pub fn despawn_random(size: usize) -> Contestant {
    entry("despawn", (with_bystanders(), Vec::new()))
        .prepare(move |(world, ids), _| *ids = random::shuffled(world.spawn_batch(bodies(size))))
        .run(|(world, ids)| ids.iter().for_each(|&id| world.despawn(id).unwrap()))
        .checksum(|(world, _)| loops::checksum::<Move>(world))
}

pub fn despawn_query(size: usize) -> Contestant {
    entry("select", with_bystanders())
        .prepare(move |world, _| drop(world.spawn_batch(bodies(size))))
        .run(|world| _ = world.select::<With<Matrix>>().despawn().unwrap())
        .checksum(loops::checksum::<Move>)
}

pub fn add_remove_one(size: usize) -> Contestant {
    add_remove(
        "insert",
        size,
        |world, ids| ids.iter().for_each(|&id| world.insert(id, ADDED_HEALTH).unwrap()),
        |world, ids| ids.iter().for_each(|&id| world.remove::<Health>(id).unwrap()),
    )
}

pub fn add_remove_query(size: usize) -> Contestant {
    add_remove(
        "select",
        size,
        |world, _| _ = world.select::<With<Position>>().insert(ADDED_HEALTH).unwrap(),
        |world, _| _ = world.select::<With<Health>>().remove::<Health>().unwrap(),
    )
}

type Step = fn(&mut World, &[Entity]);

fn add_remove(name: &str, size: usize, add: Step, remove: Step) -> Contestant {
    let healths = |world: &mut World| {
        world.query::<&Health, ()>().iter().map(Health::checksum).sum::<Checksum>()
    };
    let mut world = World::with_threads(1);
    let ids = world.spawn_batch((0..size).map(Move::entity));
    entry(name, (world, ids))
        .run(move |(world, ids)| {
            add(world, ids);
            remove(world, ids);
        })
        .checksum(move |(world, ids)| {
            add(world, ids);
            let added = healths(world);
            remove(world, ids);
            added + healths(world) + loops::checksum::<Move>(world)
        })
}
