//! Values, enabled bits and versions of one entity.

use std::any::TypeId;

use super::{Version, World};
use crate::access::{AccessItem, AccessKind, Term};
use crate::component::kind::{Kind, PerChunk, PerEntity};
use crate::component::{
    AnyComponent, Component, ComponentType, Enableable, FromUser, Place, ValueMut, ValueRef,
};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::storage::{Column, Table};
use crate::util::name::Label;

const fn access<T: AnyComponent>(kind: AccessKind, write: bool) -> AccessItem {
    AccessItem { label: Label::of::<T>(), kind, write }
}

impl World {
    #[inline(always)]
    fn column<T: AnyComponent>(&self, entity: Entity) -> Option<(&Table, &Column, usize)> {
        let (table, row) = self.core.storage().row_of(entity)?;
        Some((table, table.column(TypeId::of::<T>())?, row))
    }

    /// Says why `verb` cannot be done to the `T` of an entity that is dead or lacks it.
    #[cold]
    pub(crate) fn missing(&self, verb: &str, ty: &ComponentType, entity: Entity) -> Error {
        if self.contains(entity) {
            let message = format!("cannot {verb} `{ty}` on {entity}: it has no such component");
            Error::new(ErrorKind::MissingComponent, message)
        } else {
            self.no_such_entity(&format!("{verb} `{ty}` on"), entity)
        }
    }

    /// Whether the entity exists and has `T`, enabled or not.
    ///
    /// See [`remove`](Self::remove) for an example.
    #[inline]
    #[track_caller]
    pub fn has<T: AnyComponent>(&self, entity: Entity) -> bool {
        if const { matches!(T::Kind::PLACE, Place::Local) } {
            return self.local_value::<T>(entity).is_some();
        }
        self.column::<T>(entity).is_some()
    }

