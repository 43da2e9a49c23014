//! Reading a component by id.

use hecs::{Entity, World};

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::bodies::bodies;
use crate::work::components::Position;
use crate::work::{Checksum, random};

pub fn random(size: usize) -> Vec<Contestant> {
    let variant = |name, read: fn(&mut World, &[Entity]) -> u64| {
        let mut world = World::new();
        let ids = random::shuffled(world.spawn_batch(bodies(size)).collect());
        entry(name, (world, ids, 0))
            .run(move |(world, ids, total)| *total += read(world, ids))
            .checksum(|(.., total)| Checksum::of_total(*total))
    };
    vec![
        variant("view", |world, ids| {
            let view = world.view_mut::<&Position>();
            ids.iter().map(|&id| view.get(id).unwrap().key()).sum()
        }),
        variant("query_one_mut", |world, ids| {
            let key = |&id| world.query_one_mut::<&Position>(id).unwrap().key();
            ids.iter().map(key).sum()
        }),
    ]
}
