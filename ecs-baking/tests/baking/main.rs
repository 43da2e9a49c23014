//! Baking through its public API. The modules share one binary, which links faster than many.

#![forbid(unsafe_code)]

mod bad_files;
mod bakers;
mod common;
mod derive;
mod extras;
mod files;
mod poses;
mod prefabs;
mod recursion;
mod references;
#[path = "../../../tests/src/scale.rs"]
mod scale;
mod scenes;
mod size;
mod spellings;
mod systems;
mod usage;
mod width;
