//! What a game needs around its systems: plugins, states, conditions, tasks and tests.

#![forbid(unsafe_code)]

mod conditions;
mod configure;
mod helpers;
mod plugins;
mod splits;
mod states;
mod system_tests;
mod tasks;
mod timings;

use ecs_core::World;

use crate::execution::support;

const FRAME: f32 = 1.0 / 60.0;

fn worlds() -> [World; 2] {
    [1, 8].map(World::with_threads)
}
