//! Loops over one archetype.

use bevy_ecs::batching::BatchingStrategy;
use bevy_ecs::prelude::*;

use super::common::{entry, parallel_entry};
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::kernels::Kernel;

type Pair<K> = (&'static mut <K as Kernel>::Target, &'static <K as Kernel>::Source);

pub fn checksum<K: Kernel>(world: &mut World) -> Checksum {
    world.query::<&K::Target>().iter(world).map(K::checksum).sum()
}

pub fn serial<K: Kernel>(size: usize) -> Vec<Contestant> {
    vec![
        entry("for_each", state::<K>(size))
            .run(|(world, query)| {
                query
                    .iter_mut(world)
                    .for_each(|(mut target, source)| K::apply(&mut target, source));
            })
            .checksum(|(world, _)| checksum::<K>(world)),
        entry("contiguous", state::<K>(size))
            .run(|(world, query)| {
                for (mut targets, sources) in query.contiguous_iter_mut(world).unwrap() {
                    K::apply_all(&mut targets, sources);
                }
            })
            .checksum(|(world, _)| checksum::<K>(world)),
        entry("contiguous, no ticks", state::<K>(size))
            .run(|(world, query)| {
                for (mut targets, sources) in query.contiguous_iter_mut(world).unwrap() {
                    K::apply_all(targets.bypass_change_detection(), sources);
                }
            })
            .checksum(|(world, _)| checksum::<K>(world)),
    ]
}

pub fn parallel<K: Kernel>(size: usize) -> Vec<Contestant> {
    let mut variants = Vec::new();
    for per_thread in [1, 8] {
        let batches = move || BatchingStrategy::new().batches_per_thread(per_thread);
        variants.extend([
            parallel_entry(format!("par_iter, {per_thread} per thread"), state::<K>(size))
                .run(move |(world, query)| {
                    (query.par_iter_mut(world).batching_strategy(batches()))
                        .for_each(|(mut target, source)| K::apply(&mut target, source));
                })
                .checksum(|(world, _)| checksum::<K>(world)),
            parallel_entry(
                format!("contiguous, no ticks, {per_thread} per thread"),
                state::<K>(size),
            )
            .run(move |(world, query)| {
                let slices = query.contiguous_par_iter_mut(world).unwrap();
                slices.batching_strategy(batches()).for_each(|(mut targets, sources)| {
                    K::apply_all(targets.bypass_change_detection(), sources);
                });
            })
            .checksum(|(world, _)| checksum::<K>(world)),
        ]);
    }
    variants
}

fn state<K: Kernel>(size: usize) -> (World, QueryState<Pair<K>>) {
    let mut world = World::new();
    world.spawn_batch((0..size).map(K::entity));
    let query = world.query();
    (world, query)
}
