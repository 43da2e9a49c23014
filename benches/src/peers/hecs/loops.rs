//! Loops over one archetype.

use hecs::{PreparedQuery, World};
use rayon::prelude::*;

use super::common::entry;
use crate::contestant::{Contestant, FOR_LOOP};
use crate::work::kernels::Kernel;
use crate::work::{Checksum, THREADS};

type Pair<'a, K> = (&'a mut <K as Kernel>::Target, &'a <K as Kernel>::Source);

pub fn world<K: Kernel>(size: usize) -> World {
    let mut world = World::new();
    world.spawn_batch((0..size).map(K::entity));
    world
}

pub fn checksum<K: Kernel>(world: &mut World) -> Checksum {
    world.query_mut::<&K::Target>().into_iter().map(K::checksum).sum()
}

pub fn serial<K: Kernel>(size: usize) -> Vec<Contestant> {
    vec![
        entry("for_each", world::<K>(size))
            .run(|world| {
                let query = world.query_mut::<Pair<K>>();
                query.into_iter().for_each(|(target, source)| K::apply(target, source));
            })
            .checksum(checksum::<K>),
        entry("prepared", (world::<K>(size), PreparedQuery::<Pair<K>>::new()))
            .run(|(world, query)| {
                query.query_mut(world).for_each(|(target, source)| K::apply(target, source));
            })
            .checksum(|(world, _)| checksum::<K>(world)),
        entry("columns", world::<K>(size))
            .run(|world| for_each_column::<K>(world, K::apply_all))
            .checksum(checksum::<K>),
        entry(FOR_LOOP, world::<K>(size))
            .run(|world| {
                for (target, source) in world.query_mut::<Pair<K>>() {
                    K::apply(target, source);
                }
            })
            .checksum(checksum::<K>)
            .outside_ratio(),
    ]
}

pub fn parallel<K: Kernel>(size: usize) -> Vec<Contestant> {
    let mut variants = Vec::new();
    for per_thread in [1, 8] {
        let len = size.div_ceil(THREADS * per_thread);
        variants.extend([
            entry(format!("batches, {per_thread} per thread"), world::<K>(size))
                .run(move |world| {
                    let query = world.query_mut::<Pair<K>>();
                    let batches: Vec<_> = query.into_iter_batched(len as u32).collect();
                    batches.into_par_iter().for_each(|batch| {
                        batch.for_each(|(target, source)| K::apply(target, source));
                    });
                })
                .checksum(checksum::<K>),
            entry(format!("slices, {per_thread} per thread"), world::<K>(size))
                .run(move |world| {
                    for_each_column::<K>(world, |targets, sources| {
                        (targets.par_chunks_mut(len).zip(sources.par_chunks(len)))
                            .for_each(|(targets, sources)| K::apply_all(targets, sources));
                    });
                })
                .checksum(checksum::<K>),
        ]);
    }
    variants
}

pub fn for_each_column<K: Kernel>(world: &World, visit: impl Fn(&mut [K::Target], &[K::Source])) {
    for archetype in world.archetypes() {
        if let Some(mut targets) = archetype.get::<&mut K::Target>()
            && let Some(sources) = archetype.get::<&K::Source>()
        {
            visit(&mut targets, &sources);
        }
    }
}
