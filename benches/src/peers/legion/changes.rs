//! Reading what changed. legion tracks changes per archetype.

use legion::{IntoQuery, World, maybe_changed};

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::changes::{Edits, Pattern, Reading};

pub fn read(pattern: Pattern, size: usize) -> Vec<Contestant> {
    let mut world = World::default();
    let ids = world.extend((0..size).map(|_| (Reading::default(),))).to_vec();
    let query = <&Reading>::query().filter(maybe_changed::<Reading>());
    vec![
        entry("maybe_changed", (world, query, Edits::new(pattern, size)))
            .prepare(move |(world, _, edits), round| {
                for (index, reading) in edits.begin(round) {
                    *world.entry(ids[index]).unwrap().get_component_mut().unwrap() = reading;
                }
            })
            .run(|(world, query, edits)| {
                for chunk in query.iter_chunks(world) {
                    let readings = chunk.into_components().iter();
                    edits.total += readings.map(|reading| reading.key(edits.stamp)).sum::<u64>();
                }
            })
            .checksum(|(.., edits)| edits.checksum()),
    ]
}
