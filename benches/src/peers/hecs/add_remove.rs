//! Adding and removing a component.

use hecs::{Entity, With, World};

use super::common::entry;
use super::loops;
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::components::{ADDED_HEALTH, Health, Position};
use crate::work::kernels::{Kernel, Move};

type Step = fn(&mut World, &mut Vec<Entity>);

pub fn by_id(size: usize) -> Vec<Contestant> {
    vec![variant(
        "insert_one",
        size,
        |world, ids| add(world, ids.iter()),
        |world, ids| remove(world, ids.iter()),
    )]
}

/// Goes from the last row to the first, so that no row has to fill a gap.
pub fn by_query(size: usize) -> Vec<Contestant> {
    vec![variant(
        "collect, last first",
        size,
        |world, ids| {
            ids.clear();
            ids.extend(world.query_mut::<With<Entity, &Position>>());
            add(world, ids.iter().rev());
        },
        |world, ids| {
            ids.clear();
            ids.extend(world.query_mut::<With<Entity, &Health>>());
            remove(world, ids.iter().rev());
        },
    )]
}

fn add<'a>(world: &mut World, ids: impl Iterator<Item = &'a Entity>) {
    for &id in ids {
        world.insert_one(id, ADDED_HEALTH).unwrap();
    }
}

fn remove<'a>(world: &mut World, ids: impl Iterator<Item = &'a Entity>) {
    for &id in ids {
        world.remove_one::<Health>(id).unwrap();
    }
}

fn variant(name: &str, size: usize, add: Step, remove: Step) -> Contestant {
    let mut world = World::new();
    let ids = world.spawn_batch((0..size).map(Move::entity)).collect();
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

fn healths(world: &mut World) -> Checksum {
    world.query_mut::<&Health>().into_iter().map(Health::checksum).sum()
}
