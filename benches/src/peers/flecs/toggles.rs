//! Switching entities off: by a field, by a tag, or by flecs's toggle bits.

use flecs_ecs::prelude::*;

use super::common::{cached, entry, sum};
use super::loops;
use crate::contestant::Contestant;
use crate::work::components::{Position, Slot, Velocity};
use crate::work::kernels::{Kernel, Move};
use crate::work::toggles::{self, Off, Switch, Toggles};

pub fn half(size: usize) -> Vec<Contestant> {
    let toggling = World::new();
    toggling.component::<Velocity>().add_trait::<flecs::CanToggle>();
    vec![
        field("field", size, toggles::move_if_on),
        field("field, branchless", size, toggles::move_branchless),
        by_id("tag", World::new(), size, |entity, on| {
            if on {
                entity.remove(Off::id());
            } else {
                entity.add(Off::id());
            }
        }),
        by_id("CanToggle", toggling, size, |entity, on| {
            if on {
                entity.enable(Velocity::id());
            } else {
                entity.disable(Velocity::id());
            }
        }),
    ]
}

fn field(
    name: &str,
    size: usize,
    step: impl Fn(&mut Position, &Velocity, &Switch) + Sync + 'static,
) -> Contestant {
    let world = World::new();
    for (position, velocity, slot, switch) in (0..size).map(toggles::entity_with_switch) {
        world.entity().set(position).set(velocity).set(slot).set(switch);
    }
    let switches = cached::<(&mut Switch, &Slot)>(&world);
    let movers = cached::<(&mut Position, &Velocity, &Switch)>(&world);
    entry(name, (switches, movers, world, Toggles::new(size)))
        .prepare(|(.., toggles), round| toggles.draw(round))
        .run(move |(switches, movers, _, toggles)| {
            let on = &toggles.on[..];
            switches.each(|(switch, slot)| switch.0 = on[slot.0 as usize]);
            movers.each(|(position, velocity, switch)| step(position, velocity, switch));
        })
        .checksum(|(_, _, world, _)| sum(world, Position::checksum))
}

fn by_id(
    name: &str,
    world: World,
    size: usize,
    switch: impl Fn(EntityView, bool) + Sync + 'static,
) -> Contestant {
    let ids = loops::populate::<Move>(&world, size);
    let movers =
        world.query::<(&mut Position, &Velocity)>().without(Off::id()).set_cached().build();
    entry(name, (movers, world, Toggles::new(size)))
        .prepare(|(.., toggles), round| toggles.draw(round))
        .run(move |(movers, world, toggles)| {
            for &(index, on) in &toggles.flips {
                switch(world.entity_from_id(ids[index]), on);
            }
            movers.each(|(position, velocity)| Move::apply(position, velocity));
        })
        .checksum(|(_, world, _)| sum(world, Position::checksum))
}
