//! Reading a component by id.

use flecs_ecs::prelude::*;
use flecs_ecs::sys;

use super::access;
use super::common::entry;
use super::spawn::spawn_columns;
use crate::contestant::Contestant;
use crate::work::bodies::columns;
use crate::work::components::Position;
use crate::work::{Checksum, random};

pub fn random(size: usize) -> Vec<Contestant> {
    vec![by_id(size), by_ref(size)]
}

fn populate(size: usize) -> (World, Vec<Entity>) {
    let world = World::new();
    let ids = random::shuffled(spawn_columns(&world, &columns(size)));
    (world, ids)
}

fn by_id(size: usize) -> Contestant {
    let (world, ids) = populate(size);
    entry("get", (world, 0))
        .run(move |(world, total)| {
            let key = |&id| access::read::<Position>(world.entity_from_id(id)).key();
            *total += ids.iter().map(key).sum::<u64>();
        })
        .checksum(|(_, total)| Checksum::of_total(*total))
}

/// Keeps a ref in place of each id. `CachedRef` borrows the world, so the state
/// holds the C struct that it wraps.
fn by_ref(size: usize) -> Contestant {
    let (world, ids) = populate(size);
    let component = *world.component_id::<Position>();
    let refs: Vec<_> = (ids.iter())
        // SAFETY: The world, the entity and the component are all live.
        .map(|id| unsafe { sys::ecs_ref_init_id(world.ptr_mut(), **id, component) })
        .collect();
    entry("refs", (world, refs, 0))
        .run(move |(world, refs, total)| {
            let key = |cached: &mut sys::ecs_ref_t| {
                // SAFETY: The ref was made in this world for `Position`, so the
                // result is null or points to one, and nothing else runs meanwhile.
                let position = unsafe {
                    sys::ecs_ref_get_id(world.ptr_mut(), cached, component)
                        .cast::<Position>()
                        .as_ref()
                };
                position.unwrap().key()
            };
            *total += refs.iter_mut().map(key).sum::<u64>();
        })
        .checksum(|(.., total)| Checksum::of_total(*total))
}
