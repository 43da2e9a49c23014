//! The main thread's own borrows of values. Each waits for the jobs that it conflicts with, and is
//! tied to a borrow of the `World`, without which no other job can start.

use std::any::TypeId;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::cell::{StateCell, WorldCell};
use super::rules::RuleState;
use super::{Lineage, World, WorldCore};
use crate::access::{AccessItem, AccessKind};
use crate::component::kind::{Form, Kind};
use crate::component::{
    AnyComponent, ComponentType, Enableable, Place, StateHasher, Stored, Unread, ValueMut, ValueRef,
};
use crate::entity::Entity;
use crate::error::Error;
use crate::state::{AnyState, Resource, StateType, WorldState};
use crate::storage::{self, Column, LocalColumn, Readable, Table};
use crate::util::name::Label;

impl World {
    #[inline(always)]
    #[track_caller]
    pub(super) fn read<T: AnyComponent>(&self, entity: Entity) -> Option<ValueRef<'_, T>> {
        self.core.wait_for_access(AccessItem::values(Label::of::<T>(), false));
        if const { matches!(T::Kind::PLACE, Place::Local) } {
            let (column, place) = self.local_value::<T>(entity)?;
            // SAFETY: The column is of `T` and has this place. Its writers have finished, as below.
            return Some(unsafe { T::ColumnForm::read(column.data().cast(), place) });
        }
        let (table, row) = self.core.storage().row_of(entity)?;
        debug_assert!(row < table.len(), "the slot of {entity} lies past its table");
        let (_, first, index) = table.value::<T>(row)?;
        // SAFETY: The row holds a value, its writers have finished, and it takes `&mut self` to
        // schedule another.
        Some(unsafe { T::ColumnForm::read(first, index) })
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn write<T: AnyComponent>(&mut self, entity: Entity) -> Option<ValueMut<'_, T>> {
        assert!(T::Kind::PLACE != Place::Table);
        self.core.wait_for_access(AccessItem::values(Label::of::<T>(), true));
        let (first, index) = self.open_value::<T>(entity)?;
        // SAFETY: The row holds a value that is not shared, its users have finished, and `&mut self`
        // rules out new ones.
        Some(unsafe { T::ColumnForm::write(first, index) })
    }

    #[inline]
    #[track_caller]
    pub(super) fn local_value<T: AnyComponent>(
        &self,
        entity: Entity,
    ) -> Option<(&LocalColumn, usize)> {
        self.assert_local_read(ComponentType::of::<T>());
        self.core.storage().local_value(TypeId::of::<T>(), entity)
    }

    /// Stamps an entity's value, and returns the first of its column and its index there.
    #[inline(always)]
    #[track_caller]
    fn open_value<T: AnyComponent>(&self, entity: Entity) -> Option<(*mut Stored<T>, usize)> {
        if const { matches!(T::Kind::PLACE, Place::Local) } {
            let (column, place) = self.local_value::<T>(entity)?;
            column.stamp(place, self.core.version());
            return Some((column.data().cast(), place));
        }
        let (table, row) = self.core.storage().row_of(entity)?;
        debug_assert!(row < table.len(), "the slot of {entity} lies past its table");
        let (column, first, index) = table.value::<T>(row)?;
        column.versions.write_row(row, table.shift, self.core.version(), &T::SPEC.options);
        Some((first, index))
    }

    /// Waits for the writers of a type.
    #[inline]
    #[track_caller]
    pub(crate) fn readable(&self, ty: &ComponentType) -> Readable<'_> {
        self.core.wait_for_access(AccessItem::values(ty.label, false));
        // SAFETY: Its writers have finished, and it takes `&mut self` to start another.
        unsafe { Readable::new(self.core.storage(), ty.id()) }
    }

    /// Lends an entity's `T` together with the rest of the world, if it has one.
    pub(crate) fn lend_beside<T: AnyComponent>(
        &mut self,
        entity: Entity,
        body: impl FnOnce(&mut T, Beside<'_>),
    ) {
        assert!(matches!(T::Kind::PLACE, Place::Row | Place::Local));
        self.core.wait_all();
        let Some((first, index)) = self.open_value::<T>(entity) else { return };
        // SAFETY: The row holds a value, and no job is running. `Beside` starts none, moves no row, and refuses
        // this value.
        let mut value = unsafe { T::ColumnForm::write(first, index) };
        body(&mut value, Beside { world: self, lent: (TypeId::of::<T>(), entity) });
    }

    /// The values of a column, with their type erased.
    #[track_caller]
    pub(crate) fn erased_values(&self, table: u32, column: usize) -> ErasedValues<'_> {
        let table = self.core.storage().table(table);
        let column = &table.columns[column];
        self.core.wait_for_access(AccessItem::values(column.ty.label, false));
        ErasedValues { table, column }
    }

    /// The entry of the list of states for `ty`, and its state.
    #[track_caller]
    pub(crate) fn state_of(&self, ty: &'static StateType) -> (&StateCell, &dyn AnyState) {
        let cell = self.core.state_cell(ty);
        self.core.wait_for_access(AccessItem::of_state(ty, false));
        // SAFETY: The list never lets go of a cell. Its writers have finished, and it takes
        // `&mut self` to start another.
        unsafe { (&*Arc::as_ptr(&cell), &**cell.state.get()) }
    }

    /// The state for `ty`, which must stay as present or absent as it is.
    #[track_caller]
    pub(crate) fn state_of_mut(
        &mut self,
        ty: &'static StateType,
    ) -> (&StateCell, &mut dyn AnyState) {
        let cell = self.core.state_cell(ty);
        self.core.wait_for_access(AccessItem::of_state(ty, true));
        // SAFETY: The list never lets go of a cell. Its users have finished, and `&mut self` rules
        // out new ones.
        unsafe { (&*Arc::as_ptr(&cell), &mut **cell.state.get()) }
    }

    /// As `state_of_mut`, for a change that may insert or remove a resource.
    #[track_caller]
    pub(crate) fn change_state<R>(
        &mut self,
        ty: &'static StateType,
        change: impl FnOnce(&StateCell, &mut dyn AnyState) -> R,
    ) -> R {
        let (cell, state) = self.state_of_mut(ty);
        let result = change(cell, state);
        let is_present = (ty.is_present)(state);
        if cell.present.swap(is_present, Relaxed) && !is_present {
            // Systems check their conditions again when the epoch has moved.
            self.core.storage_mut().raise_epoch();
        }
        result
    }
}

