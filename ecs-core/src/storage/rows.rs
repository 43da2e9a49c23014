//! The ways to name the rows that a change is for.

use std::ops::Range;

use crate::entity::{Entity, Location};

/// An entity and where its slot says that it is.
pub(crate) type Placed = (Entity, Location);

#[derive(Clone, Copy)]
pub(crate) enum RowTarget<'a> {
    One(Placed),
    /// Those of them that exist, in this order.
    Each(&'a [Entity]),
    Tables(&'a Rows),
}

/// Rows to change at once: runs within tables.
#[derive(Default)]
pub(crate) struct Rows {
    /// Each table, with the end of its part of `runs`.
    tables: Vec<(u32, usize)>,
    runs: Vec<Range<usize>>,
}

impl Rows {
    pub(crate) fn clear(&mut self) {
        self.tables.clear();
        self.runs.clear();
    }

    /// The runs of one table must come together, in ascending order.
    pub(crate) fn push(&mut self, table: u32, run: Range<usize>) {
        match (self.tables.last_mut(), self.runs.last_mut()) {
            (Some((last, _)), Some(open)) if *last == table && open.end == run.start => {
                open.end = run.end
            }
            (Some((last, end)), _) if *last == table => {
                self.runs.push(run);
                *end += 1;
            }
            _ => {
                self.runs.push(run);
                self.tables.push((table, self.runs.len()));
            }
        }
    }

    /// Keeps the rows of the tables that `keep` accepts.
    pub(crate) fn retain(&mut self, keep: impl Fn(u32) -> bool) {
        if !self.tables.iter().all(|&(table, _)| keep(table)) {
            for (table, runs) in std::mem::take(self).iter().filter(|&(table, _)| keep(table)) {
                runs.iter().for_each(|run| self.push(table, run.clone()));
            }
        }
    }

    pub(crate) fn len(&self) -> usize {
        total(&self.runs)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u32, &[Range<usize>])> {
        let starts = std::iter::once(0).chain(self.tables.iter().map(|(_, end)| *end));
        self.tables.iter().zip(starts).map(|(&(table, end), start)| (table, &self.runs[start..end]))
    }
}

#[inline(always)]
pub(super) fn total(runs: &[Range<usize>]) -> usize {
    runs.iter().map(|run| run.len()).sum()
}
