//! Components that exactly one entity has.

use std::any::TypeId;

use super::World;
use crate::component::kind::PerEntity;
use crate::component::{AnyComponent, Component, ComponentType, Disabled, Prefab};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::storage::Table;

fn not_single(ty: &ComponentType, cause: &str) -> Error {
    Error::new(ErrorKind::NotSingle, format!("`{ty}` is no singleton: {cause}"))
}

impl World {
    /// The one entity that has `T`, if any. Prefabs and disabled entities do not count.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Player;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// assert_eq!(world.find_single::<Player>()?, None);
    /// let hero = world.spawn((Player, Health(10)));
    /// assert_eq!(world.find_single::<Player>()?, Some(hero));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If several have it, or `T` is enableable.
    pub fn find_single<T: AnyComponent>(&self) -> Result<Option<Entity>, Error> {
        self.find_single_of(ComponentType::of::<T>())
    }

    pub(super) fn find_single_of(&self, ty: &ComponentType) -> Result<Option<Entity>, Error> {
        if ty.options.enableable {
            return Err(not_single(ty, "it is enableable; use a query, which tests the bits"));
        }
        let is_hidden = |table: &&Table| {
            table.flags.prefab && ty.id() != TypeId::of::<Prefab>()
                || table.flags.disabled && ty.id() != TypeId::of::<Disabled>()
        };
        let tables = self.core.storage().tables_with(ty.id()).filter(|table| !is_hidden(table));
        if ty.is_local() {
            self.check_local_read(ty)?;
        }
        let storage = self.core.storage();
        let local = storage.local_column(ty.id()).into_iter().flat_map(|column| column.owners());
        let local =
            local.filter(|&&it| storage.row_of(it).is_some_and(|(table, _)| !is_hidden(&table)));
        let mut owners = tables.flat_map(Table::entities).chain(local).copied();
        match (owners.next(), owners.next()) {
            (Some(a), Some(b)) => Err(not_single(ty, &format!("both {a} and {b} have it"))),
            (owner, _) => Ok(owner),
        }
    }

    pub(super) fn single_entity(&self, ty: &ComponentType) -> Result<Entity, Error> {
        self.find_single_of(ty)?.ok_or_else(|| not_single(ty, "no entity has it"))
    }

    /// The value of the one entity that has `T`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// struct Camera { zoom: f32 }
    ///
    /// world.spawn_single(Camera { zoom: 1.0 })?;
    /// world.single_mut::<Camera>()?.zoom *= 2.0;
    /// assert_eq!(world.single::<Camera>()?.zoom, 2.0);
    /// assert!(world.spawn_single(Camera { zoom: 1.0 }).is_err());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If none or several have it, or `T` is enableable.
    #[track_caller]
    pub fn single<T: Component>(&self) -> Result<&T, Error> {
        let entity = self.single_entity(ComponentType::of::<T>())?;
        Ok(self.get(entity).expect("it was found by this type"))
    }

    /// As [`single`](Self::single), for writing.
    ///
    /// # Errors
    ///
    /// As for `single`.
    #[track_caller]
    pub fn single_mut<T: Component<Kind: PerEntity<T>>>(&mut self) -> Result<&mut T, Error> {
        let entity = self.single_entity(ComponentType::of::<T>())?;
        Ok(self.get_mut(entity).expect("it was found by this type"))
    }

    /// Spawns the one entity that has `T`.
    ///
    /// See [`single`](Self::single) for an example.
    ///
    /// # Errors
    ///
    /// If an entity has it already, or `T` is enableable.
    #[track_caller]
    pub fn spawn_single<T: AnyComponent>(&mut self, value: T) -> Result<Entity, Error> {
        match self.find_single::<T>() {
            Ok(None) => self.try_spawn(value),
            Err(error) => error.refusing(value),
            Ok(Some(owner)) => {
                let message = format!(
                    "cannot spawn the singleton `{}`: {owner} has it already",
                    ComponentType::of::<T>()
                );
                Error::new(ErrorKind::NotSingle, message).refusing(value)
            }
        }
    }
}
