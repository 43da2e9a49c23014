//! Commands that a parallel job records, and the frame plays.

use ecs_core::prelude::*;

use super::common::{Game, entry};
use super::{loops, structure};
use crate::contestant::Contestant;
use crate::work::bodies::{bodies, body, bystanders};
use crate::work::components::{Matrix, Slot};
use crate::work::kernels::Move;

#[system(parallel, filter = With<Matrix>)]
fn despawn_bodies(entity: Entity, mut commands: Commands) {
    commands.despawn(entity);
}

#[system(parallel)]
fn spawn_bodies(slot: &Slot, mut commands: Commands) {
    commands.spawn(body(slot.0 as usize));
}

pub fn despawn(threads: usize, size: usize) -> Contestant {
    let mut game = Game::new(threads).with(DespawnBodiesSystem);
    game.world.spawn_batch(bystanders());
    entry("commands", game)
        .prepare(move |game, _| drop(game.world.spawn_batch(bodies(size))))
        .run(Game::frame)
        .checksum(|game| loops::checksum::<Move>(&mut game.world))
}

pub fn spawn(threads: usize, size: usize) -> Contestant {
    let mut game = Game::new(threads).with(SpawnBodiesSystem);
    game.world.spawn_batch((0..size as u32).map(Slot));
    entry("commands", game)
        .prepare(|game, _| _ = game.world.select::<With<Matrix>>().despawn().unwrap())
        .run(Game::frame)
        .checksum(|game| structure::bodies_checksum(&mut game.world))
}
