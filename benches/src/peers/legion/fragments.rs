//! A loop over many archetypes.

use legion::storage::PackOptions;
use legion::{GroupSource, IntoQuery, World, WorldOptions};

use super::entry;
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::fragments::{Value, entities, for_each_tag};

pub fn scale(archetypes: usize, size: usize) -> Vec<Contestant> {
    let mut variants = Vec::new();
    for packed in [false, true] {
        let state = || (world(archetypes, size, packed), <&mut Value>::query());
        let suffix = if packed { ", packed" } else { "" };
        variants.extend([
            entry(format!("for_each{suffix}"), state())
                .run(|(world, query)| query.for_each_mut(world, Value::scale))
                .checksum(|(world, _)| checksum(world)),
            entry(format!("chunks{suffix}"), state())
                .run(|(world, query)| {
                    for chunk in query.iter_chunks_mut(world) {
                        chunk.into_components().iter_mut().for_each(Value::scale);
                    }
                })
                .checksum(|(world, _)| checksum(world)),
        ]);
    }
    variants
}

/// A packed world keeps the values of all archetypes in one allocation.
fn world(archetypes: usize, size: usize, packed: bool) -> World {
    let groups = Vec::from_iter(packed.then(<(Value,)>::to_group));
    let mut world = World::new(WorldOptions { groups });
    for (archetype, value) in entities(archetypes, size) {
        let entity = world.push((value,));
        for_each_tag!(archetype, |tag| world
            .entry(entity)
            .unwrap()
            .add_component(tag));
    }
    if packed {
        world.pack(PackOptions::force());
    }
    world
}

fn checksum(world: &World) -> Checksum {
    <&Value>::query().iter(world).map(Value::checksum).sum()
}
