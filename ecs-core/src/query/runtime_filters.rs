//! The filters of a query that are set and reset at run time.

use std::any::TypeId;

use crate::component::{AnyValue, Component, ComponentType};
use crate::storage::{Stamps, Table};

/// A chunk passes if it has every shared value, and, if any change or order filter is set, one of
/// those holds.
#[derive(Default)]
pub(crate) struct Filters {
    active: bool,
    /// An entry that is not in force is kept for its allocation.
    shared: Vec<SharedFilter>,
    changed: Vec<TypeId>,
    order: bool,
}

struct SharedFilter {
    ty: &'static ComponentType,
    value: Box<AnyValue>,
    in_force: bool,
}

/// Filters that pass everything.
pub(crate) static NO_FILTERS: Filters =
    Filters { active: false, shared: Vec::new(), changed: Vec::new(), order: false };

impl Filters {
    #[inline(always)]
    pub(crate) fn is_active(&self) -> bool {
        self.active
    }

    #[inline(always)]
    pub(crate) fn reset(&mut self) {
        if self.active {
            self.shared.iter_mut().for_each(|filter| filter.in_force = false);
            self.changed.clear();
            (self.active, self.order) = (false, false);
        }
    }

    /// `T` must be a shared component.
    pub(crate) fn set_shared<T: Component + Send + Sync>(&mut self, value: T) {
        self.active = true;
        let ty = ComponentType::of::<T>();
        match self.shared.iter_mut().find(|filter| filter.ty == ty) {
            Some(filter) => {
                filter.in_force = true;
                *filter.value.downcast_mut().expect("found by its type") = value;
            }
            None => self.shared.push(SharedFilter { ty, value: Box::new(value), in_force: true }),
        }
    }

    /// A copy of the filters in force, or the type of a shared value that is not `Clone`.
    pub(crate) fn duplicate(&self) -> Result<Self, &'static ComponentType> {
        let Self { active, shared, changed, order } = self;
        let copy = |&SharedFilter { ty, ref value, in_force }: &SharedFilter| {
            let value = ty.shared.as_ref().and_then(|hooks| (hooks.copy)(&**value, &mut |id| id));
            Ok(SharedFilter { ty, value: value.ok_or(ty)?, in_force })
        };
        let shared: Result<_, &ComponentType> =
            shared.iter().filter(|filter| filter.in_force).map(copy).collect();
        Ok(Self { active: *active, shared: shared?, changed: changed.clone(), order: *order })
    }

    pub(crate) fn add_changed(&mut self, id: TypeId) {
        self.active = true;
        if !self.changed.contains(&id) {
            self.changed.push(id);
        }
    }

    pub(crate) fn add_order(&mut self) {
        (self.active, self.order) = (true, true);
    }

    pub(super) fn pass_table(&self, table: &Table) -> bool {
        self.shared.iter().filter(|filter| filter.in_force).all(|filter| {
            let value = table.column(filter.ty.id()).and_then(|column| column.shared());
            value
                .zip(filter.ty.shared.as_ref())
                .is_some_and(|(value, hooks)| (hooks.eq)(value.get(), &*filter.value))
        })
    }

    #[inline]
    pub(super) fn test_chunks(&self) -> bool {
        self.order || !self.changed.is_empty()
    }

    /// As `Test::chunks`.
    #[inline]
    pub(super) fn chunks(&self, table: &Table, changed: &impl Fn(&Stamps) -> u64) -> u64 {
        if !self.test_chunks() {
            return u64::MAX;
        }
        let columns = self.changed.iter().filter_map(|id| table.column(*id));
        let order = if self.order { changed(&table.order) } else { 0 };
        columns.fold(order, |mask, column| mask | changed(&column.stamps))
    }
}
