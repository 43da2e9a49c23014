//! The game frame, with every system parallel.

use ecs_core::prelude::*;

use super::common::{Game, entry};
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::components::{Health, Position, Slot, Velocity};
use crate::work::units::{self, BURNING, Burning, Checked, Cooldown, Stats};
use crate::work::units::{for_each_class, for_each_kind_tag};

#[derive(Component, Clone, Copy)]
struct Target(Entity);

#[system(parallel)]
fn steer(velocity: &mut Velocity, position: &Position, target: &Target, all: Lookup<&Position>) {
    if let Some(target) = all.get(target.0) {
        units::steer(velocity, position, target);
    }
}

#[system(parallel)]
fn advance(position: &mut Position, velocity: &Velocity) {
    units::advance(position, velocity);
}

#[system(parallel, filter = Without<Burning>)]
fn ignite(unit: Entity, slot: &Slot, time: Time, mut commands: Commands) {
    if units::catches_fire(slot, time.tick() as u32) {
        commands.insert(unit, BURNING);
    }
}

#[system(parallel, filter = With<Burning>)]
fn extinguish(unit: Entity, slot: &Slot, time: Time, mut commands: Commands) {
    if units::burns_out(slot, time.tick() as u32) {
        commands.remove::<Burning>(unit);
    }
}

#[system(parallel)]
fn replace<const HAS_BIT: bool>(
    unit: Entity,
    slot: &Slot,
    target: &Target,
    time: Time,
    mut commands: Commands,
) {
    if units::dies(slot, time.tick() as u32) {
        commands.despawn(unit);
        let new = commands.spawn(units::unit(slot.0));
        commands.insert(new, *target);
        for_each_kind_tag!(slot.0, |tag| commands.insert(new, tag));
        if HAS_BIT {
            commands.insert(new, Status(BURNING));
            commands.set_enabled::<Status>(new, false);
        }
    }
}

#[system(parallel, filter = With<Class>)]
fn heal<Class: Component>(health: &mut Health, stats: &Stats) {
    units::heal(health, stats);
}

#[system(parallel, filter = With<Class>)]
fn recharge<Class: Component>(cooldown: &mut Cooldown, stats: &Stats) {
    units::recharge(cooldown, stats);
}

/// The status as an enabled bit, which is our answer to a sparse set.
#[derive(Component, Clone, Copy)]
#[component(enableable)]
struct Status(Burning);

#[system(parallel, filter = WithDisabled<Status>)]
fn switch_on(unit: Entity, slot: &Slot, time: Time, mut commands: Commands) {
    if units::catches_fire(slot, time.tick() as u32) {
        commands.set(unit, Status(BURNING));
        commands.set_enabled::<Status>(unit, true);
    }
}

#[system(parallel, filter = With<Status>)]
fn switch_off(unit: Entity, slot: &Slot, time: Time, mut commands: Commands) {
    if units::burns_out(slot, time.tick() as u32) {
        commands.set_enabled::<Status>(unit, false);
    }
}

pub fn game<const HAS_BIT: bool>(threads: usize, size: usize) -> Game {
    let game = Game::new(threads).with(SteerSystem).with(AdvanceSystem);
    let game = match HAS_BIT {
        true => game.with(SwitchOnSystem).with(SwitchOffSystem),
        false => game.with(IgniteSystem).with(ExtinguishSystem),
    };
    let mut game = game.with(ReplaceSystem::<HAS_BIT>::default());
    for_each_class!(|Class| {
        game.schedule.add(HealSystem::<Class>::default()).add(RechargeSystem::<Class>::default())
    });

    let world = &mut game.world;
    let ids = world.spawn_batch((0..size as u32).map(units::unit));
    for (&id, number) in ids.iter().zip(0..) {
        world.insert(id, Target(ids[units::target_of(number, size)])).unwrap();
        for_each_kind_tag!(number, |tag| world.insert(id, tag).unwrap());
        if HAS_BIT {
            world.insert(id, Status(BURNING)).unwrap();
            world.set_enabled::<Status>(id, units::starts_burning(number)).unwrap();
        } else if units::starts_burning(number) {
            world.insert(id, BURNING).unwrap();
        }
    }
    game
}

pub fn frame(threads: usize, size: usize) -> Vec<Contestant> {
    let variant = |name, game| entry(name, game).run(Game::frame).checksum(checksum);
    vec![
        variant("parallel systems", game::<false>(threads, size)),
        variant("status as an enabled bit", game::<true>(threads, size)).outside_ratio(),
    ]
}

fn checksum(Game { world, .. }: &mut Game) -> Checksum {
    let units: Checksum = world.query::<Checked, ()>().iter().map(units::checksum).sum();
    let bits: Checksum = world.query::<&Status, ()>().iter().map(|it| it.0.checksum()).sum();
    units + bits + world.query::<&Burning, ()>().iter().map(Burning::checksum).sum()
}
