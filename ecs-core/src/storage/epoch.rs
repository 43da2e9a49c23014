//! The journal of the changes that make a query's list of tables, or its column addresses, out of date.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How many of the latest changes are kept.
const KEPT: usize = 256;

/// A place in the list of an archetype's tables that have rows. The table there is another than before
/// or has moved in memory, or the list now ends before it.
#[derive(Clone, Copy)]
pub(crate) struct TableChange {
    pub(crate) archetype: u32,
    pub(crate) position: u32,
}

/// One storage at one epoch. The default is none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct EpochOf {
    number: u64,
    storage: u64,
}

/// Rises whenever a column moves in memory, or a table gains its first row or loses its last.
pub(crate) struct Epoch {
    now: EpochOf,
    /// The last change that was not to one table alone.
    last_wholesale: u64,
    /// The latest changes, by their numbers.
    changes: Box<[TableChange; KEPT]>,
}

impl Default for Epoch {
    fn default() -> Self {
        static STORAGES: AtomicU64 = AtomicU64::new(1);
        let now = EpochOf { number: 0, storage: STORAGES.fetch_add(1, Relaxed) };
        Self {
            now,
            last_wholesale: 0,
            changes: Box::new([TableChange { archetype: 0, position: 0 }; KEPT]),
        }
    }
}

impl Epoch {
    #[inline(always)]
    pub(crate) fn number(&self) -> u64 {
        self.now.number
    }

    #[inline(always)]
    pub(crate) fn now(&self) -> EpochOf {
        self.now
    }

    /// For a change to one table.
    #[inline]
    pub(super) fn raise(&mut self, archetype: u32, position: usize) {
        self.now.number += 1;
        self.changes[self.now.number as usize % KEPT] =
            TableChange { archetype, position: position as u32 };
    }

    /// For a change to any number of tables.
    pub(super) fn raise_for_all(&mut self) {
        self.now.number += 1;
        self.last_wholesale = self.now.number;
    }

    /// What has changed after `since`, if the journal reaches back that far.
    ///
    /// # Panics
    ///
    /// If that is of another storage.
    pub(crate) fn changes_since(
        &self,
        since: EpochOf,
    ) -> Option<impl Iterator<Item = TableChange> + Clone> {
        assert!(
            [0, self.now.storage].contains(&since.storage),
            "a query is used with another world"
        );
        let is_kept = since.storage != 0
            && since.number >= self.last_wholesale
            && self.now.number - since.number <= KEPT as u64;
        is_kept.then(|| {
            (since.number..self.now.number).map(|it| self.changes[(it + 1) as usize % KEPT])
        })
    }
}
