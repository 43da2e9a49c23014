//! flecs through flecs_ecs, built without alias locks and with cached queries.
//!
//! A query must be dropped before its world, so it comes first in each state.

mod access;
mod add_remove;
mod allocations;
mod changes;
mod cubes;
mod deferred;
mod despawn;
mod forest;
mod fragments;
mod lookup;
mod loops;
mod spawn;
mod systems;
mod toggles;

use flecs_ecs::prelude::*;

use crate::contestant::{Contestant, Entry};
use crate::work::components::AnyComponent;
use crate::work::kernels::{Invert, Move, Rotate};
use crate::work::{Checksum, DT, THREADS, Work};

pub use allocations::init;

pub fn contestants(work: Work, size: usize) -> Vec<Contestant> {
    match work {
        Work::Move => loops::serial::<Move>(size),
        Work::Fragments { archetypes } => fragments::scale(archetypes, size),
        Work::Rotate => loops::serial::<Rotate>(size),
        Work::RotateParallel => loops::parallel::<Rotate>(size),
        Work::InvertParallel => loops::parallel::<Invert>(size),
        Work::SpawnBatch(start) => spawn::batch(start, size),
        Work::SpawnOne(start) => spawn::one_by_one(start, size),
        Work::DespawnRandom => despawn::random(size),
        Work::DespawnQuery => despawn::query(size),
        Work::AddRemoveOne => add_remove::by_id(size),
        Work::AddRemoveQuery => add_remove::by_query(size),
        Work::RandomGet => lookup::random(size),
        Work::DeferredDespawn => deferred::despawn(size),
        Work::DeferredSpawn => deferred::spawn(size),
        Work::Changed(pattern) => changes::read(pattern, size),
        Work::ToggleHalf => toggles::half(size),
        Work::Memory => spawn::memory(size),
        Work::TinySystems => systems::tiny(size),
        Work::Propagate(shape, motion) => forest::propagate(shape, motion, size),
        Work::Cubes => cubes::frame(size),
    }
}

fn entry<S: 'static>(variant: impl Into<String>, state: S) -> Entry<S> {
    Entry::new("flecs", variant, state)
}

fn cached<T: QueryTuple>(world: &World) -> Query<T> {
    world.query::<T>().set_cached().build()
}

/// A world whose parallel systems run on the main thread and on workers.
fn parallel_world() -> World {
    let world = World::new();
    world.set_threads(THREADS as i32);
    world
}

/// Runs every system once. Giving the frame's length saves reading the clock.
fn progress(world: &World) {
    world.progress_time(DT);
}

fn sum<T: AnyComponent>(world: &World, checksum: impl Fn(&T) -> Checksum) -> Checksum {
    let mut sum = Checksum::default();
    (world.new_query::<&T>()).each(|component| sum += checksum(component));
    sum
}
