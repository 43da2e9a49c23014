//! Reading a component by id.

use bevy_ecs::prelude::*;

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::bodies::bodies;
use crate::work::components::Position;
use crate::work::{Checksum, random};

pub fn random(size: usize) -> Vec<Contestant> {
    let variant = |name, read: fn(Query<&Position>, &[Entity]) -> u64| {
        let mut world = World::new();
        let ids = random::shuffled(world.spawn_batch(bodies(size)).collect());
        let query = world.query::<&Position>();
        entry(name, (world, query, 0))
            .run(move |(world, query, total)| *total += read(query.query(world), &ids))
            .checksum(|(.., total)| Checksum::of_total(*total))
    };
    vec![
        variant("Query::get", |query, ids| {
            ids.iter().map(|&id| query.get(id).unwrap().key()).sum()
        }),
        variant("iter_many", |query, ids| query.iter_many(ids).matched().map(Position::key).sum()),
    ]
}
