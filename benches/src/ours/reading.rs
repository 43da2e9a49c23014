//! Reading by id, and reading what changed.

use ecs_core::prelude::*;

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::bodies::bodies;
use crate::work::changes::{Edits, Pattern, Reading};
use crate::work::components::Position;
use crate::work::{Checksum, random};

pub fn random(size: usize) -> Vec<Contestant> {
    let variant = |name, read: fn(&mut World, &[Entity]) -> u64| {
        let mut world = World::with_threads(1);
        let ids = random::shuffled(world.spawn_batch(bodies(size)));
        entry(name, (world, ids, 0))
            .run(move |(world, ids, total)| *total += read(world, ids))
            .checksum(|(.., total)| Checksum::of_total(*total))
    };
    vec![
        variant("query", |world, ids| {
            let positions = world.query::<&Position, ()>();
            ids.iter().map(|&id| positions.get(id).unwrap().key()).sum()
        }),
        variant("World::get", |world, ids| {
            ids.iter().map(|&id| world.get::<Position>(id).unwrap().key()).sum()
        })
        .outside_ratio(),
    ]
}

struct Total {
    stamp: u32,
    total: u64,
}

#[job(filter = Changed<Reading>)]
impl Total {
    fn execute(&mut self, reading: &Reading) {
        self.total += reading.key(self.stamp);
    }
}

pub fn changed(pattern: Pattern, size: usize) -> Contestant {
    let mut world = World::with_threads(1);
    let ids = world.spawn_batch((0..size).map(|_| Reading::default()));
    let since = world.checkpoint();
    entry("job", (world, since, Edits::new(pattern, size)))
        .prepare(move |(world, _, edits), round| {
            for (index, reading) in edits.begin(round) {
                *world.get_mut(ids[index]).unwrap() = reading;
            }
        })
        .run(|(world, since, edits)| {
            edits.total +=
                world.jobs().since(*since).run(Total { stamp: edits.stamp, total: 0 }).total;
            *since = world.checkpoint();
        })
        .checksum(|(.., edits)| edits.checksum())
}
