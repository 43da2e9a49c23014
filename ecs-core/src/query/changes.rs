//! What counts as changed for a query: a chunk in which the type was open to writing, or in which an
//! entity may have begun to match. What was written while it did not match is news to the query.
//!
//! An entity begins to match when a bit that the query tests is set, or when it gains or loses a type
//! that the query names. For the latter the storage keeps one version per type. If that is new, the
//! entity is in one of the chunks whose order is new too, however often it has moved since.

use std::any::TypeId;

use super::Changes;
use super::View;
use crate::storage::{ChunkVersions, Column, Table, Transition};

/// `newer` gives the bits of one list of stamps.
pub(super) struct ChangesIn<'a, 'w, N> {
    view: &'a View<'w>,
    table: &'a Table,
    newer: N,
}

impl<N: Fn(&ChunkVersions) -> u64> Changes for ChangesIn<'_, '_, N> {
    #[inline(always)]
    fn order(&self) -> u64 {
        (self.newer)(&self.table.order)
    }

    #[inline(always)]
    fn column(&self, column: &Column) -> u64 {
        let may_have_entered = self.table.order.any_changed(self.view.since)
            && self.view.has_transition(column.ty.id(), self.table.flags.local);
        (self.newer)(&column.versions)
            | self.flips()
            | if may_have_entered { self.order() } else { 0 }
    }
}

impl<N: Fn(&ChunkVersions) -> u64> ChangesIn<'_, '_, N> {
    /// Whether a bit that the query tests was set.
    #[inline(always)]
    pub(super) fn flips(&self) -> u64 {
        if !self.table.flags.enableable {
            return 0;
        }
        let tested = self.view.query_state.tested_bits(self.table.archetype).iter();
        let flips = tested.filter_map(|&column| self.table.columns[column].flips.as_deref());
        flips.fold(0, |mask, flips| mask | (self.newer)(flips))
    }
}

impl<'w> View<'w> {
    #[inline(always)]
    pub(super) fn changes<'a, N: Fn(&ChunkVersions) -> u64>(
        &'a self,
        table: &'a Table,
        newer: N,
    ) -> ChangesIn<'a, 'w, N> {
        ChangesIn { view: self, table, newer }
    }

    /// The answers for one chunk, in the lowest bit.
    #[inline(always)]
    pub(super) fn changes_in<'a>(
        &'a self,
        table: &'a Table,
        chunk: usize,
    ) -> ChangesIn<'a, 'w, impl Fn(&ChunkVersions) -> u64> {
        self.changes(table, move |versions| (versions.version(chunk) > self.since).into())
    }

    /// Whether any entity has gained or lost a type such that it may match now. To gain the type
    /// `changed` is a write to it, and needs no help.
    #[inline(never)]
    fn has_transition(&self, changed: TypeId, is_local: bool) -> bool {
        let by_value = self.filters.shared_types().map(|ty| (ty, Transition::Gained));
        let mut ways = self.query_state.ways_in.iter().copied().chain(by_value);
        ways.any(|way| {
            way != (changed, Transition::Gained)
                && self.storage.last_transition(way, is_local) > self.since
        })
    }
}
