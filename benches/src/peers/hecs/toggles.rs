//! Switching entities off, by a field or by a tag.

use hecs::{Entity, Without, World};

use super::common::entry;
use super::loops;
use crate::contestant::Contestant;
use crate::work::components::{Position, Slot, Velocity};
use crate::work::kernels::{Kernel, Move};
use crate::work::toggles::{self, Off, Switch, Toggles};

pub fn half(size: usize) -> Vec<Contestant> {
    vec![
        field("field", size, toggles::move_if_on),
        field("field, branchless", size, toggles::move_branchless),
        tag(size),
    ]
}

fn field(
    name: &str,
    size: usize,
    step: impl Fn(&mut Position, &Velocity, &Switch) + Sync + 'static,
) -> Contestant {
    let mut world = World::new();
    world.spawn_batch((0..size).map(toggles::entity_with_switch));
    entry(name, (world, Toggles::new(size)))
        .prepare(|(_, toggles), round| toggles.draw(round))
        .run(move |(world, toggles)| {
            let on = &toggles.on[..];
            (world.query_mut::<(&mut Switch, &Slot)>().into_iter())
                .for_each(|(switch, slot)| switch.0 = on[slot.0 as usize]);
            (world.query_mut::<(&mut Position, &Velocity, &Switch)>().into_iter())
                .for_each(|(position, velocity, switch)| step(position, velocity, switch));
        })
        .checksum(|(world, _)| loops::checksum::<Move>(world))
}

fn tag(size: usize) -> Contestant {
    let mut world = World::new();
    let ids: Vec<Entity> = world.spawn_batch((0..size).map(Move::entity)).collect();
    entry("tag", (world, Toggles::new(size)))
        .prepare(|(_, toggles), round| toggles.draw(round))
        .run(move |(world, toggles)| {
            for &(index, on) in &toggles.flips {
                if on {
                    world.remove_one::<Off>(ids[index]).unwrap();
                } else {
                    world.insert_one(ids[index], Off).unwrap();
                }
            }
            (world.query_mut::<Without<(&mut Position, &Velocity), &Off>>().into_iter())
                .for_each(|(position, velocity)| Move::apply(position, velocity));
        })
        .checksum(|(world, _)| loops::checksum::<Move>(world))
}
