//! What is left of a query's conditions once the archetype is known: tests on bits and versions.

use std::ops::Range;

use crate::storage::Table;

/// A condition on the rows of a table. The numbers are column indices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Test {
    Always,
    Never,
    Enabled(usize),
    Disabled(usize),
    Changed(usize),
    OrderChanged,
    All(Vec<Test>),
    Any(Vec<Test>),
}

impl Test {
    pub(super) fn all(tests: impl IntoIterator<Item = Self>) -> Self {
        Self::combine(tests, Self::Always, Self::Never, Self::All)
    }

    pub(super) fn any(tests: impl IntoIterator<Item = Self>) -> Self {
        Self::combine(tests, Self::Never, Self::Always, Self::Any)
    }

    fn combine(
        tests: impl IntoIterator<Item = Self>,
        neutral: Self,
        decisive: Self,
        node: fn(Vec<Self>) -> Self,
    ) -> Self {
        let mut kept = Vec::new();
        for test in tests {
            if test == decisive {
                return decisive;
            }
            if test != neutral && !kept.contains(&test) {
                kept.push(test);
            }
        }
        if kept.len() > 1 { node(kept) } else { kept.pop().unwrap_or(neutral) }
    }

    /// The rows of a chunk that pass. Bits past its last row mean nothing.
    pub(super) fn rows(&self, table: &Table, chunk: usize, since: u64) -> u128 {
        let all_if = |holds: bool| if holds { u128::MAX } else { 0 };
        match self {
            Self::Always => u128::MAX,
            Self::Never => 0,
            Self::Enabled(column) => table.columns[*column].bits.chunk(chunk << table.shift),
            Self::Disabled(column) => !table.columns[*column].bits.chunk(chunk << table.shift),
            Self::Changed(column) => all_if(table.columns[*column].stamps.version(chunk) > since),
            Self::OrderChanged => all_if(table.order.version(chunk) > since),
            Self::All(tests) => {
                tests.iter().fold(u128::MAX, |rows, test| rows & test.rows(table, chunk, since))
            }
            Self::Any(tests) => {
                tests.iter().fold(0, |rows, test| rows | test.rows(table, chunk, since))
            }
        }
    }

    /// Skips the chunks at the start of `chunks` that the versions alone rule out.
    pub(super) fn first_candidate(&self, table: &Table, chunks: Range<usize>, since: u64) -> usize {
        let Range { start, end } = chunks;
        match self {
            Self::Changed(column) => {
                table.columns[*column].stamps.first_changed(chunks, since).unwrap_or(end)
            }
            Self::OrderChanged => table.order.first_changed(chunks, since).unwrap_or(end),
            Self::All(tests) => tests
                .iter()
                .fold(start, |start, test| test.first_candidate(table, start..end, since)),
            Self::Any(tests) => {
                tests.iter().fold(end, |end, test| test.first_candidate(table, start..end, since))
            }
            Self::Always | Self::Never | Self::Enabled(_) | Self::Disabled(_) => start,
        }
    }
}
