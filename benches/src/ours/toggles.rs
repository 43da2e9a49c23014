//! Switching entities off with an enabled bit.

use ecs_core::prelude::*;

use super::common::{Game, entry};
use super::loops;
use crate::contestant::Contestant;
use crate::work::components::{Position, Slot, Velocity};
use crate::work::kernels::{Kernel, Move};
use crate::work::toggles::Toggles;

#[derive(Component)]
#[component(enableable)]
struct Moving;

#[system(parallel, filter = Present<Moving>)]
fn switch(slot: &Slot, mut moving: EnabledMut<Moving>, toggles: Single<&Draw>) {
    moving.set(toggles.0.on[slot.0 as usize]);
}

#[system(parallel, filter = With<Moving>)]
fn advance(position: &mut Position, velocity: &Velocity, time: Time) {
    position.0 += velocity.0 * time.delta();
}

#[derive(Component)]
struct Draw(Toggles);

pub fn half(size: usize) -> Contestant {
    let mut game = Game::new(1).with(SwitchSystem).with(AdvanceSystem);
    game.world
        .spawn_batch((0..size).map(|index| (Move::entity(index), Slot(index as u32), Moving)));
    game.world.spawn(Draw(Toggles::new(size)));
    entry("enabled bit", game)
        .prepare(|game, round| game.world.single_mut::<Draw>().unwrap().0.draw(round))
        .run(Game::frame)
        .checksum(|game| loops::checksum::<Move>(&mut game.world))
}
