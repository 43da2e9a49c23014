//! A loop over many tables.

use flecs_ecs::prelude::*;

use super::common::{cached, entry, sum};
use crate::contestant::Contestant;
use crate::work::fragments::{Value, entities, for_each_tag};

pub fn scale(archetypes: usize, size: usize) -> Vec<Contestant> {
    let state = || {
        let world = World::new();
        for (archetype, value) in entities(archetypes, size) {
            let entity = world.entity().set(value);
            for_each_tag!(archetype, |tag| add_tag(entity, tag));
        }
        (cached::<&mut Value>(&world), world)
    };
    vec![
        entry("each", state())
            .run(|(query, _)| query.each(Value::scale))
            .checksum(|(_, world)| sum(world, Value::checksum)),
        entry("run", state())
            .run(|(query, _)| {
                query.run(|mut tables| {
                    while tables.next() {
                        let mut values = tables.field_mut::<Value>(0);
                        values.as_mut_slice().iter_mut().for_each(Value::scale);
                    }
                });
            })
            .checksum(|(_, world)| sum(world, Value::checksum)),
    ]
}

pub fn add_tag<T: ComponentId>(entity: EntityView, _: T) {
    entity.add(id::<T>());
}
