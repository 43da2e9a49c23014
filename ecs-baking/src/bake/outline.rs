//! Draws up the [`Outline`] of a bake, by which the next bake finds the same entities again.

use std::path::Path;

use ecs_core::{Entity, World};
use ecs_transforms::Parent;
use rustc_hash::FxHashMap;

use super::state::{Role, State};
use crate::authoring::node::NodeKind;
use crate::outline::{Item, Label, Outline};

/// `slots` has the slot of each entity of `baking` that has one, and `kept` the entities of the result.
pub(super) fn draw_up(
    state: &State,
    baking: &World,
    slots: &FxHashMap<Entity, usize>,
    kept: &[Entity],
) -> Outline {
    let mut items = Vec::with_capacity(state.slots.len() + 2 * state.sources.len());
    let mut add = |parent, label, is_baked| {
        items.push(Item { parent, label, is_baked, position: None });
        items.len() - 1
    };
    let (mut item_of, mut files) = (vec![None; state.slots.len()], Vec::new());
    for (source, label) in state.sources.iter().zip(file_labels(state)) {
        let (file, forest) = (add(None, label, false), source.tree.forest());
        let outside = add(Some(file), Label::Outside, false);
        files.push(file);
        let inside = forest.roots.iter().chain(&forest.scene_node).map(|&root| (root, file));
        let parentless = (0..forest.nodes.len()).filter(|&node| forest.parents[node].is_none());
        let mut stack = Vec::from_iter(inside.chain(parentless.map(|root| (root, outside))).rev());
        while let Some((index, parent)) = stack.pop() {
            let (slot, node) = (source.first_slot + index, &forest.nodes[index]);
            if item_of[slot].is_some() {
                continue;
            }
            let label = match node.kind {
                NodeKind::Instance(_) => Label::Instance,
                NodeKind::Scene(_) => Label::Scene,
                _ => Label::Node(node.name.clone()),
            };
            let item = add(Some(parent), label, state.slots[slot].is_reached);
            item_of[slot] = Some(item);
            stack.extend(forest.children[index].iter().rev().map(|&child| (child, item)));
        }
    }
    for (index, slot) in state.slots.iter().enumerate() {
        let (parent, label) = match slot.role {
            Role::Primary => continue,
            Role::Holder => (Some(files[slot.origin.file]), Label::Scene),
            Role::Additional => {
                let node = state.slot_of(slot.origin.file, slot.origin.node);
                (item_of[node], Label::Additional(slot.baker))
            }
        };
        item_of[index] = Some(add(parent, label, true));
    }
    let slotted = |entity| item_of[*slots.get(&entity)?];
    let owners = Vec::from_iter(kept.iter().map(|&entity| {
        slotted(entity).unwrap_or_else(|| {
            let parent = baking.get::<Parent>(entity).and_then(|parent| slotted(parent.0));
            let types = baking.components_of(entity).map(|component| component.ty().id());
            add(parent.or(Some(files[0])), Label::Created(types.collect()), true)
        })
    }));
    for (position, item) in owners.into_iter().enumerate() {
        items[item].position = Some(position);
    }
    Outline { items }
}

/// A prefab file goes by its path from the baked file's folder, however the nodes spell that.
fn file_labels(state: &State) -> Vec<Label> {
    let mut paths = Vec::from_iter(state.sources.iter().map(|source| source.path.as_deref()));
    state.by_path.iter().for_each(|(canonical, &file)| paths[file] = Some(canonical));
    let folder = paths[0].take().and_then(Path::parent).unwrap_or(Path::new(""));
    let label = |path: &Path| path.strip_prefix(folder).unwrap_or(path).into();
    paths.into_iter().map(|path| Label::File(path.map(label))).collect()
}
