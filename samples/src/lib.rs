//! What the samples share.

#![forbid(unsafe_code)]

pub mod app;
pub mod checksum;
pub mod cli;
pub mod cubes;
pub mod frames;
#[cfg(not(target_family = "wasm"))]
pub mod live;
pub mod prelude;
#[cfg(not(target_family = "wasm"))]
pub mod remote;
pub mod rotation;
pub mod spawner;
#[cfg(feature = "window")]
pub mod window;
