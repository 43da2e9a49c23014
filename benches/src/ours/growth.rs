//! A world that each round spawns more bodies in, one by one.

use ecs_core::World;

use super::common::entry;
use super::structure;
use crate::contestant::Contestant;
use crate::work::bodies::bodies;

pub fn growing(per_round: usize) -> Contestant {
    entry("spawn", World::with_threads(1))
        .run(move |world| bodies(per_round).for_each(|body| _ = world.spawn(body)))
        .checksum(structure::bodies_checksum)
}
