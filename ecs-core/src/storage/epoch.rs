//! Counts the changes that make a query's list of tables, or its column addresses, out of date.

/// How many of the latest changes are kept.
const KEPT: usize = 256;

/// Rises whenever a column moves in memory, or a table gains its first row or loses its last.
pub(crate) struct Epoch {
    number: u64,
    /// The last change that was not to one archetype alone.
    last_wholesale: u64,
    /// The archetype of each of the latest changes, by its number.
    archetypes: Box<[u32; KEPT]>,
}

impl Default for Epoch {
    fn default() -> Self {
        Self { number: 0, last_wholesale: 0, archetypes: Box::new([0; KEPT]) }
    }
}

impl Epoch {
    #[inline(always)]
    pub(crate) fn number(&self) -> u64 {
        self.number
    }

    /// For a change to one table.
    #[inline]
    pub(super) fn raise(&mut self, archetype: u32) {
        self.number += 1;
        self.archetypes[self.number as usize % KEPT] = archetype;
    }

    /// For a change to any number of tables.
    pub(super) fn raise_for_all(&mut self) {
        self.number += 1;
        self.last_wholesale = self.number;
    }

    /// Whether a table of an archetype that is `of_interest` may have changed after epoch `since`.
    pub(crate) fn concerns(&self, since: u64, of_interest: impl Fn(u32) -> bool) -> bool {
        since < self.last_wholesale
            || self.number - since > KEPT as u64
            || (since + 1..=self.number).any(|it| of_interest(self.archetypes[it as usize % KEPT]))
    }
}
