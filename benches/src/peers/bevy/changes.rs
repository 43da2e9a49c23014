//! Reading what changed. bevy keeps a tick per entity.

use bevy_ecs::change_detection::ContiguousRef;
use bevy_ecs::prelude::*;
use bevy_ecs::query::{QueryFilter, ReadOnlyQueryData};

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::changes::{Edits, Pattern, Reading};

pub fn read(pattern: Pattern, size: usize) -> Vec<Contestant> {
    vec![
        variant::<&Reading, Changed<Reading>>("Changed", pattern, size, |query, stamp| {
            query.iter().map(|reading| reading.key(stamp)).sum()
        }),
        variant::<Ref<Reading>, ()>("contiguous ticks", pattern, size, |query, stamp| {
            let mut total = 0;
            for table in query.contiguous_iter().unwrap() {
                let (readings, ticks) = ContiguousRef::split(table);
                for (reading, changed) in readings.iter().zip(ticks.is_changed_iter()) {
                    if changed {
                        total += reading.key(stamp);
                    }
                }
            }
            total
        }),
    ]
}

fn variant<D: ReadOnlyQueryData + 'static, F: QueryFilter + 'static>(
    name: &str,
    pattern: Pattern,
    size: usize,
    read: fn(Query<D, F>, u32) -> u64,
) -> Contestant {
    let mut world = World::new();
    let ids: Vec<_> = world.spawn_batch((0..size).map(|_| Reading::default())).collect();
    let query = world.query_filtered::<D, F>();
    entry(name, (world, query, Edits::new(pattern, size)))
        .prepare(move |(world, _, edits), round| {
            world.clear_trackers();
            for (index, reading) in edits.begin(round) {
                *world.get_mut(ids[index]).unwrap() = reading;
            }
        })
        .run(move |(world, query, edits)| edits.total += read(query.query(world), edits.stamp))
        .checksum(|(.., edits)| edits.checksum())
}
