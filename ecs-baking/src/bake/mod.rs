//! The steps of a bake.
//!
//! Bakers run first, and their requests gather in one slot per node or additional entity. Only
//! then is it known which nodes are prefabs and what each transform is used for, so the hierarchy
//! is laid out and the transform components are added afterwards. Every step is a loop over slots:
//! none recurses, and none climbs from each node to its root.

mod baker;
mod erased;
mod groups;
mod layout;
mod losses;
mod nodes;
mod outline;
mod output;
mod prefabs;
mod settings;
mod state;
mod systems;
mod transforms;

use ecs_core::World;

pub use baker::{Bake, Baker};
pub use settings::BakeStage;
pub(crate) use settings::{ExtraBaker, Settings};
pub(crate) use state::Source;

use crate::baked::Baked;
use crate::diagnostics::error::BakeError;
use crate::import::{Notes, Tracker};
use state::State;

pub(crate) fn run(
    settings: &Settings,
    source: Source,
    notes: Notes,
    tracker: Tracker,
) -> Result<Baked, BakeError> {
    let path = source.path.clone();
    steps(settings, source, notes, tracker).map_err(|error| error.in_file(path.as_deref()))
}

fn steps(
    settings: &Settings,
    source: Source,
    notes: Notes,
    tracker: Tracker,
) -> Result<Baked, BakeError> {
    let (mut state, mut world) =
        (State { tracker, ..State::default() }, World::with_threads(1).without_hooks());
    let tree = source.tree.clone();
    state.add_source(source, notes, &settings.import.limits)?;
    tree.forest().roots.iter().chain(&tree.forest().scene_node).for_each(|&root| state.reach(root));

    systems::run(settings, BakeStage::Pre, &mut world)?;
    while let Some(slot) = state.queue.pop_front() {
        nodes::bake(settings, &mut state, &mut world, slot)?;
    }
    transforms::ask_for_required(&mut state, &mut world);
    let layout = layout::lay_out(&state)?;
    prefabs::check_cycles(&state, &layout)?;
    transforms::bake(&mut state, &layout, &mut world)?;
    systems::run(settings, BakeStage::Main, &mut world)?;
    groups::link(&state, &layout, &mut world, &settings.import.limits)?;
    systems::run(settings, BakeStage::Post, &mut world)?;
    output::finish(settings, state, &layout, world)
}
