//! The filters of a query that are set and reset at run time.

use std::any::{Any, TypeId};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::last_seen::SharedFilter;
use super::state::{Match, QueryState};
use super::{DynamicQuery, LastSeen, Narrowing};
use crate::component::{Component, ComponentType};
use crate::storage::{Storage, Table};
use crate::world::WorldCell;

/// A chunk passes if it has every shared value, and, if any change or order filter is set, one of
/// those holds.
#[derive(Default)]
pub(crate) struct Filters {
    active: bool,
    /// Each with whether it is in force. One that is not is kept for its allocation.
    shared: Vec<(SharedFilter, bool)>,
    changed: Vec<TypeId>,
    order: bool,
    /// The version of the last borrow that tested a table with the shared values as they are.
    used_at: AtomicU64,
    /// The matches that have the first shared value, and the query state's `listing` that they are from. It
    /// is zero if they have not been looked up.
    tables: (u64, Vec<Match>),
    /// Present once a system has set a filter on its query.
    history: Option<Box<History>>,
}

#[derive(Clone)]
struct History {
    seen: LastSeen,
    /// The version of the run that the filters belong to, and whether it has set a shared value.
    run: u64,
    was_narrowed: bool,
    /// What "changed" looks back to with the shared values as they are.
    since: u64,
}

/// Filters that pass everything.
pub(crate) static NO_FILTERS: Filters = Filters {
    active: false,
    shared: Vec::new(),
    changed: Vec::new(),
    order: false,
    used_at: AtomicU64::new(0),
    tables: (0, Vec::new()),
    history: None,
};

impl Filters {
    #[inline(always)]
    pub(crate) fn is_active(&self) -> bool {
        self.active
    }

    #[inline(always)]
    pub(crate) fn reset(&mut self) {
        if self.active {
            self.shared.iter_mut().for_each(|(_, in_force)| *in_force = false);
            self.changed.clear();
            (self.active, self.order, self.tables.0) = (false, false, 0);
        }
    }

    /// `T` must be a shared component.
    pub(crate) fn set_shared<T: Component + Send + Sync>(&mut self, value: T) {
        (self.active, self.tables.0) = (true, 0);
        let ty = ComponentType::of::<T>();
        let Some((filter, in_force)) = self.shared.iter_mut().find(|(filter, _)| filter.ty == ty)
        else {
            return self.shared.push((SharedFilter { ty, value: Arc::new(value) }, true));
        };
        *in_force = true;
        match Arc::get_mut(&mut filter.value).and_then(<dyn Any + Send + Sync>::downcast_mut) {
            Some(old) => *old = value,
            None => filter.value = Arc::new(value),
        }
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

    fn in_force(&self) -> impl Iterator<Item = &SharedFilter> {
        self.shared.iter().filter(|(_, in_force)| *in_force).map(|(filter, _)| filter)
    }

    /// The types whose values it tests.
    pub(super) fn shared_types(&self) -> impl Iterator<Item = TypeId> {
        self.in_force().map(|filter| filter.ty.id())
    }

    /// Its shared values together with `query`, if there is either.
    #[inline]
    pub(crate) fn narrowing(&self, query: Option<&DynamicQuery>) -> Option<Narrowing> {
        (self.active || query.is_some()).then(|| Narrowing {
            shared: self.in_force().cloned().collect(),
            query: query.cloned(),
        })
    }

    /// Looks up the matches of `query_state` that have a shared value, so that no other is visited.
    #[inline(never)]
    pub(crate) fn list_tables(&mut self, storage: &Storage, query_state: &QueryState) {
        self.tables.0 = 0;
        if let Some((filter, _)) = self.shared.iter().find(|(_, in_force)| *in_force) {
            query_state.list_matches(
                storage,
                storage.tables().with_value(filter.ty, &*filter.value),
                &mut self.tables.1,
            );
            self.tables.0 = query_state.listing();
        }
    }

    /// The matches of `query_state` that can pass.
    #[inline(always)]
    pub(super) fn tables<'a>(&'a self, query_state: &'a QueryState) -> &'a [Match] {
        if self.active && self.tables.0 == query_state.listing() {
            &self.tables.1
        } else {
            &query_state.matches
        }
    }

    /// Whether it differs from the default in what a later run would see.
    pub(crate) fn has_history(&self) -> bool {
        self.history.is_some()
    }

    pub(super) fn pass_table(&self, table: &Table) -> bool {
        self.in_force().all(|filter| {
            let value = table.column(filter.ty.id()).and_then(|column| column.shared());
            value.is_some_and(|value| filter.has(value.get()))
        })
    }

    /// As `RowFilter::chunks`.
    #[inline]
    pub(super) fn chunks(&self, table: &Table, changes: &impl super::Changes) -> u64 {
        if !self.order && self.changed.is_empty() {
            return u64::MAX;
        }
        let columns = self.changed.iter().filter_map(|id| table.column(*id));
        let order = if self.order { changes.order() } else { 0 };
        columns.fold(order, |mask, column| mask | changes.column(column))
    }
}

/// What only the query of a system does: its filters end with the run, and it remembers which shared
/// values it has seen the changes of.
impl Filters {
    /// What "changed" looks back to, if that is not simply the last run.
    #[inline(always)]
    pub(super) fn since(&self) -> Option<u64> {
        self.history.as_ref().map(|history| history.since)
    }

