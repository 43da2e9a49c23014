//! Reading a component by id.

use legion::{EntityStore, World};

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::bodies::bodies;
use crate::work::components::Position;
use crate::work::{Checksum, random};

pub fn random(size: usize) -> Vec<Contestant> {
    let mut world = World::default();
    let ids = random::shuffled(world.extend(bodies(size)).to_vec());
    vec![
        entry("entry_ref", (world, 0))
            .run(move |(world, total)| {
                let key = |&id| {
                    let entry = world.entry_ref(id).unwrap();
                    entry.get_component::<Position>().unwrap().key()
                };
                *total += ids.iter().map(key).sum::<u64>();
            })
            .checksum(|(_, total)| Checksum::of_total(*total)),
    ]
}
