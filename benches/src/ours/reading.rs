//! Reading by id, and reading what changed.

use ecs_core::Version;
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

#[derive(Component)]
#[component(track_rows)]
struct Tracked(Reading);

struct TrackedTotal(Total);

#[job(chunk, filter = Changed<Tracked>)]
impl TrackedTotal {
    fn execute(&mut self, chunk: Chunk, readings: &[Tracked]) {
        for row in chunk.touched::<Tracked>() {
            self.0.total += readings[row].0.key(self.0.stamp);
        }
    }
}

pub fn changed(pattern: Pattern, size: usize) -> Vec<Contestant> {
    vec![
        changed_as(
            "job",
            pattern,
            size,
            |reading| reading,
            |world, since, total| world.jobs().since(since).run(total),
        ),
        changed_as("track_rows", pattern, size, Tracked, |world, since, total| {
            world.jobs().since(since).run(TrackedTotal(total)).0
        })
        .outside_ratio(),
    ]
}

/// `T` is how we store a reading.
fn changed_as<T: Component>(
    name: &str,
    pattern: Pattern,
    size: usize,
    wrap: fn(Reading) -> T,
    add_up: fn(&mut World, Version, Total) -> Total,
) -> Contestant {
    let mut world = World::with_threads(1);
    let ids = world.spawn_batch((0..size).map(|_| wrap(Reading::default())));
    let since = world.checkpoint();
    entry(name, (world, since, Edits::new(pattern, size)))
        .prepare(move |(world, _, edits), round| {
            for (index, reading) in edits.begin(round) {
                world.set(ids[index], wrap(reading)).unwrap();
            }
        })
        .run(move |(world, since, edits)| {
            edits.total += add_up(world, *since, Total { stamp: edits.stamp, total: 0 }).total;
            *since = world.checkpoint();
        })
        .checksum(|(.., edits)| edits.checksum())
}
