//! The tests of the public API that can share a process.

mod data;
mod data_model;
mod execution;
mod extension;
mod game;
mod lanes;
mod layout;
pub mod macros;
mod rollback;
mod saves;

// The fuzzer has the module at this path.
use data_model::trial;