    /// Notes that a borrow at `version` is looking at entities. Any thread may call it.
    #[inline]
    pub(super) fn note_use(&self, version: u64) {
        if !std::ptr::eq(self, &NO_FILTERS) && self.used_at.load(Relaxed) != version {
            self.used_at.store(version, Relaxed);
        }
    }

    /// For each borrow.
    #[inline(always)]
    pub(crate) fn begin_run(&mut self, world: &WorldCell<'_>) {
        if self.history.as_ref().is_some_and(|history| history.run != world.version) {
            self.end_last_run(world);
        }
    }

    #[inline(never)]
    fn end_last_run(&mut self, world: &WorldCell<'_>) {
        let Some(history) = &mut self.history else { return };
        // After a panic, the system's last run is an earlier one.
        if history.run <= world.since {
            if !history.was_narrowed {
                history.seen.note(None, history.run, 0);
            }
            self.note_seen(world);
        }
        self.reset();
        if let Some(history) = &mut self.history {
            (history.run, history.was_narrowed) = (world.version, false);
            history.since = history.seen.since(None, history.run);
        }
    }

    /// Makes a change to the filters, within a run.
    pub(super) fn change(&mut self, world: &WorldCell<'_>, change: impl FnOnce(&mut Self)) {
        self.history.get_or_insert_with(|| {
            let mut seen = LastSeen::default();
            seen.note(None, world.since, 0);
            Box::new(History { seen, run: world.version, was_narrowed: false, since: world.since })
        });
        self.note_seen(world);
        change(self);
        let narrowing = self.narrowing(None);
        if let Some(history) = &mut self.history {
            history.was_narrowed |= narrowing.as_ref().is_some_and(|it| !it.shared.is_empty());
            history.since = history.seen.since(narrowing.as_ref(), history.run);
        }
    }

    /// Notes the shared values as seen, if the run has looked at their entities.
    fn note_seen(&mut self, world: &WorldCell<'_>) {
        let (used_at, narrowing) = (std::mem::take(self.used_at.get_mut()), self.narrowing(None));
        if let Some(history) = self.history.as_mut().filter(|history| history.run == used_at) {
            history.seen.note(narrowing, history.run, world.storage().slots().len());
        }
    }
}

#[cfg(feature = "serde")]
impl Filters {
    /// What it will have seen when its next run begins.
    pub(crate) fn save(&self) -> Option<super::SavedRuns> {
        let History { mut seen, run, was_narrowed, .. } = *self.history.clone()?;
        if !was_narrowed {
            seen.note(None, run, 0);
        }
        if run == self.used_at.load(Relaxed) {
            seen.note(self.narrowing(None), run, crate::entity::Entities::LIMIT / 4);
        }
        Some(seen.save())
    }

    pub(crate) fn load(seen: LastSeen) -> Self {
        // No run has this version, so the next has none to end.
        Self {
            history: Some(Box::new(History { seen, run: u64::MAX, was_narrowed: true, since: 0 })),
            ..Self::default()
        }
    }
}

impl Clone for Filters {
    fn clone(&self) -> Self {
        let Self { active, shared, changed, order, used_at, tables: _, history } = self;
        Self {
            active: *active,
            shared: shared.clone(),
            changed: changed.clone(),
            order: *order,
            used_at: AtomicU64::new(used_at.load(Relaxed)),
            tables: (0, Vec::new()),
            history: history.clone(),
        }
    }
}
