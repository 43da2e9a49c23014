//! The boids sample, built from its own source.

#[allow(dead_code, reason = "only the sample's binary calls `main`")]
#[path = "../../../samples/src/bin/boids.rs"]
mod sample;

use ecs_core::World;

use super::common::Game;

pub fn game(threads: usize, boids: usize) -> Game {
    let app = sample::build(World::with_threads(threads), sample::Args { boids }).unwrap();
    Game { world: app.world, schedule: app.schedule }
}
