//! Switching entities off, by a field or by a tag.

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;

use super::common::entry;
use super::loops;
use crate::contestant::Contestant;
use crate::work::components::{Position, Slot, Velocity};
use crate::work::kernels::{Kernel, Move};
use crate::work::toggles::{self, Switch, Toggles};

#[derive(Default, Component)]
#[component(storage = "SparseSet")]
struct SparseOff;

pub fn half(size: usize) -> Vec<Contestant> {
    vec![
        field("field", size, toggles::move_if_on),
        field("field, branchless", size, toggles::move_branchless),
        tag::<Disabled>("Disabled", size),
        tag::<SparseOff>("sparse tag", size),
    ]
}

fn field(
    name: &str,
    size: usize,
    step: impl Fn(&mut Position, &Velocity, &Switch) + Sync + 'static,
) -> Contestant {
    let mut world = World::new();
    world.spawn_batch((0..size).map(toggles::entity_with_switch));
    let switches = world.query::<(&mut Switch, &Slot)>();
    let movers = world.query::<(&mut Position, &Velocity, &Switch)>();
    entry(name, (world, switches, movers, Toggles::new(size)))
        .prepare(|(.., toggles), round| toggles.draw(round))
        .run(move |(world, switches, movers, toggles)| {
            let on = &toggles.on[..];
            switches.iter_mut(world).for_each(|(mut switch, slot)| {
                switch.bypass_change_detection().0 = on[slot.0 as usize];
            });
            movers.iter_mut(world).for_each(|(mut position, velocity, switch)| {
                step(position.bypass_change_detection(), velocity, switch);
            });
        })
        .checksum(|(world, ..)| loops::checksum::<Move>(world))
}

fn tag<Off: Component + Default>(name: &str, size: usize) -> Contestant {
    let mut world = World::new();
    let ids: Vec<_> = world.spawn_batch((0..size).map(Move::entity)).collect();
    let movers = world.query_filtered::<(&mut Position, &Velocity), Without<Off>>();
    entry(name, (world, movers, Toggles::new(size)))
        .prepare(|(world, _, toggles), round| {
            world.clear_trackers();
            toggles.draw(round);
        })
        .run(move |(world, movers, toggles)| {
            for &(index, on) in &toggles.flips {
                let mut entity = world.entity_mut(ids[index]);
                if on {
                    entity.remove::<Off>();
                } else {
                    entity.insert(Off::default());
                }
            }
            (movers.iter_mut(world))
                .for_each(|(mut position, velocity)| Move::apply(&mut position, velocity));
        })
        .checksum(|(world, ..)| {
            let mut all = world.query_filtered::<&Position, Allow<Disabled>>();
            all.iter(world).map(Position::checksum).sum()
        })
}