/// A world of which one value is lent out.
pub(crate) struct Beside<'w> {
    world: &'w mut World,
    lent: (TypeId, Entity),
}

impl Beside<'_> {
    pub(crate) fn reborrow(&mut self) -> Beside<'_> {
        Beside { world: self.world, lent: self.lent }
    }

    /// The structure, the clock and the streams of events. It leads to no value without `unsafe`.
    pub(crate) fn core(&self) -> &WorldCore {
        &self.world.core
    }

    pub(crate) fn rules(&mut self) -> &mut RuleState {
        &mut self.world.rules
    }

    #[track_caller]
    fn check<T: AnyComponent>(&self, entity: Entity) {
        assert!(
            self.lent != (TypeId::of::<T>(), entity),
            "a hook cannot look up the `{}` of {entity}: that is its first argument",
            ComponentType::of::<T>()
        );
    }

    #[track_caller]
    pub(crate) fn read<T: AnyComponent>(&self, entity: Entity) -> Option<ValueRef<'_, T>> {
        self.check::<T>(entity);
        self.world.read::<T>(entity)
    }

    #[track_caller]
    pub(crate) fn write<T: AnyComponent>(&mut self, entity: Entity) -> Option<ValueMut<'_, T>> {
        self.check::<T>(entity);
        self.world.write::<T>(entity)
    }

    pub(crate) fn has<T: AnyComponent>(&self, entity: Entity) -> bool {
        self.world.has::<T>(entity)
    }

    pub(crate) fn single_entity(&self, ty: &ComponentType) -> Result<Entity, Error> {
        self.world.single_entity(ty)
    }

    pub(crate) fn is_enabled<T: AnyComponent + Enableable>(&self, entity: Entity) -> Option<bool> {
        self.world.is_enabled::<T>(entity)
    }

    pub(crate) fn set_enabled<T: AnyComponent + Enableable>(
        &mut self,
        entity: Entity,
        enabled: bool,
    ) -> Result<(), Error> {
        self.world.set_enabled::<T>(entity, enabled)
    }

    pub(crate) fn resource<T: Resource>(&self) -> Result<&T, Error> {
        self.world.resource()
    }

    pub(crate) fn resource_mut<T: Resource>(&mut self) -> Result<&mut T, Error> {
        self.world.resource_mut()
    }
}

impl AccessItem {
    const fn values(label: Label, write: bool) -> Self {
        Self { label, kind: AccessKind::Values, write }
    }
}

