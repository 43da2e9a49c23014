//! Despawning bodies.

use flecs_ecs::prelude::*;

use super::common::{entry, sum};
use super::spawn::spawn_columns;
use crate::contestant::Contestant;
use crate::work::bodies::{bystanders, columns};
use crate::work::components::{Matrix, Position};
use crate::work::random;

pub fn random(size: usize) -> Vec<Contestant> {
    let columns = columns(size);
    vec![
        entry("destruct", (with_bystanders(World::new()), Vec::new()))
            .prepare(move |(world, ids), _| *ids = random::shuffled(spawn_columns(world, &columns)))
            .run(|(world, ids)| ids.iter().for_each(|&id| world.entity_from_id(id).destruct()))
            .checksum(|(world, _)| sum(world, Position::checksum)),
    ]
}

pub fn query(size: usize) -> Vec<Contestant> {
    let columns = columns(size);
    vec![
        entry("delete_with", with_bystanders(World::new()))
            .prepare(move |world, _| drop(spawn_columns(world, &columns)))
            .run(|world| world.delete_entities_with(Matrix::id()))
            .checksum(|world| sum(world, Position::checksum)),
    ]
}

pub fn with_bystanders(world: World) -> World {
    for position in bystanders() {
        world.entity().set(position);
    }
    world
}
