//! Finds the rows in which two tables may differ.

use std::ops::Range;

use ecs_macros::Component;

use super::super::column::Column;
use super::super::shared::SharedValue;
use super::super::table::Table;
use super::super::versions::ChunkVersions;
use crate::component::{ComponentType, Copying};

/// Stands in an image for a `no_snapshot` component, whose bits and versions it keeps.
#[derive(Component, Clone, Copy)]
#[component(enableable, track_rows)]
pub(super) struct OmittedColumn;

/// Which side a copy is made on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Image,
    World,
}

/// A table and the one that it is to equal.
pub(super) struct Pair<'a> {
    /// `None` if there is no such table yet.
    pub(super) to: Option<&'a Table>,
    pub(super) from: &'a Table,
    pub(super) common: u64,
}

impl<'a> Pair<'a> {
    pub(super) fn new(to: Option<&'a Table>, from: &'a Table, common: u64) -> Self {
        Self { to: to.filter(|to| to.is_like(from)), from, common }
    }

    /// Visits the runs of the source's rows whose entities may differ, or with a `column`, whose
    /// entities or values may.
    pub(super) fn each_stale(&self, column: Option<usize>, mut visit: impl FnMut(Range<usize>)) {
        let Self { to, from, common } = *self;
        let mut first_unseen = 0;
        if let Some(to) = to {
            // A last chunk that is fuller on one side is stale whatever its stamps say.
            let chunks = match to.len == from.len {
                true => from.chunk_count(),
                false => to.len.min(from.len) >> from.shift,
            };
            let versions = |table: &'a Table| -> [&'a ChunkVersions; 2] {
                [
                    &table.order,
                    column.map_or(&table.order, |column| &table.columns[column].versions),
                ]
            };
            let ([a, b], [c, d]) = (versions(to), versions(from));
            if ![a, b, c, d].iter().any(|versions| versions.any_changed(common)) {
                first_unseen = chunks;
            }
            let [a, b, c, d] =
                [a, b, c, d].map(|versions| versions.versions(chunks - first_unseen));
            let newest = a.zip(b).zip(c.zip(d)).map(|((a, b), (c, d))| a.max(b).max(c.max(d)));
            for (chunk, _) in newest.enumerate().filter(|&(_, version)| version <= common) {
                if first_unseen < chunk {
                    visit(first_unseen << from.shift..chunk << from.shift);
                }
                first_unseen = chunk + 1;
            }
        }
        if first_unseen << from.shift < from.len {
            visit(first_unseen << from.shift..from.len);
        }
    }

    /// Whether the chunks that `each_stale` skips have the same entities on both sides, as they must.
    pub(super) fn skips_only_equal_ids(&self) -> bool {
        let ours = self.to.map_or(&[][..], Table::entities);
        let (mut next, mut are_equal) = (0, true);
        let mut skip = |stale: Range<usize>| {
            let skipped = next..stale.start;
            are_equal &= skipped.is_empty()
                || ours.get(skipped.clone()) == Some(&self.from.entities()[skipped]);
            next = stale.end;
        };
        self.each_stale(None, &mut skip);
        skip(self.from.len..self.from.len);
        are_equal
    }

    /// Visits the runs of rows that have to be copied in a column of per-entity values.
    pub(super) fn each_to_copy(&self, column: usize, mut visit: impl FnMut(Range<usize>)) {
        let ty = self.from.columns[column].ty;
        match ty.copying {
            _ if ty == ComponentType::of::<OmittedColumn>() => self.each_stale(None, visit),
            Copying::Always if self.from.len > 0 => visit(0..self.from.len),
            _ => self.each_stale(Some(column), visit),
        }
    }
}

impl Table {
    /// Whether the tables have the same types and the same shared values.
    pub(in super::super) fn is_like(&self, other: &Self) -> bool {
        let value = |column: &Column| column.shared().map(SharedValue::address);
        self.types == other.types
            && (!self.flags.shared
                || self.columns.iter().map(value).eq(other.columns.iter().map(value)))
    }
}
