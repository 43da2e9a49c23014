//! Baking through its public API. The modules share one binary, which links faster than many.

#![forbid(unsafe_code)]

mod addons;
mod bad_files;
mod bakers;
mod common;
mod copied_values;
mod derive;
mod extensions;
mod extras;
mod files;
mod instances;
mod live;
mod losses;
mod messages;
mod owners;
mod pointers;
mod poses;
mod prefabs;
mod recursion;
mod references;
mod relations;
#[path = "../../../tests/src/scale.rs"]
mod scale;
mod scenes;
mod size;
mod spellings;
mod systems;
mod usage;
mod width;
