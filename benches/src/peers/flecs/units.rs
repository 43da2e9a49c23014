//! The game frame. flecs defers the changes that systems make, and merges those of one entity into one move.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use flecs_ecs::prelude::*;

use super::access;
use super::common::{entry, progress, sum};
use super::fragments::add_tag;
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::components::{Health, Position, Slot, Velocity};
use crate::work::units::{self, BURNING, Burning, Checked, Cooldown, Stats};
use crate::work::units::{for_each_class, for_each_kind_tag};

#[derive(Clone, Copy, Component)]
struct Target(Entity);

/// With workers flecs now and then gives another checksum or crashes here, so it has none.
pub fn frame(size: usize) -> Vec<Contestant> {
    let (world, frame) = (World::new(), Arc::new(AtomicU32::new(0)));
    populate(&world, size);
    add_systems(&world, &frame);
    let entry = entry("one thread", world).run(move |world| {
        frame.fetch_add(1, Relaxed);
        progress(world);
    });
    vec![entry.checksum(|world| {
        let mut units = Checksum::default();
        world.each::<Checked>(|unit| units += units::checksum(unit));
        units + sum(world, Burning::checksum)
    })]
}

fn spawn(world: &World, number: u32) -> EntityView<'_> {
    let (slot, position, velocity, heading, matrix, health, cooldown, stats) = units::unit(number);
    let unit = world.entity();
    unit.set(slot).set(position).set(velocity).set(heading);
    unit.set(matrix).set(health).set(cooldown).set(stats);
    for_each_kind_tag!(number, |tag| add_tag(unit, tag));
    unit
}

fn populate(world: &World, size: usize) {
    let all = Vec::from_iter((0..size as u32).map(|number| spawn(world, number)));
    for (unit, number) in all.iter().zip(0..) {
        unit.set(Target(all[units::target_of(number, size)].id()));
        if units::starts_burning(number) {
            unit.set(BURNING);
        }
    }
}

fn add_systems(world: &World, frame: &Arc<AtomicU32>) {
    world.system::<(&mut Velocity, &Position, &Target)>().run(|mut tables| {
        while tables.next() {
            let (world, mut velocities) = (tables.real_world(), tables.field_mut::<Velocity>(0));
            let (positions, targets) = (tables.field::<Position>(1), tables.field::<Target>(2));
            let movers = velocities.as_mut_slice().iter_mut().zip(positions.as_slice());
            for ((velocity, position), target) in movers.zip(targets.as_slice()) {
                let target = access::read::<Position>(EntityView::new_from(world, target.0));
                units::steer(velocity, position, &target);
            }
        }
    });
    for_each_class!(|Class| {
        (world.system::<(&mut Health, &Stats)>().with(Class::id()))
            .each(|(health, stats)| units::heal(health, stats));
        (world.system::<(&mut Cooldown, &Stats)>().with(Class::id()))
            .each(|(cooldown, stats)| units::recharge(cooldown, stats));
    });

    (world.system::<(&mut Position, &Velocity)>())
        .each(|(position, velocity)| units::advance(position, velocity));

    let now = Arc::clone(frame);
    world.system::<&Slot>().without(Burning::id()).each_entity(move |unit, slot| {
        if units::catches_fire(slot, now.load(Relaxed)) {
            unit.set(BURNING);
        }
    });
    let now = Arc::clone(frame);
    world.system::<&Slot>().with(Burning::id()).each_entity(move |unit, slot| {
        if units::burns_out(slot, now.load(Relaxed)) {
            unit.remove(Burning::id());
        }
    });
    let now = Arc::clone(frame);
    world.system::<(&Slot, &Target)>().each_entity(move |unit, (slot, target)| {
        if units::dies(slot, now.load(Relaxed)) {
            spawn(&unit.world(), slot.0).set(*target);
            unit.destruct();
        }
    });
}
