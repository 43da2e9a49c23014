//! Our contestants, written through the public API as the manual teaches.

#[cfg(feature = "boids")]
pub mod boids;
mod common;
pub mod cubes;
mod deferred;
mod forest;
pub mod growth;
mod lanes;
mod loops;
mod reading;
mod relations;
mod structure;
mod systems;
mod toggles;
pub mod units;
pub mod unmatched;

pub use common::Game;

use crate::contestant::Contestant;
use crate::work::kernels::{Invert, Move, Rotate};
use crate::work::movers::Steer;
use crate::work::{Layout, THREADS, Work};

/// One contestant for `work`, and any further variants, which are outside the ratio.
pub fn contestants(work: Work, size: usize) -> Vec<Contestant> {
    on_threads(THREADS, work, size)
}

/// The same, with `threads` threads wherever the work may be parallel.
pub fn on_threads(threads: usize, work: Work, size: usize) -> Vec<Contestant> {
    match work {
        Work::Move => {
            vec![loops::job::<Move>(loops::AdvanceSystem, 1, size), loops::plain::<Move>(size)]
        }
        Work::Units => units::frame(threads, size),
        Work::Steer(Layout::Lanes) => vec![lanes::steer(size)],
        Work::Rotate(Layout::Lanes) => vec![lanes::rotate(size)],
        Work::Steer(Layout::Rows) => vec![loops::job::<Steer>(loops::SteerSystem, 1, size)],
        Work::Drift => vec![lanes::drift(size)],
        Work::Rotate(Layout::Rows) => {
            vec![loops::job::<Rotate>(loops::RotateSystem, 1, size), loops::plain::<Rotate>(size)]
        }
        Work::RotateParallel => vec![loops::job::<Rotate>(loops::RotateSystem, threads, size)],
        Work::InvertParallel => vec![loops::job::<Invert>(loops::InvertSystem, threads, size)],
        Work::Fragments { archetypes } => loops::fragments(archetypes, size),
        Work::SpawnBatch(start) => vec![structure::spawn_batch(start, size)],
        Work::SpawnOne(start) => vec![structure::spawn_one(start, size)],
        Work::DespawnRandom => vec![structure::despawn_random(size)],
        Work::DespawnQuery => vec![structure::despawn_query(size)],
        Work::AddRemoveOne => vec![structure::add_remove_one(size)],
        Work::AddRemoveQuery => vec![structure::add_remove_query(size)],
        Work::Memory => vec![structure::memory(size)],
        Work::RandomGet => reading::random(size),
        Work::Changed(pattern) => reading::changed(pattern, size),
        Work::DeferredDespawn => vec![deferred::despawn(threads, size)],
        Work::DeferredSpawn => vec![deferred::spawn(threads, size)],
        Work::TinySystems => vec![systems::tiny(size)],
        Work::Propagate(shape, motion) => forest::propagate(shape, motion, threads, size),
        Work::ToggleHalf => vec![toggles::half(size)],
        Work::Cubes => vec![cubes::frame(threads, size)],
        Work::Relations(work) => relations::contestants(threads, work, size),
    }
}
