//! The steps of a bake.
//!
//! Bakers run first, and their requests gather in one slot per node or additional entity. Only
//! then is it known which nodes are prefabs and what each transform is used for, so the hierarchy
//! is laid out and the transform components are added afterwards. Every step is a loop over slots:
//! none recurses, and none climbs from each node to its root.

mod baker;
mod groups;
mod layout;
mod losses;
mod output;
mod prefabs;
mod state;
mod systems;
mod transforms;

use std::path::PathBuf;

use ecs_core::World;

pub use baker::{Bake, Baker};

use crate::baked::Baked;
use crate::bakery::{BakeStage, Bakery};
use crate::error::BakeError;
use crate::import::Notes;
use crate::tree::Tree;
use state::State;

/// A tree that takes part in a bake.
pub(crate) struct Source {
    tree: Tree,
    path: Option<PathBuf>,
    /// The slot of its node 0. The others follow it.
    first_slot: usize,
    /// The slot that holds its roots together, once its scene is used as a prefab.
    holder: Option<usize>,
}

impl Source {
    pub(crate) fn new(tree: Tree, path: Option<PathBuf>) -> Self {
        Self { tree, path, first_slot: 0, holder: None }
    }
}

pub(crate) fn run(bakery: &Bakery, source: Source, notes: Notes) -> Result<Baked, BakeError> {
    let path = source.path.clone();
    steps(bakery, source, notes).map_err(|error| error.in_file(path.as_deref()))
}

fn steps(bakery: &Bakery, source: Source, notes: Notes) -> Result<Baked, BakeError> {
    let (mut state, mut world) = (State::default(), World::with_threads(1));
    let tree = source.tree.clone();
    state.add_source(source, notes, &bakery.limits)?;
    tree.forest().roots.iter().chain(&tree.forest().scene_node).for_each(|&root| state.reach(root));

    systems::run(bakery, BakeStage::Pre, &mut world)?;
    while let Some(slot) = state.queue.pop_front() {
        baker::bake_node(bakery, &mut state, &mut world, slot)?;
    }
    let layout = layout::lay_out(&state)?;
    prefabs::check_cycles(&state, &layout)?;
    transforms::bake(&mut state, &layout, &mut world)?;
    systems::run(bakery, BakeStage::Main, &mut world)?;
    groups::link(&state, &layout, &mut world, &bakery.limits)?;
    systems::run(bakery, BakeStage::Post, &mut world)?;
    output::finish(bakery, state, &layout, world)
}
