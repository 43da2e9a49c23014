//! bevy_ecs, with bevy_transform for hierarchies.

mod add_remove;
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

pub use spawn::growing;

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};

use crate::contestant::{Contestant, Entry};
use crate::work::kernels::{Invert, Move, Rotate};
use crate::work::{THREADS, Work};

pub fn init() {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(THREADS).build());
}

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
    Entry::new("bevy", variant, state)
}

/// An entry that plays on one of the pool's threads while the main thread sleeps.
///
/// Whoever starts a parallel loop joins in, so the main thread would be one too
/// many. A smaller pool is no way out: with one thread, bevy's loops are serial.
fn parallel_entry<S: Send + 'static>(variant: impl Into<String>, state: S) -> Entry<S> {
    entry(variant, state).host(|state, rounds| {
        ComputeTaskPool::get().scope_with_executor(false, None, |scope| {
            scope.spawn(async move { rounds(state) });
        });
    })
}

/// Runs its systems one after another. Their loops may still be parallel.
fn serial_schedule() -> Schedule {
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule
}
