//! legion.

mod add_remove;
mod changes;
mod common;
mod deferred;
mod despawn;
mod fragments;
mod lookup;
mod loops;
mod spawn;
mod systems;
mod toggles;

use crate::contestant::Contestant;
use crate::work::Work;
use crate::work::kernels::{Invert, Move, Rotate};
use crate::work::movers::{Drift, Steer};

pub fn contestants(work: Work, size: usize) -> Vec<Contestant> {
    match work {
        Work::Move => loops::serial::<Move>(size),
        Work::Fragments { archetypes } => fragments::scale(archetypes, size),
        Work::Rotate(_) => loops::serial::<Rotate>(size),
        Work::Steer(_) => loops::serial::<Steer>(size),
        Work::Drift => loops::serial::<Drift>(size),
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
        // legion has no hierarchies.
        Work::Propagate(..) | Work::Cubes => Vec::new(),
        // Nor has it links, hooks or sorted queries.
        Work::Relations(_) => Vec::new(),
        // It moves an entity far more slowly than the others, as `add_remove_one` shows.
        Work::Units => Vec::new(),
    }
}
