//! Switching entities off, by a field or by a tag.

use legion::{IntoQuery, World, component};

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
    let mut world = World::default();
    world.extend((0..size).map(toggles::entity_with_switch));
    let switches = <(&mut Switch, &Slot)>::query();
    let movers = <(&mut Position, &Velocity, &Switch)>::query();
    entry(name, (world, switches, movers, Toggles::new(size)))
        .prepare(|(.., toggles), round| toggles.draw(round))
        .run(move |(world, switches, movers, toggles)| {
            let on = &toggles.on[..];
            switches.for_each_mut(world, |(switch, slot)| switch.0 = on[slot.0 as usize]);
            movers.for_each_mut(world, |(position, velocity, switch)| {
                step(position, velocity, switch)
            });
        })
        .checksum(|(world, ..)| loops::checksum::<Move>(world))
}

fn tag(size: usize) -> Contestant {
    let mut world = World::default();
    let ids = world.extend((0..size).map(Move::entity)).to_vec();
    let movers = <(&mut Position, &Velocity)>::query().filter(!component::<Off>());
    entry("tag", (world, movers, Toggles::new(size)))
        .prepare(|(.., toggles), round| toggles.draw(round))
        .run(move |(world, movers, toggles)| {
            for &(index, on) in &toggles.flips {
                let mut entry = world.entry(ids[index]).unwrap();
                if on {
                    entry.remove_component::<Off>();
                } else {
                    entry.add_component(Off);
                }
            }
            movers.for_each_mut(world, |(position, velocity)| Move::apply(position, velocity));
        })
        .checksum(|(world, ..)| loops::checksum::<Move>(world))
}
