//! The game frame. The status is in the tables or in a sparse set, and the frame on one thread or on two.

use bevy_ecs::prelude::*;

use super::common::{entry, parallel_entry, serial_schedule};
use crate::contestant::{Contestant, Entry};
use crate::work::Checksum;
use crate::work::components::{Health, Position, Slot, Velocity};
use crate::work::units::{self, BURNING, Burning, Checked, Cooldown, Stats};
use crate::work::units::{for_each_class, for_each_kind_tag};

#[derive(Component, Clone, Copy)]
struct Target(Entity);

#[derive(Default, Resource)]
struct Frame(u32);

#[derive(Component, Clone, Copy)]
#[component(storage = "SparseSet")]
struct SparseBurning(Burning);

trait Status: Component + Copy {
    const NEW: Self;

    fn burning(&self) -> &Burning;
}

impl Status for Burning {
    const NEW: Self = BURNING;

    fn burning(&self) -> &Burning {
        self
    }
}

impl Status for SparseBurning {
    const NEW: Self = Self(BURNING);

    fn burning(&self) -> &Burning {
        &self.0
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Serial,
    /// One system at a time, with the two largest loops on all threads.
    ParallelLoops,
    /// As that, and systems run side by side.
    ParallelSystems,
}

pub fn frame(size: usize) -> Vec<Contestant> {
    vec![
        variant::<Burning>("one thread", Mode::Serial, size),
        variant::<Burning>("par_iter", Mode::ParallelLoops, size),
        variant::<Burning>("par_iter, default executor", Mode::ParallelSystems, size),
        variant::<SparseBurning>("one thread, sparse status", Mode::Serial, size),
        variant::<SparseBurning>("par_iter, sparse status", Mode::ParallelLoops, size),
    ]
}

fn variant<S: Status>(name: &str, mode: Mode, size: usize) -> Contestant {
    let mut schedule =
        if mode == Mode::ParallelSystems { Schedule::default() } else { serial_schedule() };
    match mode {
        Mode::Serial => schedule.add_systems((steer::<false>, advance::<false>).chain()),
        _ => schedule.add_systems((steer::<true>, advance::<true>).chain()),
    };
    schedule.add_systems((ignite::<S>, extinguish::<S>, replace).chain_ignore_deferred());
    for_each_class!(|Class| schedule.add_systems((heal::<Class>, recharge::<Class>)));

    let state = (world::<S>(size), schedule);
    let entry: Entry<_> =
        if mode == Mode::Serial { entry(name, state) } else { parallel_entry(name, state) };
    entry
        .run(|(world, schedule)| {
            world.resource_mut::<Frame>().0 += 1;
            schedule.run(world);
            world.clear_trackers();
        })
        .checksum(|(world, _)| {
            let units: Checksum = world.query::<Checked>().iter(world).map(units::checksum).sum();
            units + world.query::<&S>().iter(world).map(|it| it.burning().checksum()).sum()
        })
}

fn world<S: Status>(size: usize) -> World {
    let mut world = World::new();
    world.init_resource::<Frame>();
    let ids: Vec<_> = world.spawn_batch((0..size as u32).map(units::unit)).collect();
    for (&id, number) in ids.iter().zip(0..) {
        let mut unit = world.entity_mut(id);
        unit.insert(Target(ids[units::target_of(number, size)]));
        for_each_kind_tag!(number, |tag| unit.insert(tag));
        if units::starts_burning(number) {
            unit.insert(S::NEW);
        }
    }
    world
}

fn steer<const PARALLEL: bool>(
    mut movers: Query<(&mut Velocity, &Position, &Target)>,
    all: Query<&Position>,
) {
    let step = |(mut velocity, position, target): (Mut<Velocity>, &Position, &Target)| {
        if let Ok(target) = all.get(target.0) {
            units::steer(&mut velocity, position, target);
        }
    };
    if PARALLEL { movers.par_iter_mut().for_each(step) } else { movers.iter_mut().for_each(step) }
}

fn advance<const PARALLEL: bool>(mut movers: Query<(&mut Position, &Velocity)>) {
    let step = |(mut position, velocity): (Mut<Position>, &Velocity)| {
        units::advance(&mut position, velocity);
    };
    if PARALLEL { movers.par_iter_mut().for_each(step) } else { movers.iter_mut().for_each(step) }
}

fn ignite<S: Status>(
    cold: Query<(Entity, &Slot), Without<S>>,
    frame: Res<Frame>,
    mut commands: Commands,
) {
    cold.iter().for_each(|(unit, slot)| {
        if units::catches_fire(slot, frame.0) {
            commands.entity(unit).insert(S::NEW);
        }
    });
}

fn extinguish<S: Status>(
    burning: Query<(Entity, &Slot), With<S>>,
    frame: Res<Frame>,
    mut commands: Commands,
) {
    burning.iter().for_each(|(unit, slot)| {
        if units::burns_out(slot, frame.0) {
            commands.entity(unit).remove::<S>();
        }
    });
}

fn replace(all: Query<(Entity, &Slot, &Target)>, frame: Res<Frame>, mut commands: Commands) {
    all.iter().for_each(|(unit, slot, target)| {
        if units::dies(slot, frame.0) {
            commands.entity(unit).despawn();
            let mut new = commands.spawn(units::unit(slot.0));
            new.insert(*target);
            for_each_kind_tag!(slot.0, |tag| new.insert(tag));
        }
    });
}

fn heal<Class: Component>(mut class: Query<(&mut Health, &Stats), With<Class>>) {
    class.iter_mut().for_each(|(mut health, stats)| units::heal(&mut health, stats));
}

fn recharge<Class: Component>(mut class: Query<(&mut Cooldown, &Stats), With<Class>>) {
    class.iter_mut().for_each(|(mut cooldown, stats)| units::recharge(&mut cooldown, stats));
}
