//! Makes the linked entity groups of prefabs, and of the nodes that asked for one.

use ecs_core::{Buffer, LinkedEntityGroup, World};

use super::layout::Layout;
use super::output::is_kept;
use super::state::State;
use crate::diagnostics::error::BakeError;
use crate::limits::{self, Limits};

pub(super) fn link(
    state: &State,
    layout: &Layout,
    world: &mut World,
    limits: &Limits,
) -> Result<(), BakeError> {
    // In depth-first order, the members of each group are one run of the kept entities.
    let mut sizes = vec![0; state.slots.len()];
    for &slot in layout.order.iter().rev() {
        sizes[slot] += usize::from(is_kept(world, state.slots[slot].entity));
        if let Some(parent) = layout.places[slot].parent {
            sizes[parent] += sizes[slot];
        }
    }
    let kept: Vec<_> = layout
        .order
        .iter()
        .copied()
        .filter(|&slot| is_kept(world, state.slots[slot].entity))
        .collect();
    let owners =
        || kept.iter().copied().enumerate().filter(|&(_, slot)| state.slots[slot].has_group);
    let total = owners().map(|(_, slot)| sizes[slot]).fold(0, usize::saturating_add);
    limits::check(total, limits.linked_entities, "members of linked entity groups")?;

    for (start, slot) in owners() {
        let owner = state.slots[slot].entity;
        if world.has::<Buffer<LinkedEntityGroup>>(owner) {
            let cause = "it was given a `LinkedEntityGroup`, and baking makes one for it too";
            return Err(state.blame(slot, BakeError::new(cause)));
        }
        let members = kept[start..][..sizes[slot]].iter();
        let group: Buffer<_> =
            members.map(|&member| LinkedEntityGroup(state.slots[member].entity)).collect();
        world.insert(owner, group)?;
    }
    Ok(())
}
