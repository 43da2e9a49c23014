//! The samples, as modules.

#![allow(dead_code, reason = "only the binaries call `main`")]

#[path = "../../src/bin/aspects.rs"]
pub mod aspects;
#[path = "../../src/bin/boids.rs"]
pub mod boids;
#[path = "../../src/bin/closest_target.rs"]
pub mod closest_target;
#[path = "../../src/bin/cross_query.rs"]
pub mod cross_query;
#[path = "../../src/bin/custom_transforms.rs"]
pub mod custom_transforms;
#[path = "../../src/bin/destroy_dead.rs"]
pub mod destroy_dead;
#[path = "../../src/bin/enableable.rs"]
pub mod enableable;
#[path = "../../src/bin/fixed_timestep.rs"]
pub mod fixed_timestep;
#[path = "../../src/bin/game_object_sync.rs"]
pub mod game_object_sync;
#[path = "../../src/bin/job_chunk.rs"]
pub mod job_chunk;
#[path = "../../src/bin/job_entity.rs"]
pub mod job_entity;
#[path = "../../src/bin/main_thread.rs"]
pub mod main_thread;
#[path = "../../src/bin/prefabs.rs"]
pub mod prefabs;
#[path = "../../src/bin/random_spawn.rs"]
pub mod random_spawn;
#[path = "../../src/bin/reparenting.rs"]
pub mod reparenting;
#[cfg(feature = "ggrs")]
#[path = "../../src/bin/rollback/main.rs"]
pub mod rollback;
#[path = "../../src/bin/shared_filter.rs"]
pub mod shared_filter;
#[path = "../../src/bin/state_change.rs"]
pub mod state_change;
#[path = "../../src/bin/tower_defence/main.rs"]
pub mod tower_defence;
#[path = "../../src/bin/velocity_batch.rs"]
pub mod velocity_batch;
#[path = "../../src/bin/write_groups.rs"]
pub mod write_groups;
