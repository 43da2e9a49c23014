//! Adds the components that follow from a slot's usage, place and node.

use std::any::TypeId;

use disqualified::ShortName;
use ecs_core::{AnyComponent, Disabled, Entity, Prefab, World};
use ecs_transforms::{LocalToWorld, LocalTransform, Parent, PostTransformMatrix};

use super::layout::{Layout, Place, local_pose};
use super::state::{Role, Slot, State};
use crate::authoring::usage::{Placement, TransformUsage};
use crate::components::{Hidden, MeshIndex, NodeName, Static};
use crate::diagnostics::error::BakeError;

/// The components that a usage can add.
pub(super) const ADDED: [TypeId; 4] = [
    TypeId::of::<LocalTransform>(),
    TypeId::of::<LocalToWorld>(),
    TypeId::of::<PostTransformMatrix>(),
    TypeId::of::<Parent>(),
];

/// Gives its node's place to an entity whose components require a transform, which would otherwise stay the default.
pub(super) fn ask_for_required(state: &mut State, world: &mut World) {
    for slot in 0..state.slots.len() {
        let entity = state.slots[slot].entity;
        if world.has::<LocalToWorld>(entity)
            && !ADDED.iter().any(|&ty| state.own_transforms.contains(&(entity, ty)))
        {
            let moves = world.has::<LocalTransform>(entity);
            state.ask(
                slot,
                if moves { TransformUsage::DYNAMIC } else { TransformUsage::RENDERABLE },
                world,
            );
        }
    }
}

pub(super) fn bake(state: &mut State, layout: &Layout, world: &mut World) -> Result<(), BakeError> {
    keep_links(state, layout, world);
    for &slot in layout.order.iter().filter(|&&slot| !state.slots[slot].entity.is_null()) {
        let place = &layout.places[slot];
        add_transforms(state, slot, place, world)
            .and_then(|()| add_labels(state, slot, place, world))
            .map_err(|error| state.blame(slot, error))?;
    }
    Ok(())
}

/// Gives a transform to the ancestors without one that lie between a carried entity and what
/// carries it. They are carried themselves, so any usage attaches them.
fn keep_links(state: &mut State, layout: &Layout, world: &mut World) {
    for &slot in &layout.order {
        let (usage, place) = (state.slots[slot].usage, &layout.places[slot]);
        let needs_parent = usage.placement(place.is_carried, place.is_static)
            == Placement::Attached
            || place.is_carried && usage.contains(TransformUsage::MANUAL_OVERRIDE);
        let mut next = place.parent.filter(|_| needs_parent);
        while let Some(link) = next.filter(|&link| state.slots[link].usage == TransformUsage::NONE)
        {
            state.ask(link, TransformUsage::RENDERABLE, world);
            next = layout.places[link].parent;
        }
    }
}

fn add_transforms(
    state: &State,
    slot: usize,
    place: &Place,
    world: &mut World,
) -> Result<(), BakeError> {
    let Slot { entity, usage, .. } = state.slots[slot];
    let placement = match usage.placement(place.is_carried, place.is_static) {
        Placement::Nowhere => return Ok(()),
        // Even a static entity keeps a `LocalTransform` that its components require.
        Placement::Fixed
            if world.has::<LocalTransform>(entity)
                && !state.own_transforms.contains(&(entity, TypeId::of::<LocalTransform>())) =>
        {
            Placement::Free
        }
        placement => placement,
    };
    add(state, world, entity, LocalToWorld(place.world.matrix))?;
    let wants_post = usage.contains(TransformUsage::NON_UNIFORM_SCALE) && !place.is_static;
    if placement == Placement::Fixed && !wants_post {
        return Ok(());
    }
    let (transform, post) = match place.parent {
        Some(_) if placement != Placement::Attached => place.world.pose().split(wants_post),
        _ => local_pose(state, slot).split(wants_post),
    };
    if placement != Placement::Fixed {
        add(state, world, entity, transform)?;
    }
    if let (Placement::Attached, Some(parent)) = (placement, place.parent) {
        add(state, world, entity, Parent(state.slots[parent].entity))?;
    }
    post.map_or(Ok(()), |post| add(state, world, entity, post))
}

fn add<T: AnyComponent>(
    state: &State,
    world: &mut World,
    entity: Entity,
    component: T,
) -> Result<(), BakeError> {
    if state.own_transforms.contains(&(entity, TypeId::of::<T>())) {
        return Err(BakeError::new(format!(
            "a baker added `{}`, which its transform usage adds too; ask for `TransformUsage::MANUAL_OVERRIDE`",
            ShortName::of::<T>()
        )));
    }
    Ok(world.insert(entity, component)?)
}

fn add_labels(
    state: &State,
    slot: usize,
    place: &Place,
    world: &mut World,
) -> Result<(), BakeError> {
    let (Slot { entity, origin, role, .. }, node) = (&state.slots[slot], state.node(slot));
    let is_primary = *role == Role::Primary;
    if is_primary
        && node.kind.is_in_file()
        && let Some(name) = &node.name
    {
        world.insert(*entity, NodeName(name.clone()))?;
    }
    if is_primary && let Some(mesh) = node.mesh {
        world.insert(*entity, MeshIndex { file: origin.file, mesh })?;
    }
    if place.prefab.is_some() {
        world.insert(*entity, Prefab)?;
    }
    if !place.is_active {
        world.insert(*entity, Disabled)?;
    }
    if !place.is_visible {
        world.insert(*entity, Hidden)?;
    }
    if place.is_static {
        world.insert(*entity, Static)?;
    }
    Ok(())
}
