//! Loops over one table.

use flecs_ecs::prelude::*;

use super::common::{cached, entry, parallel_world, progress, sum};
use crate::contestant::Contestant;
use crate::work::kernels::Kernel;

type Pair<K> = (&'static mut <K as Kernel>::Target, &'static <K as Kernel>::Source);

pub fn populate<K: Kernel>(world: &World, size: usize) -> Vec<Entity> {
    let (targets, sources): (Vec<_>, Vec<_>) = (0..size).map(K::entity).unzip();
    world.entity_bulk(size as u32).set(&targets).set(&sources).build()
}

pub fn serial<K: Kernel>(size: usize) -> Vec<Contestant> {
    let state = || {
        let world = World::new();
        populate::<K>(&world, size);
        (cached::<Pair<K>>(&world), world)
    };
    vec![
        entry("each", state())
            .run(|(query, _)| query.each(|(target, source)| K::apply(target, source)))
            .checksum(|(_, world)| sum(world, K::checksum)),
        entry("run", state())
            .run(|(query, _)| query.run(apply_to_fields::<K>))
            .checksum(|(_, world)| sum(world, K::checksum)),
    ]
}

pub fn parallel<K: Kernel>(size: usize) -> Vec<Contestant> {
    let variant = |name, add_system: fn(&World)| {
        let world = parallel_world();
        populate::<K>(&world, size);
        add_system(&world);
        entry(name, world).run(|world| progress(world)).checksum(|world| sum(world, K::checksum))
    };
    vec![
        variant("par_each", |world| {
            world.system::<Pair<K>>().par_each(|(target, source)| K::apply(target, source));
        }),
        variant("par_run", |world| {
            world.system::<Pair<K>>().par_run(apply_to_fields::<K>);
        }),
    ]
}

fn apply_to_fields<K: Kernel>(mut tables: TableIter) {
    while tables.next() {
        let mut targets = tables.field_mut::<K::Target>(0);
        K::apply_all(targets.as_mut_slice(), tables.field::<K::Source>(1).as_slice());
    }
}
