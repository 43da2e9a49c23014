//! The game frame, as a list of closures that each keep a prepared query.

use hecs::{CommandBuffer, Component, Entity, PreparedQuery, Query, With, Without, World};
use rayon::prelude::*;

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::components::{Health, Position, Slot, Velocity};
use crate::work::units::{self, BURNING, Burning, Checked, Cooldown, Stats};
use crate::work::units::{for_each_class, for_each_kind_tag};

#[derive(Clone, Copy)]
struct Target(Entity);

/// What systems share beside the world.
#[derive(Default)]
struct Frame {
    number: u32,
    commands: CommandBuffer,
}

type System = Box<dyn FnMut(&mut World, &mut Frame)>;
type Movers = (&'static mut Velocity, &'static Position, &'static Target);

pub fn frame(size: usize) -> Vec<Contestant> {
    vec![
        variant("one thread", steer(), size),
        variant("steered by rayon", Box::new(par_steer), size),
    ]
}

fn variant(name: &str, steer: System, size: usize) -> Contestant {
    let mut systems = vec![
        steer,
        system::<(&mut Position, &Velocity)>(|(position, velocity), _| {
            units::advance(position, velocity);
        }),
        system::<Without<(Entity, &Slot), &Burning>>(|(unit, slot), frame| {
            if units::catches_fire(slot, frame.number) {
                frame.commands.insert_one(unit, BURNING);
            }
        }),
        system::<With<(Entity, &Slot), &Burning>>(|(unit, slot), frame| {
            if units::burns_out(slot, frame.number) {
                frame.commands.remove_one::<Burning>(unit);
            }
        }),
        replace(),
    ];
    for_each_class!(|Class| systems.extend(of_class::<Class>()));

    entry(name, (world(size), systems, Frame::default()))
        .run(|(world, systems, frame)| {
            frame.number += 1;
            systems.iter_mut().for_each(|system| system(world, frame));
            frame.commands.run_on(world);
        })
        .checksum(|(world, ..)| {
            let units: Checksum =
                world.query_mut::<Checked>().into_iter().map(units::checksum).sum();
            units + world.query_mut::<&Burning>().into_iter().map(Burning::checksum).sum()
        })
}

fn world(size: usize) -> World {
    let mut world = World::new();
    let ids: Vec<_> = world.spawn_batch((0..size as u32).map(units::unit)).collect();
    for (&id, number) in ids.iter().zip(0..) {
        world.insert_one(id, Target(ids[units::target_of(number, size)])).unwrap();
        for_each_kind_tag!(number, |tag| world.insert_one(id, tag).unwrap());
        if units::starts_burning(number) {
            world.insert_one(id, BURNING).unwrap();
        }
    }
    world
}

fn system<Q: Query + 'static>(step: impl Fn(Q::Item<'_>, &mut Frame) + 'static) -> System {
    let mut query = PreparedQuery::<Q>::new();
    Box::new(move |world, frame| query.query_mut(world).for_each(|item| step(item, frame)))
}

fn steer() -> System {
    let (mut movers, mut all) = (PreparedQuery::<Movers>::new(), PreparedQuery::<&Position>::new());
    Box::new(move |world, _| {
        let mut all = all.query(world);
        let all = all.view();
        movers.query(world).iter().for_each(|(velocity, position, target)| {
            if let Some(target) = all.get(target.0) {
                units::steer(velocity, position, target);
            }
        });
    })
}

fn par_steer(world: &mut World, _: &mut Frame) {
    let (mut movers, all) = (world.query::<Movers>(), world.view::<&Position>());
    Vec::from_iter(movers.iter_batched(1024)).into_par_iter().for_each(|batch| {
        batch.for_each(|(velocity, position, target)| {
            if let Some(target) = all.get(target.0) {
                units::steer(velocity, position, target);
            }
        });
    });
}

/// hecs can gather the inserts in a builder, and so place a new unit once.
fn replace() -> System {
    let (mut all, mut new) =
        (PreparedQuery::<(Entity, &Slot, &Target)>::new(), hecs::EntityBuilder::new());
    Box::new(move |world, frame| {
        all.query_mut(world).for_each(|(unit, slot, target)| {
            if units::dies(slot, frame.number) {
                frame.commands.despawn(unit);
                new.add_bundle(units::unit(slot.0)).add(*target);
                for_each_kind_tag!(slot.0, |tag| new.add(tag));
                frame.commands.spawn(new.build());
            }
        });
    })
}

fn of_class<Class: Component>() -> [System; 2] {
    [
        system::<With<(&mut Health, &Stats), &Class>>(|(health, stats), _| {
            units::heal(health, stats)
        }),
        system::<With<(&mut Cooldown, &Stats), &Class>>(|(cooldown, stats), _| {
            units::recharge(cooldown, stats);
        }),
    ]
}
