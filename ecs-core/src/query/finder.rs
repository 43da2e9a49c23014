//! Finds the row of an entity in a view.

use super::plan::Route;
use super::{Cursor, Plan, Touch, View};
use crate::entity::{Entity, SlotList};
use crate::storage::Storage;

/// The two lists that a lookup reads. They are held by value, so that a loop keeps them in
/// registers: the fewer instructions a lookup takes, the more of them wait for memory at once.
#[derive(Clone, Copy)]
pub(super) struct Finder<'w> {
    slots: SlotList<'w>,
    routes: &'w [Route],
}

impl<'w> Finder<'w> {
    #[inline(always)]
    pub(super) fn new(storage: &'w Storage, plan: &'w Plan) -> Self {
        Self { slots: storage.slots().list(), routes: &plan.routes }
    }

    /// The row of an entity that matches, and a cursor to fetch it with.
    ///
    /// # Safety
    ///
    /// `view` must have the storage and the plan that this was made with.
    #[inline(always)]
    pub(super) unsafe fn find<'v>(
        self,
        view: View<'v>,
        entity: Entity,
        touch: fn(usize) -> Touch,
    ) -> Option<(Cursor<'v>, usize)> {
        let at = self.slots.peek(entity)?;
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
        // SAFETY: The plan is refreshed, so a table that it has sources for exists.
        let table = unsafe { view.storage.tables().all().get_unchecked(at.table as usize) };
        let row = at.row as usize;
        Some((Cursor { table, sources, touch: touch(row), version: view.version }, row))
    }
}
