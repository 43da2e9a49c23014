//! Spawning bodies, and the memory they take.

use flecs_ecs::prelude::*;
use flecs_ecs::sys;

use super::access;
use super::common::entry;
use crate::contestant::{Contestant, Entry};
use crate::work::Checksum;
use crate::work::bodies::{self, Body, BodyRef, Columns, Start, bodies};
use crate::work::components::{Heading, Matrix, Position, Velocity};

pub fn batch(start: Start, size: usize) -> Vec<Contestant> {
    let columns = bodies::columns(size);
    vec![
        empty("bulk, ready columns", start)
            .run(move |world| drop(spawn_columns(world, &columns)))
            .checksum(|world| checksum(world)),
        empty("bulk, then fill", start)
            .run(move |world| {
                (world
                    .entity_bulk(size as u32)
                    .add::<Matrix>()
                    .add::<Position>()
                    .add::<Heading>()
                    .add::<Velocity>())
                .build();
                let mut index = 0;
                world.each::<(&mut Matrix, &mut Position, &mut Heading, &mut Velocity)>(|row| {
                    (*row.0, *row.1, *row.2, *row.3) = bodies::body(index);
                    index += 1;
                });
            })
            .checksum(|world| checksum(world)),
    ]
}

pub fn one_by_one(start: Start, size: usize) -> Vec<Contestant> {
    vec![
        empty("set", start)
            .run(move |world| bodies(size).for_each(|body| set_body(world.entity(), body)))
            .checksum(|world| checksum(world)),
        empty("straight into the table", start)
            .run(move |world| spawn_into_table(world, size))
            .checksum(|world| checksum(world)),
    ]
}

pub fn memory(size: usize) -> Vec<Contestant> {
    let columns = bodies::columns(size);
    vec![
        entry("bulk", None)
            .prepare(|world, _| *world = None)
            .run(move |world| drop(spawn_columns(world.insert(World::new()), &columns)))
            .checksum(|world| checksum(world.as_ref().unwrap())),
    ]
}

pub fn spawn_columns(world: &World, columns: &Columns) -> Vec<Entity> {
    (world
        .entity_bulk(columns.0.len() as u32)
        .set(&columns.0)
        .set(&columns.1)
        .set(&columns.2)
        .set(&columns.3))
    .build()
}

#[inline]
pub fn set_body(entity: EntityView, body: Body) {
    entity.set(body.0).set(body.1).set(body.2).set(body.3);
}

/// Registers the components of a body and returns their ids.
pub fn register(world: &World) -> [Entity; 4] {
    [
        world.component_id::<Matrix>(),
        world.component_id::<Position>(),
        world.component_id::<Heading>(),
        world.component_id::<Velocity>(),
    ]
}

/// Unlike `delete_entities_with`, keeps the table and its memory for reuse.
pub fn clear_bodies(world: &World) {
    let mut ids = Vec::new();
    world.each_entity::<&Matrix>(|entity, _| ids.push(entity.id()));
    for &id in ids.iter().rev() {
        world.entity_from_id(id).destruct();
    }
}

pub fn checksum(world: &World) -> Checksum {
    let mut sum = Checksum::default();
    world.each::<BodyRef>(|body| sum += bodies::checksum(body));
    sum
}

fn empty(variant: &str, start: Start) -> Entry<World> {
    entry(variant, World::new()).prepare(move |world, _| {
        match start {
            Start::Cold => *world = World::new(),
            Start::Warm => clear_bodies(world),
        }
        register(world);
    })
}

/// Uses the C API to spare each entity its moves through three smaller tables.
fn spawn_into_table(world: &World, size: usize) {
    let mut ids = register(world).map(|id| *id);
    ids.sort_unstable();
    // SAFETY: The world is live, and `ids` is sorted and free of duplicates.
    let table = unsafe { sys::ecs_table_find(world.ptr_mut(), ids.as_ptr(), ids.len() as i32) };
    for body in bodies(size) {
        // SAFETY: `table` belongs to this world, and nothing here deletes tables.
        let id = unsafe { sys::ecs_new_w_table(world.ptr_mut(), table) };
        let entity = world.entity_from_id(id);
        // SAFETY: No query is running.
        unsafe {
            access::update(entity, |matrix| *matrix = body.0);
            access::update(entity, |position| *position = body.1);
            access::update(entity, |heading| *heading = body.2);
            access::update(entity, |velocity| *velocity = body.3);
        }
    }
}
