//! A loop over many archetypes.

use hecs::{PreparedQuery, World};

use super::common::entry;
use crate::contestant::{Contestant, FOR_LOOP};
use crate::work::Checksum;
use crate::work::fragments::{Value, entities, for_each_tag};

pub fn scale(archetypes: usize, size: usize) -> Vec<Contestant> {
    let world = || {
        let mut world = World::new();
        for (archetype, value) in entities(archetypes, size) {
            let entity = world.spawn((value,));
            for_each_tag!(archetype, |tag| world.insert_one(entity, tag).unwrap());
        }
        world
    };
    vec![
        entry("for_each", world())
            .run(|world| world.query_mut::<&mut Value>().into_iter().for_each(Value::scale))
            .checksum(checksum),
        entry("prepared", (world(), PreparedQuery::<&mut Value>::new()))
            .run(|(world, query)| query.query_mut(world).for_each(Value::scale))
            .checksum(|(world, _)| checksum(world)),
        entry("columns", world())
            .run(|world| {
                for mut values in world.archetypes().filter_map(|it| it.get::<&mut Value>()) {
                    values.iter_mut().for_each(Value::scale);
                }
            })
            .checksum(checksum),
        entry(FOR_LOOP, world())
            .run(|world| {
                for value in world.query_mut::<&mut Value>() {
                    value.scale();
                }
            })
            .checksum(checksum)
            .outside_ratio(),
    ]
}

fn checksum(world: &mut World) -> Checksum {
    world.query_mut::<&Value>().into_iter().map(Value::checksum).sum()
}
