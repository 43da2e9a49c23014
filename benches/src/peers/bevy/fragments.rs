//! A loop over many archetypes.

use bevy_ecs::prelude::*;

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::fragments::{Value, entities, for_each_tag};

pub fn scale(archetypes: usize, size: usize) -> Vec<Contestant> {
    let variant = |name, run: fn(Query<&mut Value>)| {
        let mut world = World::new();
        for (archetype, value) in entities(archetypes, size) {
            let mut entity = world.spawn(value);
            for_each_tag!(archetype, |tag| entity.insert(tag));
        }
        let query = world.query::<&mut Value>();
        entry(name, (world, query))
            .run(move |(world, query)| run(query.query_mut(world)))
            .checksum(|(world, query)| query.iter(world).map(Value::checksum).sum())
    };
    vec![
        variant("for_each", |mut query| query.iter_mut().for_each(|mut value| value.scale())),
        variant("contiguous, no ticks", |mut query| {
            for mut values in query.contiguous_iter_mut().unwrap() {
                values.bypass_change_detection().iter_mut().for_each(Value::scale);
            }
        }),
    ]
}
