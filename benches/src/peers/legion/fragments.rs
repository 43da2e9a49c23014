//! A loop over many archetypes.

use legion::storage::PackOptions;
use legion::{GroupSource, IntoQuery, World, WorldOptions};

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::fragments::{Value, entities, for_each_tag};

pub fn scale(archetypes: usize, size: usize) -> Vec<Contestant> {
    let state = || (packed_world(archetypes, size), <&mut Value>::query());
    vec![
        entry("for_each, packed", state())
            .run(|(world, query)| query.for_each_mut(world, Value::scale))
            .checksum(|(world, _)| checksum(world)),
        entry("chunks, packed", state())
            .run(|(world, query)| {
                for chunk in query.iter_chunks_mut(world) {
                    chunk.into_components().iter_mut().for_each(Value::scale);
                }
            })
            .checksum(|(world, _)| checksum(world)),
    ]
}

/// A packed world keeps the values of all archetypes in one allocation.
fn packed_world(archetypes: usize, size: usize) -> World {
    let groups = vec![<(Value,)>::to_group()];
    let mut world = World::new(WorldOptions { groups });
    for (archetype, value) in entities(archetypes, size) {
        let entity = world.push((value,));
        for_each_tag!(archetype, |tag| world.entry(entity).unwrap().add_component(tag));
    }
    world.pack(PackOptions::force());
    world
}

fn checksum(world: &World) -> Checksum {
    <&Value>::query().iter(world).map(Value::checksum).sum()
}
