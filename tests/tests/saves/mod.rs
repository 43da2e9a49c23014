//! Saving and loading through the public API.

#![forbid(unsafe_code)]

mod bad_input;
mod bytes;
mod chunks;
mod common;
mod evolution;
mod files;
mod fixture;
mod forge;
mod hierarchies;
mod libraries;
mod recursion;
mod references;
mod renames;
mod round_trips;
mod scenes;
mod selection;
mod values;
