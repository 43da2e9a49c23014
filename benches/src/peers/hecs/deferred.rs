//! Recording commands in parallel, one buffer per thread.

use hecs::{CommandBuffer, Entity, Query, With, World};
use rayon::prelude::*;

use super::common::entry;
use super::{despawn, spawn};
use crate::contestant::Contestant;
use crate::work::THREADS;
use crate::work::bodies::{bodies, body};
use crate::work::components::{Matrix, Slot};

type Buffers = [CommandBuffer; THREADS];

pub fn despawn(size: usize) -> Vec<Contestant> {
    vec![
        entry("command buffers", (despawn::world(), Buffers::default()))
            .prepare(move |(world, _), _| drop(world.spawn_batch(bodies(size))))
            .run(move |(world, buffers)| {
                record_and_play::<With<Entity, &Matrix>>(world, buffers, size, |buffer, id| {
                    buffer.despawn(id);
                });
            })
            .checksum(|(world, _)| despawn::checksum(world)),
    ]
}

pub fn spawn(size: usize) -> Vec<Contestant> {
    let mut world = World::new();
    world.spawn_batch((0..size as u32).map(|slot| (Slot(slot),)));
    vec![
        entry("command buffers", (world, Buffers::default()))
            .prepare(|(world, _), _| despawn::despawn_bodies(world, &mut Vec::new()))
            .run(move |(world, buffers)| {
                record_and_play::<&Slot>(world, buffers, size, |buffer, slot| {
                    buffer.spawn(body(slot.0 as usize));
                });
            })
            .checksum(|(world, _)| spawn::checksum(world)),
    ]
}

/// `Q` must match `size` entities of one archetype.
fn record_and_play<Q: Query>(
    world: &mut World,
    buffers: &mut Buffers,
    size: usize,
    record: impl Fn(&mut CommandBuffer, Q::Item<'_>) + Sync,
) where
    for<'a> Q::Item<'a>: Send,
{
    let len = size.div_ceil(THREADS) as u32;
    let batches: Vec<_> = world.query_mut::<Q>().into_iter_batched(len).collect();
    (batches.into_par_iter().zip_eq(&mut buffers[..])).for_each(|(batch, buffer)| {
        // Neighbouring buffers share a cache line, so each thread works on its stack.
        let mut own = std::mem::take(buffer);
        batch.for_each(|item| record(&mut own, item));
        *buffer = own;
    });
    for buffer in buffers {
        buffer.run_on(world);
    }
}
