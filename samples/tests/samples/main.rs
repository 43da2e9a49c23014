//! What each sample should do, checked on the source that its binary is built from.

mod boids;
mod common;
mod hello_cube;
mod jobs;
mod mispredictions;
mod programs;
mod remote;
#[cfg(feature = "ggrs")]
mod rollback;
mod simulations;
mod sources;
mod tower_defence;