    /// The entity's `T`: its own, its chunk's or its shared one. `None` if it is dead or lacks it.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Armour(u32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// world.get_mut::<Health>(orc).unwrap().0 -= 3;
    /// assert_eq!(world.get::<Health>(orc), Some(&Health(7)));
    /// assert_eq!(world.get::<Armour>(orc), None);
    /// ```
    ///
    /// # Panics
    ///
    /// If `T` is managed, and another thread made the value.
    #[inline]
    #[track_caller]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.read::<T>(entity)
    }

    /// The entity's `T`, which counts as changed. `None` if it is dead or lacks it.
    ///
    /// # Panics
    ///
    /// As for [`get`](Self::get).
    #[inline]
    #[track_caller]
    pub fn get_mut<T: Component<Kind: PerEntity<T>>>(&mut self, entity: Entity) -> Option<&mut T> {
        self.write::<T>(entity)
    }

    /// As [`get`](Self::get), but also for a `lanes` component, of which it gives a [copy](crate::Lane).
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component, Clone, Copy)]
    /// #[component(lanes)]
    /// struct Spark { height: f32, heat: f32 }
    ///
    /// let spark = world.spawn(Spark { height: 0.0, heat: 1.0 });
    /// world.value_mut::<Spark>(spark).unwrap().height = 2.0;
    /// assert_eq!(world.value::<Spark>(spark).unwrap().height, 2.0);
    /// ```
    #[inline]
    #[track_caller]
    pub fn value<T: AnyComponent>(&self, entity: Entity) -> Option<ValueRef<'_, T>> {
        self.read::<T>(entity)
    }

    /// As [`get_mut`](Self::get_mut), but also for a `lanes` component, of which it gives a
    /// [copy that is written back](crate::LaneMut).
    ///
    /// See [`value`](Self::value) for an example.
    #[inline]
    #[track_caller]
    pub fn value_mut<T: AnyComponent<Kind: PerEntity<T>>>(
        &mut self,
        entity: Entity,
    ) -> Option<ValueMut<'_, T>> {
        self.write::<T>(entity)
    }

    /// The value of a chunk component in the entity's chunk, which counts as changed.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component, Default)]
    /// #[component(chunk)]
    /// struct OnScreen(bool);
    ///
    /// let [oak, elm] = [(); 2].map(|()| world.spawn(OnScreen(false)));
    /// world.get_chunk_mut::<OnScreen>(oak).unwrap().0 = true;
    /// assert!(world.get::<OnScreen>(elm).unwrap().0); // they share a chunk
    /// ```
    #[track_caller]
    pub fn get_chunk_mut<T: Component<Kind = PerChunk>>(&mut self, entity: Entity) -> Option<&mut T>
    where
        PerChunk: Kind<T>,
    {
        self.write::<T>(entity)
    }

    /// Overwrites a component that the entity has. That is structural, and so waits for all jobs, only if it is
    /// shared or guarded or has hooks.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Armour(u32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(1));
    /// world.set(orc, Health(10))?;
    /// assert_eq!(world.get(orc), Some(&Health(10)));
    /// assert!(world.set(orc, Armour(3)).is_err()); // only `insert` adds
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the entity does not exist or lacks `T`, or [`insert`](Self::insert) would refuse the value.
    #[track_caller]
    pub fn set<T: AnyComponent>(&mut self, entity: Entity, value: T) -> Result<(), Error> {
        let () = FromUser::<T>::CHECK;
        if const { matches!(T::Kind::PLACE, Place::Table) || T::SPEC.options.relations.is_ruled() }
        {
            if self.has::<T>(entity) {
                return self.insert(entity, value);
            }
        } else if let Some(mut old) = self.write::<T>(entity) {
            *old = value;
            return Ok(());
        }
        self.missing("set", ComponentType::of::<T>(), entity).refusing(value)
    }

    /// The enabled bit of the entity's `T`. `None` if it is dead or lacks it.
    ///
    /// See [`set_enabled`](Self::set_enabled) for an example.
    #[track_caller]
    pub fn is_enabled<T: AnyComponent + Enableable>(&self, entity: Entity) -> Option<bool> {
        self.core.wait_for_access(access::<T>(AccessKind::Bits, false));
        let (_, column, row) = self.column::<T>(entity)?;
        Some(column.bits.get(row))
    }

    /// Sets the enabled bit of the entity's `T`, which counts as changed. This is not structural.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Shield;
    ///
    /// let knight = world.spawn(Shield);
    /// world.set_enabled::<Shield>(knight, false)?;
    /// assert_eq!(world.is_enabled::<Shield>(knight), Some(false));
    /// assert!(world.query::<Entity, With<Shield>>().is_empty());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the entity does not exist or lacks `T`.
    #[inline]
    #[track_caller]
    pub fn set_enabled<T: AnyComponent + Enableable>(
        &mut self,
        entity: Entity,
        enabled: bool,
    ) -> Result<(), Error> {
        let ty = ComponentType::of::<T>();
        if ty.options.write_groups.is_empty() {
            self.core.wait_for_access(access::<T>(AccessKind::Bits, true));
        } else {
            self.core.wait_for_term(Term::EnabledMut(ty));
        }
        let Some((table, column, row)) = self.column::<T>(entity) else {
            return Err(self.missing(if enabled { "enable" } else { "disable" }, ty, entity));
        };
        column.bits.set(row, enabled);
        column.stamp_bits(row >> table.shift, self.core.version());
        Ok(())
    }

    /// The version that writes are stamped with now. It rises before and after each system.
    ///
    /// See [`checkpoint`](Self::checkpoint) for an example.
    pub fn version(&self) -> Version {
        Version(self.core.version())
    }

    /// Returns a version that all earlier writes are at or below and all later ones above, for
    /// [`Query::set_since`](crate::Query::set_since).
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// let sent = world.checkpoint();
    /// assert!(world.version() > sent);
    /// assert!(world.query::<Entity, Changed<Health>>().set_since(sent).is_empty());
    ///
    /// world.set(orc, Health(7))?;
    /// assert!(world.query::<Entity, Changed<Health>>().set_since(sent).contains(orc));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn checkpoint(&mut self) -> Version {
        self.core.raise_version();
        Version(self.core.version() - 1)
    }

    /// The version at which `T` was last open to writing in the entity's chunk.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// let drawn = world.checkpoint();
    /// world.set(orc, Health(7))?;
    /// assert!(world.change_version::<Health>(orc).unwrap() > drawn);
    /// assert!(world.order_version(orc).unwrap() <= drawn); // nobody came or went
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[track_caller]
    pub fn change_version<T: AnyComponent>(&self, entity: Entity) -> Option<Version> {
        self.core.wait_for_access(access::<T>(AccessKind::Values, false));
        self.core.wait_for_access(access::<T>(AccessKind::Bits, false));
        if const { matches!(T::Kind::PLACE, Place::Local) } {
            return self
                .local_value::<T>(entity)
                .map(|(column, place)| Version(column.version(place)));
        }
        let (table, column, row) = self.column::<T>(entity)?;
        Some(Version(column.versions.version(row >> table.shift)))
    }

    /// The version at which an entity last entered or left the entity's chunk.
    ///
    /// See [`change_version`](Self::change_version) for an example.
    pub fn order_version(&self, entity: Entity) -> Option<Version> {
        let (table, row) = self.core.storage().row_of(entity)?;
        Some(Version(table.order.version(row >> table.shift)))
    }

    /// A number that differs from an earlier reading if an entity with `T` has been spawned,
    /// despawned or moved since.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
    /// # let mut world = World::new();
    /// let listed = world.structure_counter::<Enemy>();
    /// world.spawn(Enemy);
    /// assert_ne!(world.structure_counter::<Enemy>(), listed); // a list of enemies is stale now
    /// ```
    pub fn structure_counter<T: AnyComponent>(&self) -> u64 {
        self.core.storage().changes_of(TypeId::of::<T>(), !self.core.activity.is_simulating)
    }
}
