//! Loops over one archetype.

use legion::{IntoQuery, Read, World, Write};
use rayon::prelude::*;

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::kernels::Kernel;
use crate::work::{Checksum, THREADS};

type Pair<K> = (Write<<K as Kernel>::Target>, Read<<K as Kernel>::Source>);

pub fn checksum<K: Kernel>(world: &World) -> Checksum {
    Read::<K::Target>::query().iter(world).map(K::checksum).sum()
}

pub fn serial<K: Kernel>(size: usize) -> Vec<Contestant> {
    vec![
        entry("for_each", (world::<K>(size), Pair::<K>::query()))
            .run(|(world, query)| {
                query.for_each_mut(world, |(target, source)| K::apply(target, source))
            })
            .checksum(|(world, _)| checksum::<K>(world)),
        entry("chunks", (world::<K>(size), Pair::<K>::query()))
            .run(|(world, query)| {
                for chunk in query.iter_chunks_mut(world) {
                    let (targets, sources) = chunk.into_components();
                    K::apply_all(targets, sources);
                }
            })
            .checksum(|(world, _)| checksum::<K>(world)),
    ]
}

pub fn parallel<K: Kernel>(size: usize) -> Vec<Contestant> {
    let slices = |per_thread: usize| {
        let len = size.div_ceil(THREADS * per_thread);
        entry(format!("slices, {per_thread} per thread"), (world::<K>(size), Pair::<K>::query()))
            .run(move |(world, query)| {
                for chunk in query.iter_chunks_mut(world) {
                    let (targets, sources) = chunk.into_components();
                    (targets.par_chunks_mut(len).zip(sources.par_chunks(len)))
                        .for_each(|(targets, sources)| K::apply_all(targets, sources));
                }
            })
            .checksum(|(world, _)| checksum::<K>(world))
    };
    vec![
        entry("par_for_each", (world::<K>(size), Pair::<K>::query()))
            .run(|(world, query)| {
                query.par_for_each_mut(world, |(target, source)| K::apply(target, source))
            })
            .checksum(|(world, _)| checksum::<K>(world)),
        slices(1),
        slices(8),
    ]
}

fn world<K: Kernel>(size: usize) -> World {
    let mut world = World::default();
    world.extend((0..size).map(K::entity));
    world
}
