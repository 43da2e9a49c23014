//! The values of local components.
//!
//! They lie beside the tables, in one packed list for each type, and are found by their entity's id. To add or remove one
//! therefore moves no row, and no row mover knows of them. A value outlasts its entity until the world has read the log of
//! despawns. Nobody finds it meanwhile, since it is filed under the whole id.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{ColumnPtr, Storage};
use crate::component::kind::Kind;
use crate::component::{AnyComponent, ComponentType, Place, Stored};
use crate::entity::{Entity, Mapper};

pub(crate) struct LocalColumn {
    pub(crate) ty: &'static ComponentType,
    /// By the key of an entity, its place in the lists below. Where `owners` disagrees, it means nothing.
    places: Vec<u32>,
    owners: Vec<Entity>,
    /// When each value was last open to writing.
    versions: Vec<AtomicU64>,
    /// A `Vec<Stored<T>>`, and its first value.
    values: Box<dyn Any + Send + Sync>,
    data: ColumnPtr,
    fns: &'static LocalFns,
    /// How many values have come and gone.
    pub(super) changes: u64,
}

/// For one type.
struct LocalFns {
    remove: fn(&mut Storage, Entity),
    copy: fn(&mut Storage, [Entity; 2], Mapper<'_>, u64) -> bool,
    shrink: fn(&mut LocalColumn),
    debug: fn(&LocalColumn, usize, &mut fmt::Formatter<'_>) -> fmt::Result,
}

impl LocalColumn {
    fn new<T: AnyComponent>() -> Self {
        assert!(T::Kind::PLACE == Place::Local);
        Self {
            ty: ComponentType::of::<T>(),
            changes: 0,
            places: Vec::new(),
            owners: Vec::new(),
            versions: Vec::new(),
            values: Box::new(Vec::<Stored<T>>::new()),
            data: ColumnPtr(std::ptr::null_mut()),
            fns: &LocalFns {
                remove: Storage::remove_local::<T>,
                copy: Storage::copy_local::<T>,
                shrink: |column| column.change::<T, _>(Vec::shrink_to_fit),
                debug: |column, place, f| match (T::SPEC.debug, column.values.downcast_ref()) {
                    (Some(debug), Some::<&Vec<Stored<T>>>(all)) => {
                        debug(T::Kind::peel(&all[place]), f)
                    }
                    _ => Ok(()),
                },
            },
        }
    }

    fn change<T: AnyComponent, R>(&mut self, change: impl FnOnce(&mut Vec<Stored<T>>) -> R) -> R {
        let values = self.values.downcast_mut().expect("a column has one type");
        let result = change(values);
        self.data = ColumnPtr(values.as_mut_ptr().cast());
        result
    }

    #[inline(always)]
    pub(crate) fn place(&self, entity: Entity) -> Option<usize> {
        let place = *self.places.get(entity.key())? as usize;
        (self.owners.get(place) == Some(&entity)).then_some(place)
    }

    /// An earlier entity of the same slot that still has a value.
    pub(crate) fn former_owner(&self, entity: Entity) -> Option<Entity> {
        let owner = *self.owners.get(*self.places.get(entity.key())? as usize)?;
        (owner.key() == entity.key() && owner != entity).then_some(owner)
    }

    pub(crate) fn owners(&self) -> &[Entity] {
        &self.owners
    }

    /// The first value. There is one for each owner.
    #[inline(always)]
    pub(crate) fn data(&self) -> *mut u8 {
        self.data.0
    }

    #[inline(always)]
    pub(crate) fn version(&self, place: usize) -> u64 {
        self.versions[place].load(Relaxed)
    }

    #[inline(always)]
    pub(crate) fn stamp(&self, place: usize, version: u64) {
        self.versions[place].store(version, Relaxed);
    }

    /// Prints nothing if the type is not `Debug`. Its writers must have finished.
    pub(crate) fn fmt(&self, place: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.fns.debug)(self, place, f)
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.places.truncate(self.owners.iter().map(|it| it.key() + 1).max().unwrap_or(0));
        self.places.shrink_to_fit();
        self.owners.shrink_to_fit();
        self.versions.shrink_to_fit();
        (self.fns.shrink)(self);
    }
}

impl Storage {
    #[inline]
    pub(crate) fn local_columns(&self) -> &[LocalColumn] {
        &self.local_columns
    }

