//! Recording commands in parallel systems, which flecs merges after the frame.

use std::sync::{Arc, RwLock};

use flecs_ecs::prelude::*;

use super::common::{entry, parallel_world, progress, sum};
use super::despawn::with_bystanders;
use super::spawn;
use crate::contestant::Contestant;
use crate::work::bodies::{body, columns};
use crate::work::components::{Matrix, Position, Slot};

pub fn despawn(size: usize) -> Vec<Contestant> {
    let world = with_bystanders(parallel_world());
    world.system::<&Matrix>().par_each_entity(|entity, _| entity.destruct());
    let columns = columns(size);
    vec![
        entry("parallel system", world)
            .prepare(move |world, _| drop(spawn::spawn_columns(world, &columns)))
            .run(|world| progress(world))
            .checksum(|world| sum(world, Position::checksum)),
    ]
}

/// Workers may not create ids, so the main thread makes them first.
pub fn spawn(size: usize) -> Vec<Contestant> {
    let world = parallel_world();
    spawn::register(&world);
    let slots: Vec<_> = (0..size as u32).map(Slot).collect();
    world.entity_bulk(size as u32).set(&slots).build();

    let ids = Arc::new(RwLock::new(Vec::<Entity>::new()));
    let shared = Arc::clone(&ids);
    world.system::<&Slot>().par_run(move |mut tables| {
        let ids = shared.read().unwrap();
        while tables.next() {
            let stage = tables.world();
            for slot in tables.field::<Slot>(0).as_slice() {
                let index = slot.0 as usize;
                spawn::set_body(EntityView::new_from(stage, ids[index]), body(index));
            }
        }
    });
    vec![
        entry("parallel system", world)
            .prepare(|world, _| spawn::clear_bodies(world))
            .run(move |world| {
                *ids.write().unwrap() = (0..size).map(|_| world.entity().id()).collect();
                progress(world);
            })
            .checksum(|world| spawn::checksum(world)),
    ]
}
