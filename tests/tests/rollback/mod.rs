//! Snapshots and checksums, through the public API.

mod checksums;
mod common;
mod game;
mod hierarchies;
mod left_out;
mod panics;
mod random_histories;
mod refusals;
mod rows;
mod state_hash;
mod systems;
