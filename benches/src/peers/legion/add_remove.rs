//! Adding and removing a component.

use legion::storage::Component;
use legion::{Entity, IntoQuery, World, component};

use super::common::entry;
use super::loops;
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::components::{ADDED_HEALTH, Health, Position};
use crate::work::kernels::{Kernel, Move};

type Step = fn(&mut World, &mut Vec<Entity>);

pub fn by_id(size: usize) -> Vec<Contestant> {
    vec![variant("entry", size, |world, ids| add(world, ids), |world, ids| remove(world, ids))]
}

pub fn by_query(size: usize) -> Vec<Contestant> {
    vec![variant(
        "collect, last first",
        size,
        |world, ids| {
            collect::<Position>(world, ids);
            add(world, ids);
        },
        |world, ids| {
            collect::<Health>(world, ids);
            remove(world, ids);
        },
    )]
}

/// Lists the last row first, so that no row has to fill a gap.
fn collect<T: Component>(world: &World, ids: &mut Vec<Entity>) {
    ids.clear();
    (Entity::query().filter(component::<T>())).for_each(world, |&id| ids.push(id));
    ids.reverse();
}

fn add(world: &mut World, ids: &[Entity]) {
    for &id in ids {
        world.entry(id).unwrap().add_component(ADDED_HEALTH);
    }
}

fn remove(world: &mut World, ids: &[Entity]) {
    for &id in ids {
        world.entry(id).unwrap().remove_component::<Health>();
    }
}

fn variant(name: &str, size: usize, add: Step, remove: Step) -> Contestant {
    let mut world = World::default();
    let ids = world.extend((0..size).map(Move::entity)).to_vec();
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

fn healths(world: &World) -> Checksum {
    <&Health>::query().iter(world).map(Health::checksum).sum()
}
