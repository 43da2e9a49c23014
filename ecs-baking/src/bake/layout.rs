//! The final hierarchy of the slots, and what each inherits from its ancestors.

use super::state::{Request, Role, Slot, State};
use crate::authoring::pose::{Pose, WorldPose};
use crate::components::NodeIndex;
use crate::diagnostics::error::{BakeError, BakeErrorKind, label};

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) parent: Option<usize>,
    pub(super) world: WorldPose,
    /// The root of the prefab that it is in.
    pub(super) prefab: Option<usize>,
    pub(super) is_carried: bool,
    pub(super) is_active: bool,
    pub(super) is_static: bool,
    pub(super) is_visible: bool,
}

/// What a root inherits.
const TOP: Place = Place {
    parent: None,
    world: WorldPose::ORIGIN,
    prefab: None,
    is_carried: false,
    is_active: true,
    is_static: false,
    is_visible: true,
};

pub(super) struct Layout {
    /// The reached slots, depth first: each is followed at once by all that are under it.
    pub(super) order: Vec<usize>,
    /// By slot.
    pub(super) places: Vec<Place>,
}

pub(super) fn lay_out(state: &State) -> Result<Layout, BakeError> {
    check_references(state)?;
    let count = state.slots.len();
    let mut layout = Layout { order: Vec::with_capacity(count), places: vec![TOP; count] };
    // Additional entities and the roots under a holder are in no tree's lists of children.
    let (mut adopted, mut stack) = (vec![Vec::new(); count], Vec::new());
    for slot in (0..count).rev().filter(|&slot| state.slots[slot].is_reached) {
        layout.places[slot].parent = tree_parent(state, slot);
        let Slot { origin, role, .. } = state.slots[slot];
        if role == Role::Additional {
            let parent = state.slot_of(origin.file, origin.node);
            layout.places[slot].parent = Some(parent);
            adopted[parent].push(slot);
        }
    }
    for (file, source) in state.sources.iter().enumerate() {
        let Some(holder) = source.holder else { continue };
        let roots = source.tree.forest().roots.iter().rev().map(|&root| state.slot_of(file, root));
        for root in roots.filter(|&root| !state.slots[root].is_prefab_root) {
            layout.places[root].parent = Some(holder);
            adopted[holder].push(root);
        }
    }

    let is_top =
        |&slot: &usize| state.slots[slot].is_reached && layout.places[slot].parent.is_none();
    stack.extend((0..count).rev().filter(is_top));
    while let Some(slot) = stack.pop() {
        layout.places[slot] = place(state, &layout.places, slot)?;
        layout.order.push(slot);
        let Slot { origin: NodeIndex { file, node }, role, .. } = state.slots[slot];
        if role == Role::Primary {
            let children = state.sources[file].tree.children(node).iter().rev();
            let children = children.map(|&child| state.slot_of(file, child));
            stack.extend(children.filter(|&child| !state.slots[child].is_prefab_root));
        }
        stack.append(&mut adopted[slot]);
    }
    Ok(layout)
}

/// The parent that a node keeps. The root of a prefab keeps none.
fn tree_parent(state: &State, slot: usize) -> Option<usize> {
    let Slot { origin: NodeIndex { file, node }, is_prefab_root, .. } = state.slots[slot];
    let parent = state.sources[file].tree.parent(node).filter(|_| !is_prefab_root)?;
    Some(state.slot_of(file, parent))
}

pub(super) fn local_pose(state: &State, slot: usize) -> &Pose {
    if state.slots[slot].role == Role::Primary { &state.node(slot).pose } else { &Pose::IDENTITY }
}

/// The place of a slot, once its parent has one.
fn place(state: &State, places: &[Place], slot: usize) -> Result<Place, BakeError> {
    let (parent, node) = (places[slot].parent, state.node(slot));
    let Slot { role, is_prefab_root, .. } = state.slots[slot];
    let scene = &state.sources[0].tree;
    let is_active =
        is_prefab_root || scene.forest().scene_node.is_none_or(|node| scene[node].is_active);
    let above = parent.map_or(Place { is_active, ..TOP }, |parent| places[parent]);
    let world = above.world.then(local_pose(state, slot));
    if !world.matrix.is_finite() {
        let cause =
            "its world matrix is not finite: with those of its ancestors, its transform overflows";
        return Err(state.blame(slot, BakeErrorKind::Malformed.because(cause)));
    }
    Ok(Place {
        parent,
        world,
        prefab: if is_prefab_root { Some(slot) } else { above.prefab },
        is_carried: parent
            .is_some_and(|parent| state.slots[parent].usage.carries(above.is_carried)),
        is_active: above.is_active && (role == Role::Holder || node.is_active),
        is_static: role != Role::Holder && node.is_static,
        is_visible: above.is_visible && (role == Role::Holder || node.is_visible),
    })
}

fn check_references(state: &State) -> Result<(), BakeError> {
    let stray = state.references.iter().find(|request| !state.slots[request.target].is_reached);
    stray.map_or(Ok(()), |&Request { by, target }| {
        let node = label("node", state.slots[target].origin.node, state.node(target).name());
        let cause = format!("it refers to {node}, which is neither in the scene nor in a prefab");
        Err(state.blame(by, BakeErrorKind::InvalidReference.because(cause)))
    })
}