impl WorldCore {
    /// For a borrow on the main thread.
    ///
    /// # Safety
    ///
    /// As for `WorldCell::new`.
    #[inline(always)]
    pub(crate) unsafe fn cell<'w>(
        &'w self,
        since: u64,
        accesses: &'w [AccessItem],
    ) -> WorldCell<'w> {
        // SAFETY: The caller has waited for the accesses.
        unsafe {
            WorldCell::new(self.storage(), self.pool().workers(), (self.version(), since), accesses)
        }
    }

    /// The world's `T`, a part of this crate that systems and jobs hold on to.
    pub(crate) fn shared<T: Send + Sync + 'static>(&self) -> Arc<T>
    where
        Arc<T>: WorldState + Default,
    {
        let cell = self.state_cell(StateType::shared::<Arc<T>>());
        // SAFETY: No parameter borrows a state of this kind, and `state_of_mut` takes `&mut World`.
        Arc::clone(unsafe { &**cell.state.get() }.typed::<Arc<T>>())
    }
}

/// A column whose writers have finished.
#[derive(Clone, Copy)]
pub(crate) struct ErasedValues<'w> {
    pub(crate) table: &'w Table,
    pub(crate) column: &'w Column,
}

impl ErasedValues<'_> {
    pub(crate) fn len(self) -> usize {
        self.index_of(self.table.len().saturating_sub(1)) + usize::from(self.table.len() > 0)
    }

    /// The index of the value that a row sees: its own, its chunk's or the table's.
    pub(crate) fn index_of(self, row: usize) -> usize {
        match self.column.ty.place {
            Place::Row => row,
            Place::Chunk => row >> self.table.shift,
            Place::Table | Place::Local => 0,
        }
    }

    pub(crate) fn hash(self, index: usize, hasher: &mut StateHasher) {
        assert!(index < self.len());
        match self.column.ty.state_hash {
            // SAFETY: There is a value at the index, and nobody writes it.
            Some(read) => unsafe { self.column.with_value(index, |value| read(value, hasher)) },
            None => hasher.miss(Unread::Component((self.column.ty.label.path)())),
        }
    }

    /// Makes `hasher` start over with the values of at most one chunk.
    pub(crate) fn hash_block(self, indices: Range<usize>, hasher: &mut StateHasher) {
        assert!(indices.end <= self.len());
        match self.column.ty.hash_block {
            // SAFETY: There are values at the indices, and nobody writes them.
            Some(read) => unsafe { read(self.column.data(), indices, hasher) },
            None => hasher.miss(Unread::Component((self.column.ty.label.path)())),
        }
    }

    /// Prints nothing if the type is not `Debug`.
    pub(super) fn fmt(self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        assert!(index < self.len());
        let Some(debug) = self.column.ty.debug else { return Ok(()) };
        // SAFETY: There is a value at the index, and nobody writes it.
        unsafe { self.column.with_value(index, |value| debug(value, f)) }
    }
}

/// A copy of a world's tables, with the line of history that it lies on.
#[derive(Default)]
pub(super) struct TablesImage {
    image: storage::Image,
    lineage: Lineage,
}

impl TablesImage {
    pub(super) fn len(&self) -> usize {
        self.image.len()
    }

    pub(super) fn bytes(&self) -> usize {
        self.image.bytes()
    }

    pub(super) fn has(&self, entity: Entity, ty: &ComponentType) -> bool {
        self.image.has(entity, ty)
    }

    /// It changes nothing if a `Clone` panics. Call `resume_panic` afterwards.
    pub(super) fn take(&mut self, core: &mut WorldCore) {
        let common = core.lineage.common_version(&self.lineage);
        // SAFETY: By the lineages, both sides had the same rows at version `common`, and every later
        // change to the rows of a chunk has stamped its order with a higher one.
        unsafe { core.storage_mut().copy_to(&mut self.image, common) };
        self.lineage.end_at(&core.lineage, core.version());
        // Later writes must be told from those that were copied.
        core.raise_version();
    }

    /// Resumes the panic of a destructor that `take` has held back.
    pub(super) fn resume_panic(&mut self) {
        self.image.resume_panic();
    }

    /// Puts the tables and the version back. It changes nothing if a `Clone` panics.
    /// Call the storage's `resume_panic` afterwards.
    pub(super) fn restore(&self, core: &mut WorldCore) {
        let common = core.lineage.common_version(&self.lineage);
        // SAFETY: As in `take`.
        unsafe { core.storage_mut().copy_from(&self.image, common) };
        let version = core.lineage.branch_off(&self.lineage).unwrap_or(core.version()) + 1;
        core.set_version(version);
        core.storage_mut().restamp_local(version);
    }
}
