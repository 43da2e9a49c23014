//! Reflection, through its public API.

mod baking;
mod bundles;
mod common;
mod kinds;
mod names;
mod replay;
mod resources;
mod schema;
mod values;
