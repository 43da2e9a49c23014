//! What a world holds, for tools and for `Debug`.

use std::fmt;

use super::World;
use crate::component::ComponentType;
use crate::entity::Entity;
use crate::storage::{Storage, Table};

/// One set of component types, and how its entities fill chunks.
///
/// See [`World::archetypes`](crate::World::archetypes) for an example.
#[derive(Clone, Copy)]
pub struct ArchetypeInfo<'w> {
    storage: &'w Storage,
    index: usize,
}

impl<'w> ArchetypeInfo<'w> {
    fn tables(self) -> impl Iterator<Item = &'w Table> {
        self.storage.tables().occupied(self.index).iter().map(move |&id| self.storage.table(id))
    }

    /// The component types, sorted by their full paths.
    pub fn types(self) -> &'w [&'static ComponentType] {
        &self.storage.archetypes()[self.index].types
    }

    /// The entities, in the order that queries visit them.
    pub fn entities(self) -> impl Iterator<Item = Entity> + 'w {
        self.tables().flat_map(|table| table.entities().iter().copied())
    }

    /// The number of entities.
    pub fn entity_count(self) -> usize {
        self.tables().map(Table::len).sum()
    }

    /// The number of chunks.
    pub fn chunk_count(self) -> usize {
        self.tables().map(Table::chunk_count).sum()
    }

    /// How many entities fit in a chunk.
    pub fn chunk_capacity(self) -> usize {
        1 << self.storage.archetypes()[self.index].shift
    }
}

impl World {
    /// Every archetype that the world has had, oldest first.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orcs = world.spawn_batch((0..200).map(|_| (Health(10), Enemy)));
    /// world.spawn(Health(20));
    /// assert_eq!(world.archetypes().map(|it| it.entity_count()).max(), Some(200));
    ///
    /// let archetype = world.archetype_of(orcs[0]).unwrap();
    /// assert_eq!(archetype.types().len(), 2);
    /// assert_eq!((archetype.chunk_count(), archetype.chunk_capacity()), (2, 128));
    /// ```
    pub fn archetypes(&self) -> impl Iterator<Item = ArchetypeInfo<'_>> {
        let storage = self.core.storage();
        (0..storage.archetypes().len()).map(move |index| ArchetypeInfo { storage, index })
    }

    /// The archetype of an entity.
    ///
    /// See [`archetypes`](Self::archetypes) for an example.
    pub fn archetype_of(&self, entity: Entity) -> Option<ArchetypeInfo<'_>> {
        let storage = self.core.storage();
        Some(ArchetypeInfo { storage, index: storage.row_of(entity)?.0.archetype as usize })
    }

    /// Every entity, hidden ones too, in the order that queries visit them.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// let template = world.spawn((Health(10), Prefab));
    /// assert!(world.entities().eq([orc, template]));
    /// ```
    pub fn entities(&self) -> impl Iterator<Item = Entity> + '_ {
        self.archetypes().flat_map(ArchetypeInfo::entities)
    }

    /// The bytes that are allocated for rows, in use or not. What components own is not counted,
    /// and the figure can depend on the number of threads.
    ///
    /// See [`reserve`](Self::reserve) for an example.
    pub fn allocated_bytes(&self) -> usize {
        self.core.storage().tables().bytes()
    }
}

impl fmt::Debug for ArchetypeInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (entities, chunks) = (self.entity_count(), self.chunk_count());
        write!(f, "{:?}: {entities} in {chunks} x {} rows", self.types(), self.chunk_capacity())
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let archetypes: Vec<_> = self.archetypes().filter(|info| info.entity_count() > 0).collect();
        f.debug_struct("World")
            .field("entities", &self.len())
            .field("threads", &self.workers().threads())
            .field("archetypes", &archetypes)
            .finish()
    }
}
