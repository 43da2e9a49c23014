//! A query state at one moment, and the lookups that its being up to date makes safe.

use super::cursor::{Cursor, Source, Touch};
use super::state::{Match, QueryState, Route};
use super::{Filters, NO_FILTERS};
use crate::component::ComponentType;
use crate::entity::{Entity, SlotList};
use crate::storage::{Readable, Storage, Table};
use crate::util::block::prefetch;

/// A refreshed query state, with all that it takes to walk it.
#[derive(Clone, Copy)]
pub(crate) struct View<'w> {
    pub(crate) storage: &'w Storage,
    pub(crate) query_state: &'w QueryState,
    pub(crate) filters: &'w Filters,
    /// What writes are stamped with.
    pub(crate) version: u64,
    /// What change tests compare with.
    pub(crate) since: u64,
    /// Keeps other modules from making one.
    _is_refreshed: (),
}

/// A place between two chunks of a view.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct BatchBound {
    /// An index into the view's matches.
    pub(super) table: usize,
    pub(super) row: usize,
    /// How many chunks the earlier tables have.
    pub(super) chunks_before: usize,
    /// How many matching rows lie before it, where that was asked for.
    pub(crate) rank: usize,
}

impl QueryState {
    /// `versions` are what writes are stamped with, and what change tests compare with.
    ///
    /// # Panics
    ///
    /// If the query state has not been refreshed for `storage` as it is now.
    #[inline]
    pub(crate) fn view<'w>(
        &'w self,
        storage: &'w Storage,
        filters: &'w Filters,
        versions: (u64, u64),
    ) -> View<'w> {
        assert!(self.is_refreshed(storage), "the query state is out of date");
        // SAFETY: That was just checked.
        unsafe { View::new(storage, self, filters, versions) }
    }
}

impl<'w> View<'w> {
    /// # Safety
    ///
    /// `query_state` must have been refreshed for `storage` as it is now.
    #[inline(always)]
    pub(super) unsafe fn new(
        storage: &'w Storage,
        query_state: &'w QueryState,
        filters: &'w Filters,
        (version, since): (u64, u64),
    ) -> Self {
        Self { storage, query_state, filters, version, since, _is_refreshed: () }
    }

    /// For a type that a join or the order of the query reads.
    #[inline]
    pub(super) fn readable(&self, ty: &ComponentType) -> Readable<'w> {
        debug_assert!(self.query_state.accesses().iter().any(|access| access.label.id == ty.id()));
        // SAFETY: The type is among the query's accesses, which whoever tests its rows has waited for. The check keeps
        // other parameters from writing it, and the query itself only while no order is worked out.
        unsafe { Readable::new(self.storage, ty.id()) }
    }

    /// Whether the entity matches.
    #[inline(always)]
    pub(crate) fn has(&self, entity: Entity) -> bool {
        // SAFETY: The finder is made for this view.
        unsafe { Finder::new(self.storage, self.query_state).find(*self, entity, Touch::Row) }
            .is_some()
    }

    /// The number of matches, unless it takes a test of rows to tell.
    pub(crate) fn plain_count(&self) -> Option<usize> {
        (!self.query_state.tests_rows() && !self.filters.is_active())
            .then(|| self.tables().map(Table::len).sum())
    }

    pub(super) fn without_filters(self) -> Self {
        Self { filters: &NO_FILTERS, ..self }
    }

    /// The tables that it walks.
    #[inline(always)]
    pub(super) fn matches(&self) -> &'w [Match] {
        self.filters.tables(self.query_state)
    }

    pub(crate) fn end(&self) -> BatchBound {
        BatchBound { table: self.matches().len(), ..BatchBound::default() }
    }

    #[inline(always)]
    pub(crate) fn tables(&self) -> impl Iterator<Item = &'w Table> + use<'w> {
        let view = *self;
        self.matches().iter().map(move |&found| view.table(found))
    }

    #[inline(always)]
    pub(super) fn table(&self, found: Match) -> &'w Table {
        debug_assert!((found.table as usize) < self.storage.tables().all().len());
        // SAFETY: The query state is refreshed, so its tables exist.
        unsafe { self.storage.tables().all().get_unchecked(found.table as usize) }
    }

    #[inline(always)]
    pub(super) fn sources_of(&self, found: Match) -> *const Source {
        self.query_state.sources.as_ptr().wrapping_add(found.sources as usize)
    }
}

/// The two lists that a lookup reads. They are held by value, so that a loop keeps them in
/// registers: the fewer instructions a lookup takes, the more of them wait for memory at once.
#[derive(Clone, Copy)]
pub(super) struct Finder<'w> {
    slots: SlotList<'w>,
    routes: &'w [Route],
}

impl<'w> Finder<'w> {
    #[inline(always)]
    pub(super) fn new(storage: &'w Storage, query_state: &'w QueryState) -> Self {
        Self { slots: storage.slots().list(), routes: &query_state.routes }
    }

    /// Asks for the slot of `far`, and for the values of `near`, whose slot was asked for earlier. `strides` are
    /// those of the query's first columns.
    ///
    /// # Safety
    /// It was made with `query_state`, which has a column for each stride that is not zero.
    #[inline(always)]
    pub(super) unsafe fn prefetch(
        self,
        query_state: &QueryState,
        strides: &[usize],
        [near, far]: [Entity; 2],
    ) {
        prefetch(self.slots.address(far));
        let Some(at) = self.slots.peek(near) else { return };
        let Some(sources) = self.routes.get(at.table as usize).and_then(|route| route.sources())
        else {
            return;
        };
        let sources = query_state.sources.as_ptr().with_addr(sources);
        for (source, &stride) in strides.iter().enumerate().filter(|(_, stride)| **stride > 0) {
            // SAFETY: A route leads to a block of this query state, which has a source for each of its first columns.
            let first = unsafe { (*sources.add(source)).data.0 };
            prefetch(first.wrapping_add(at.row as usize * stride));
        }
    }

    /// The row of an entity that matches, and a cursor to fetch it with.
    ///
    /// # Safety
    ///
    /// `view` must have the storage and the query state that this was made with.
    #[inline(always)]
    pub(super) unsafe fn find<'v>(
        self,
        view: View<'v>,
        entity: Entity,
        touch: fn(usize) -> Touch,
    ) -> Option<(Cursor<'v>, usize)> {
        let at = self.slots.peek_with_local(view.storage.slots(), entity)?;
        let route = self.routes.get(at.table as usize)?;
        let sources = match route.direct() {
            Some(sources) if !view.filters.is_active() => sources,
            _ => {
                let sources = route.sources()?;
                // A copy, so that no address of the caller's escapes.
                { view }.passes(at).then_some(sources)?
            }
        };
        debug_assert!(
            view.storage
                .tables()
                .all()
                .get(at.table as usize)
                .is_some_and(|it| (at.row as usize) < it.len())
        );
        // SAFETY: The query state is refreshed, so a table that it has sources for exists.
        let table = unsafe { view.storage.tables().all().get_unchecked(at.table as usize) };
        let (row, sources) =
            (at.row as usize, view.query_state.sources.as_ptr().with_addr(sources));
        Some((
            Cursor {
                table,
                sources,
                touch: touch(row),
                version: view.version,
                of: (view.storage, view.query_state),
            },
            row,
        ))
    }
}
