//! What is left of a query's conditions once the archetype is known: tests on bits and versions.

use crate::storage::{Column, Table};

/// Answers for some chunks of one table, with a bit for each.
pub(super) trait Changes {
    /// Whether an entity entered or left.
    fn order(&self) -> u64;
    fn column(&self, column: &Column) -> u64;
}

/// A condition on the rows of a table. The numbers are column indices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum RowFilter {
    Always,
    Never,
    Enabled(usize),
    Disabled(usize),
    Changed(usize),
    OrderChanged,
    /// The reader or join with this number.
    Special(usize),
    All(Vec<RowFilter>),
    Any(Vec<RowFilter>),
}

impl RowFilter {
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
    pub(super) fn rows(
        &self,
        table: &Table,
        chunk: usize,
        changes: &impl Changes,
        special: &dyn Fn(usize) -> u128,
    ) -> u128 {
        let all_if = |holds: bool| if holds { u128::MAX } else { 0 };
        match self {
            Self::Always => u128::MAX,
            Self::Never => 0,
            Self::Enabled(column) => table.columns[*column].bits.chunk(chunk << table.shift),
            Self::Disabled(column) => !table.columns[*column].bits.chunk(chunk << table.shift),
            Self::Changed(column) => all_if(changes.column(&table.columns[*column]) != 0),
            Self::OrderChanged => all_if(changes.order() != 0),
            Self::Special(number) => special(*number),
            Self::All(tests) => tests
                .iter()
                .fold(u128::MAX, |rows, test| rows & test.rows(table, chunk, changes, special)),
            Self::Any(tests) => {
                tests.iter().fold(0, |rows, test| rows | test.rows(table, chunk, changes, special))
            }
        }
    }

    /// Appends the columns whose enabled bits it tests.
    pub(super) fn list_tested_bits(&self, columns: &mut Vec<usize>) {
        match self {
            Self::Enabled(column) | Self::Disabled(column) => columns.push(*column),
            Self::All(tests) | Self::Any(tests) => {
                tests.iter().for_each(|test| test.list_tested_bits(columns))
            }
            Self::Always
            | Self::Never
            | Self::Changed(_)
            | Self::OrderChanged
            | Self::Special(_) => {}
        }
    }

    /// Combines a mask for each single test.
    pub(super) fn reduce(&self, single: &dyn Fn(&Self) -> u128) -> u128 {
        match self {
            Self::Always => u128::MAX,
            Self::Never => 0,
            Self::All(tests) => {
                tests.iter().fold(u128::MAX, |mask, test| mask & test.reduce(single))
            }
            Self::Any(tests) => tests.iter().fold(0, |mask, test| mask | test.reduce(single)),
            test => single(test),
        }
    }

    pub(super) fn has_special(&self) -> bool {
        match self {
            Self::All(tests) | Self::Any(tests) => tests.iter().any(Self::has_special),
            test => matches!(test, Self::Special(_)),
        }
    }

    /// Whether it asks if `column` has changed.
    pub(super) fn watches(&self, column: usize) -> bool {
        match self {
            Self::All(tests) | Self::Any(tests) => tests.iter().any(|test| test.watches(column)),
            test => *test == Self::Changed(column),
        }
    }

    /// A bit for each chunk that the versions do not rule out. Bits past the last chunk mean nothing.
    pub(super) fn chunks(&self, table: &Table, changes: &impl Changes) -> u64 {
        match self {
            Self::Never => 0,
            Self::Always | Self::Enabled(_) | Self::Disabled(_) | Self::Special(_) => u64::MAX,
            Self::Changed(_) | Self::OrderChanged => self.part(table, changes),
            Self::All(tests) => tests.iter().fold(
                u64::MAX,
                #[inline(always)]
                |mask, test| mask & test.part(table, changes),
            ),
            Self::Any(tests) => tests.iter().fold(
                0,
                #[inline(always)]
                |mask, test| mask | test.part(table, changes),
            ),
        }
    }

    /// As `chunks`, with no call for a test on versions. The benchmark's `wide_still` shows what that saves.
    #[inline(always)]
    fn part(&self, table: &Table, changes: &impl Changes) -> u64 {
        match self {
            Self::Changed(column) => changes.column(&table.columns[*column]),
            Self::OrderChanged => changes.order(),
            nested => nested.chunks(table, changes),
        }
    }
}
