//! Reading what changed. flecs tracks changes per table.

use flecs_ecs::prelude::*;

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::changes::{Edits, Pattern, Reading};

pub fn read(pattern: Pattern, size: usize) -> Vec<Contestant> {
    let world = World::new();
    let ids = world.entity_bulk(size as u32).add::<Reading>().build();
    let query = world.query::<&Reading>().set_cached().detect_changes().build();
    vec![
        entry("detect_changes", (query, world, Edits::new(pattern, size)))
            .prepare(move |(_, world, edits), round| {
                for (index, reading) in edits.begin(round) {
                    world.entity_from_id(ids[index]).set(reading);
                }
            })
            .run(|(query, _, edits)| {
                query.run(|mut tables| {
                    while tables.next() {
                        if tables.is_changed() {
                            let readings = tables.field::<Reading>(0);
                            let keys = readings.as_slice().iter().map(|it| it.key(edits.stamp));
                            edits.total += keys.sum::<u64>();
                        }
                    }
                });
            })
            .checksum(|(.., edits)| edits.checksum()),
    ]
}
