//! Runs the bakers of a node.

use ecs_core::World;

use super::baker::Baker;
use super::settings::Settings;
use super::state::State;
use crate::authoring::node::NodeKind;
use crate::authoring::usage::TransformUsage;
use crate::diagnostics::error::BakeError;

/// Runs the bakers of one node, and queues its children.
pub(super) fn bake(
    settings: &Settings,
    state: &mut State,
    world: &mut World,
    slot: usize,
) -> Result<(), BakeError> {
    let origin = state.slots[slot].origin;
    let tree = state.sources[origin.file].tree.clone();
    let node = &tree[origin.node];
    if let Some(fault) = tree.forest().faults.get(&origin.node) {
        return Err(state.blame(slot, fault.clone()));
    }
    for &child in tree.children(origin.node) {
        state.reach(state.slot_of(origin.file, child));
    }
    let usage = match node.kind {
        NodeKind::Instancer => Some(TransformUsage::RENDERABLE),
        NodeKind::Scene(_) => Some(TransformUsage::NONE),
        _ => node.mesh.map(|_| TransformUsage::RENDERABLE),
    };
    for usage in [settings.every_node, usage].into_iter().flatten() {
        state.ask(slot, usage, world);
    }

    let mut baker = Baker::new(&settings.import, state, world, &tree, slot);
    for authoring in &node.authoring {
        baker.take_turn(authoring.name, |baker| authoring.as_bake().bake(baker))?;
        let value = authoring.as_any();
        for extra in settings.bakers.iter().filter(|extra| extra.authoring == authoring.id) {
            baker.take_turn(extra.name, |baker| (extra.run)(value, baker))?;
        }
    }
    Ok(())
}
