//! Recording commands in parallel. Each thread finds its queue once per slice.

use bevy_ecs::prelude::*;
use bevy_ecs::system::ScheduleSystem;

use super::common::{parallel_entry, serial_schedule};
use super::{despawn, spawn};
use crate::contestant::{Contestant, Entry};
use crate::work::bodies::body;
use crate::work::components::{Matrix, Slot};

pub fn despawn(size: usize) -> Vec<Contestant> {
    fn record(bodies: Query<Entity, With<Matrix>>, commands: ParallelCommands) {
        bodies.contiguous_par_iter().unwrap().for_each(|ids| {
            commands.command_scope(|mut commands| {
                for &id in ids {
                    // Spares the look-up that `Commands::entity` makes.
                    commands.queue(move |world: &mut World| {
                        world.despawn(id);
                    });
                }
            });
        });
    }

    vec![
        running("Commands::queue", despawn::world(), record)
            .prepare(move |(world, _), _| drop(despawn::refill(world, size)))
            .checksum(|(world, _)| despawn::checksum(world)),
    ]
}

pub fn spawn(size: usize) -> Vec<Contestant> {
    fn reserve_ids(slots: Query<&Slot>, commands: ParallelCommands) {
        slots.contiguous_par_iter().unwrap().for_each(|slots| {
            commands.command_scope(|mut commands| {
                for slot in slots {
                    commands.spawn(body(slot.0 as usize));
                }
            });
        });
    }

    fn take_ids_later(slots: Query<&Slot>, commands: ParallelCommands) {
        slots.contiguous_par_iter().unwrap().for_each(|slots| {
            commands.command_scope(|mut commands| {
                for slot in slots {
                    let body = body(slot.0 as usize);
                    commands.queue(move |world: &mut World| {
                        world.spawn(body);
                    });
                }
            });
        });
    }

    let world = || {
        let mut world = World::new();
        world.spawn_batch((0..size as u32).map(Slot));
        world
    };
    [
        running("Commands::spawn", world(), reserve_ids),
        running("Commands::queue", world(), take_ids_later),
    ]
    .map(|entry| {
        entry
            .prepare(|(world, _), _| despawn::clear_bodies(world))
            .checksum(|(world, _)| spawn::checksum(world))
    })
    .into()
}

fn running<M>(
    variant: &str,
    world: World,
    system: impl IntoScheduleConfigs<ScheduleSystem, M>,
) -> Entry<(World, Schedule)> {
    let mut schedule = serial_schedule();
    schedule.add_systems(system);
    parallel_entry(variant, (world, schedule)).run(|(world, schedule)| schedule.run(world))
}
