//! Spawning bodies, and the memory they take.

use legion::{IntoQuery, IntoSoa, World};

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::bodies::{self, BodyRef, Columns, Start, bodies};

pub fn batch(start: Start, size: usize) -> Vec<Contestant> {
    vec![
        entry("extend", World::default())
            .prepare(move |world, _| empty(world, start))
            .run(move |world| {
                world.extend(bodies(size));
            })
            .checksum(|world| checksum(world)),
        entry("ready columns", (World::default(), Columns::default()))
            .prepare(move |(world, columns), _| {
                empty(world, start);
                *columns = bodies::columns(size);
            })
            .run(|(world, columns)| {
                world.extend(std::mem::take(columns).into_soa());
            })
            .checksum(|(world, _)| checksum(world)),
    ]
}

pub fn one_by_one(start: Start, size: usize) -> Vec<Contestant> {
    vec![
        entry("push", World::default())
            .prepare(move |world, _| empty(world, start))
            .run(move |world| {
                for body in bodies(size) {
                    world.push(body);
                }
            })
            .checksum(|world| checksum(world)),
    ]
}

pub fn memory(size: usize) -> Vec<Contestant> {
    vec![
        entry("columns", None)
            .prepare(|world, _| *world = None)
            .run(move |world| {
                world.insert(World::default()).extend(bodies::columns(size).into_soa());
            })
            .checksum(|world| checksum(world.as_ref().unwrap())),
    ]
}

pub fn checksum(world: &World) -> Checksum {
    BodyRef::query().iter(world).map(bodies::checksum).sum()
}

fn empty(world: &mut World, start: Start) {
    match start {
        Start::Cold => *world = World::default(),
        Start::Warm => world.clear(),
    }
}
