//! The other libraries' contestants. A library's best variant counts.

mod bevy;
mod flecs;
mod hecs;
mod legion;

use crate::contestant::Contestant;
use crate::work::{THREADS, Work};

/// Sets up thread pools and allocation hooks. Call once, on the main thread.
pub fn init() {
    // hecs and legion run on rayon. With the main thread as one of its workers,
    // a parallel loop starts at once instead of waiting for a hand-over.
    rayon::ThreadPoolBuilder::new()
        .num_threads(THREADS)
        .use_current_thread()
        .build_global()
        .expect("rayon must not be used before `init`");
    bevy::init();
    flecs::init();
}

pub fn contestants(work: Work, size: usize) -> Vec<Contestant> {
    let libraries = [bevy::contestants, hecs::contestants, flecs::contestants, legion::contestants];
    (libraries.iter()).flat_map(|contestants| contestants(work, size)).collect()
}

/// Worlds that each round spawns more bodies in, one by one.
pub fn growing(per_round: usize) -> [Contestant; 2] {
    [bevy::growing(per_round), hecs::growing(per_round)]
}
