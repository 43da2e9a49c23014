//! Refuses the components that a load could not reproduce.

use std::any::TypeId;

use ecs_core::{ComponentType, Entity, World};
use rustc_hash::FxHashSet;

use crate::diagnostics::error::BakeError;

/// Why an entity cannot be copied, if that is for a component that is not `Clone`.
pub(super) fn not_cloneable(baking: &World, entity: Entity) -> Option<BakeError> {
    let ty = types(baking, entity).iter().find(|ty| !ty.is_cloneable())?;
    Some(BakeError::new(format_args!(
        "its `{ty}` is not `Clone`, and each load copies it; derive `Clone` for it"
    )))
}

/// Compares entities of the baking world with their copies.
pub(super) struct Inspector<'a> {
    baking: &'a World,
    copies: &'a World,
    /// The chunk components whose values count.
    chunk_values: FxHashSet<TypeId>,
    /// The lists of types that are known to arrive whole, by their addresses.
    cleared: FxHashSet<*const &'static ComponentType>,
}

impl<'a> Inspector<'a> {
    pub(super) fn new(
        baking: &'a World,
        copies: &'a World,
        chunk_values: FxHashSet<TypeId>,
    ) -> Self {
        Self { baking, copies, chunk_values, cleared: FxHashSet::default() }
    }

    pub(super) fn check(&mut self, original: Entity, copy: Entity) -> Result<(), BakeError> {
        let (before, after) = (types(self.baking, original), types(self.copies, copy));
        if !self.cleared.insert(before.as_ptr()) {
            return Ok(());
        }
        if let Some(ty) = before.iter().find(|ty| self.chunk_values.contains(&ty.id())) {
            return Err(BakeError::new(format_args!(
                "its `{ty}` is a chunk component, and a load cannot keep the value; make it \
                 `shared`, or load it as its default with `Bakery::with_chunk_default::<{ty}>()`"
            )));
        }
        match before.iter().find(|ty| ty.is_cleanup() && !after.contains(ty)) {
            None => Ok(()),
            Some(ty) => Err(BakeError::new(format_args!(
                "its `{ty}` is a cleanup component, which no load copies; bake an ordinary \
                 component, and have a system of the game add `{ty}` for it"
            ))),
        }
    }
}

fn types(world: &World, entity: Entity) -> &[&'static ComponentType] {
    world.archetype_of(entity).map_or(&[], |archetype| archetype.types())
}
