//! Asks for the memory of scattered rows before a loop comes to them.
//!
//! The work on one row fills most of the processor's window, so left alone it waits for one row at
//! a time. Nothing here changes a result.

use super::{RowSet, View};
use crate::entity::Entity;
use crate::storage::Table;
use crate::util::block::prefetch;

/// How many entities of a list are asked for together.
pub(super) const GROUP: usize = 32;
/// Any further marked rows of a chunk lie close enough for the processor to foresee them.
const FEW_ROWS: usize = 8;

impl View<'_> {
    #[inline(never)]
    pub(super) fn prefetch_entities(self, entities: &[Entity]) {
        entities.iter().for_each(|&entity| prefetch(self.storage.slots().address(entity)));
        for (table, row) in entities.iter().filter_map(|&entity| self.storage.row_of(entity)) {
            if let Some(lookahead) = self.query_state.lookahead(table.archetype) {
                lookahead.prefetch(table, row);
            }
        }
    }

    /// The rows that a job on changes is likely to visit, in the `chunks` from `first` on.
    #[inline(never)]
    pub(super) fn prefetch_marked(&self, table: &Table, (first, chunks): (usize, u64)) {
        let lookahead = self.query_state.lookahead(table.archetype);
        let Some(lookahead) = lookahead.filter(|it| !it.fetched.is_empty()) else { return };
        for versions in lookahead.marked.iter().map(|&column| &table.columns[column].versions) {
            if versions.any_changed(self.since) {
                for chunk in RowSet(chunks.into()).map(|offset| first + offset) {
                    let rows = RowSet(versions.peek(chunk, self.since)).take(FEW_ROWS);
                    rows.for_each(|row| lookahead.prefetch(table, (chunk << table.shift) + row));
                }
            }
        }
    }
}
