//! What is left of a query's conditions once the archetype is known: tests on bits and versions.

use crate::storage::{Stamps, Table};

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
            // A nested test of the same kind gives up its parts.
            let parts = match (test, &decisive) {
                (Self::All(parts), Self::Never) | (Self::Any(parts), Self::Always) => parts,
                (test, _) => vec![test],
            };
            for part in parts {
                if part != neutral && !kept.contains(&part) {
                    kept.push(part);
                }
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

    /// Whether it takes enabled bits to tell which rows of a chunk pass.
    pub(super) fn reads_bits(&self) -> bool {
        match self {
            Self::Enabled(_) | Self::Disabled(_) => true,
            Self::All(tests) | Self::Any(tests) => tests.iter().any(Self::reads_bits),
            Self::Always | Self::Never | Self::Changed(_) | Self::OrderChanged => false,
        }
    }

    /// Whether it asks if `column` has changed.
    pub(super) fn watches(&self, column: usize) -> bool {
        match self {
            Self::All(tests) | Self::Any(tests) => tests.iter().any(|test| test.watches(column)),
            test => *test == Self::Changed(column),
        }
    }

    /// A bit for each chunk that the versions do not rule out, where `changed` gives those of one
    /// list of stamps. Bits past the last chunk mean nothing.
    pub(super) fn chunks(&self, table: &Table, changed: &impl Fn(&Stamps) -> u64) -> u64 {
        let part = |test: &Self| match test {
            Self::Changed(column) => changed(&table.columns[*column].stamps),
            Self::OrderChanged => changed(&table.order),
            nested => nested.chunks(table, changed),
        };
        match self {
            Self::Never => 0,
            Self::Always | Self::Enabled(_) | Self::Disabled(_) => u64::MAX,
            Self::Changed(_) | Self::OrderChanged => part(self),
            Self::All(tests) => tests.iter().fold(u64::MAX, |mask, test| mask & part(test)),
            Self::Any(tests) => tests.iter().fold(0, |mask, test| mask | part(test)),
        }
    }
}