    /// There is none before the first value.
    #[inline]
    pub(crate) fn local_column(&self, ty: TypeId) -> Option<&LocalColumn> {
        self.local_columns.iter().find(|column| column.ty.id() == ty)
    }

    /// The column of an entity's local value, and its place there.
    #[inline]
    pub(crate) fn local_value(&self, ty: TypeId, entity: Entity) -> Option<(&LocalColumn, usize)> {
        let column = self.local_column(ty)?;
        Some((column, column.place(entity)?))
    }

    fn local_column_mut<T: AnyComponent>(&mut self) -> &mut LocalColumn {
        let columns = &mut self.local_columns;
        let place = columns.iter().position(|column| column.ty.id() == TypeId::of::<T>());
        let place = place.unwrap_or_else(|| {
            // By name, so that hooks run in one order on every run.
            let new = LocalColumn::new::<T>();
            let place = columns.partition_point(|it| (it.ty.label.path)() < (new.ty.label.path)());
            columns.insert(place, new);
            place
        });
        &mut columns[place]
    }

    /// Within a step, for an entity that has a row and no former owner of its slot.
    pub(crate) fn insert_local<T: AnyComponent>(&mut self, entity: Entity, value: T, version: u64) {
        self.despawned.start_for_locals();
        let (column, value) = (self.local_column_mut::<T>(), T::Kind::wrap(value));
        if let Some(place) = column.place(entity) {
            let old = column.change::<T, _>(|values| std::mem::replace(&mut values[place], value));
            column.stamp(place, version);
            return self.tables.panics.hold(|| drop(old));
        }
        debug_assert_eq!(column.former_owner(entity), None, "its hook has to run first");
        column.changes += 1;
        column.places.resize(column.places.len().max(entity.key() + 1), 0);
        column.places[entity.key()] = column.owners.len() as u32;
        column.owners.push(entity);
        column.versions.push(AtomicU64::new(version));
        column.change::<T, _>(|values| values.push(value));
        if column.owners.len() == 1 {
            self.raise_epoch();
        }
        self.note_edge::<T>(ComponentType::of::<T>(), (entity, Entity::NULL), None);
    }

    fn remove_local<T: AnyComponent>(&mut self, entity: Entity) {
        let column = self.local_column_mut::<T>();
        let Some(place) = column.place(entity) else { return };
        column.changes += 1;
        column.owners.swap_remove(place);
        column.versions.swap_remove(place);
        let value = column.change::<T, _>(|values| values.swap_remove(place));
        match column.owners.get(place) {
            Some(moved) => column.places[moved.key()] = place as u32,
            None if place == 0 => self.raise_epoch(),
            None => {}
        }
        self.note_edge(ComponentType::of::<T>(), (entity, Entity::NULL), Some(value));
    }

    /// Within a step: takes away the entity's value of the type, if it has one.
    pub(crate) fn remove_local_of(&mut self, ty: TypeId, entity: Entity) {
        if let Some(remove) = self.local_column(ty).map(|column| column.fns.remove) {
            remove(self, entity);
        }
    }

    fn copy_local<T: AnyComponent>(
        &mut self,
        [from, to]: [Entity; 2],
        map: Mapper<'_>,
        version: u64,
    ) -> bool {
        let column = self.local_column_mut::<T>();
        let Some((place, clone)) = column.place(from).zip(T::SPEC.clone) else { return false };
        let mut copy = column.change::<T, _>(|values| clone(T::Kind::peel(&values[place])));
        T::SPEC.map_entities.into_iter().for_each(|map_entities| map_entities(&mut copy, map));
        self.insert_local(to, copy, version);
        true
    }

    /// Within a step: gives the second entity a clone of the first one's value of the type. Returns whether it could.
    pub(crate) fn copy_local_of(
        &mut self,
        ty: TypeId,
        pair: [Entity; 2],
        map: Mapper<'_>,
        version: u64,
    ) -> bool {
        let copy = self.local_column(ty).map(|column| column.fns.copy);
        copy.is_some_and(|copy| copy(self, pair, map, version))
    }
}
