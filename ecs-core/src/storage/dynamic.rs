//! Questions about types that are known only when the program runs.

use std::any::TypeId;

use super::Storage;
use super::archetype::{Change, EMPTY};
use crate::component::ComponentType;
use crate::entity::Entity;
use crate::error::Error;

type Ty = &'static ComponentType;

impl Storage {
    /// Every type that an entity has had, in no fixed order.
    pub(crate) fn known_types(&self) -> impl Iterator<Item = Ty> + '_ {
        let in_tables = self.archetypes.components.entries.iter().map(|entry| entry.ty);
        in_tables.filter(|ty| !ty.is_local()).chain(self.local_columns().iter().map(|it| it.ty))
    }

    /// The types that the entity would have after a change, or a new one if it has no row. It makes nothing.
    pub(crate) fn types_after(
        &self,
        entity: Entity,
        change: fn(TypeId) -> Change,
        parts: &[Ty],
    ) -> Result<Vec<Ty>, Error> {
        let from = self.row_of(entity).map_or(EMPTY, |(table, _)| table.archetype);
        Ok(self.archetypes.types_after(from, change(TypeId::of::<()>()), parts)?.0)
    }
}
