//! Transforms and hierarchies, through the public API.

#![forbid(unsafe_code)]

mod changes;
mod custom_types;
mod cycles;
mod despawn_tree;
mod helpers;
mod hidden;
mod in_place;
mod large_trees;
mod late_entities;
mod matrices;
mod overrides;
mod own_propagation;
mod parents;
mod propagation;
mod random_edits;
#[path = "../../../tests/src/scale.rs"]
mod scale;
mod scene;
mod sweeps;
mod traversal;
mod zero_scale;
