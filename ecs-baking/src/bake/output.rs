//! Copies what is kept out of the baking world.

use ecs_core::{Buffer, Entity, LinkedEntityGroup, World};
use ecs_transforms::{LocalTransform, Parent, PostTransformMatrix};

use super::layout::Layout;
use super::state::{Role, Slot, State};
use crate::baked::{Baked, Entry};
use crate::bakery::Bakery;
use crate::components::BakingOnly;
use crate::error::BakeError;
use crate::usage::TransformUsage;

pub(super) fn is_kept(world: &World, entity: Entity) -> bool {
    world.is_living(entity) && !world.has::<BakingOnly>(entity)
}

pub(super) fn finish(
    bakery: &Bakery,
    state: State,
    layout: &Layout,
    mut baking: World,
) -> Result<Baked, BakeError> {
    for sweep in &bakery.sweeps {
        sweep(&mut baking)?;
    }
    let slots: Vec<_> = layout
        .order
        .iter()
        .copied()
        .filter(|&slot| is_kept(&baking, state.slots[slot].entity))
        .collect();
    let originals: Vec<_> = slots.iter().map(|&slot| state.slots[slot].entity).collect();

    // Besides dropping the rest, this copy proves that every later one can be made.
    let mut world = World::with_threads(1);
    let entities = world
        .copy_from(&baking, &originals)
        .map_err(|error| not_cloneable(&state, &slots, &baking).unwrap_or_else(|| error.into()))?;

    let mut directory = vec![None; state.sources[0].tree.len()];
    for (position, (&slot, &entity)) in slots.iter().zip(&entities).enumerate() {
        let Slot { origin, role, usage, entity: original, .. } = state.slots[slot];
        if let Some(group) = world.get_mut::<Buffer<LinkedEntityGroup>>(entity) {
            group.retain(|member| !member.0.is_null());
        }
        let lost_parent = world.get(entity) == Some(&Parent(Entity::NULL))
            && baking.get(original) != Some(&Parent(Entity::NULL));
        if lost_parent {
            detach(&mut world, entity, usage, layout, slot)?;
        }
        if origin.file == 0 && role == Role::Primary {
            directory[origin.node] = Some(Entry { position, name: state.node(slot).name.clone() });
        }
    }
    Ok(Baked {
        world,
        entities,
        directory: directory.into(),
        files: state.sources.into_iter().map(|source| source.path).collect(),
        warnings: state.notes.warnings.iter().map(BakeError::to_string).collect(),
        extras: state.notes.extras,
    })
}

/// Makes a root of an entity whose parent was left out, at its authored place in the world.
fn detach(
    world: &mut World,
    entity: Entity,
    usage: TransformUsage,
    layout: &Layout,
    slot: usize,
) -> Result<(), BakeError> {
    world.remove::<Parent>(entity)?;
    if world.has::<LocalTransform>(entity) && !usage.contains(TransformUsage::MANUAL_OVERRIDE) {
        let pose = layout.places[slot].world.pose();
        let (transform, post) = pose.split(world.has::<PostTransformMatrix>(entity));
        world.insert(entity, transform)?;
        post.map_or(Ok(()), |post| world.insert(entity, post))?;
    }
    Ok(())
}

/// Traces a refused copy to its node.
fn not_cloneable(state: &State, slots: &[usize], baking: &World) -> Option<BakeError> {
    slots.iter().find_map(|&slot| {
        let types = baking.archetype_of(state.slots[slot].entity)?.types();
        let ty = types.iter().find(|ty| !ty.is_cloneable())?;
        let cause =
            format!("its `{ty}` is not `Clone`, and each load copies it; derive `Clone` for it");
        Some(state.blame(slot, BakeError::new(cause)))
    })
}
