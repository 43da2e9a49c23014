//! Moves rows between tables, as components are inserted and removed.
//!
//! Each change leaves an entity as it is when applied twice. A table that receives rows therefore
//! never loses any to the same change, and a list of rows stays true while it is worked through.

use std::any::TypeId;
use std::ops::Range;
use std::slice;

use super::archetype::Change;
use super::shared::{SharedValue, SharedValues};
use super::unpack::Unpacked;
use super::{Rows, Storage, check_runs};
use crate::component::{Bundle, Place};
use crate::entity::Location;
use crate::error::Error;

/// From this many rows on, a whole table hands over its columns instead of copying them.
const HAND_OVER_ROWS: usize = 64;

pub(super) fn one_row(location: Location) -> Range<usize> {
    location.row as usize..location.row as usize + 1
}

impl Storage {
    #[inline(always)]
    fn bundle_edge<B: Bundle>(
        &mut self,
        table: u32,
        change: fn(TypeId) -> Change,
    ) -> Result<u32, Error> {
        self.archetypes.follow(self.table(table).archetype, change(TypeId::of::<B>()), B::PARTS)
    }

    /// Refuses a bundle that holds a type twice.
    pub(crate) fn check_bundle<B: Bundle>(&mut self) -> Result<(), Error> {
        let change = Change::Remove(TypeId::of::<B>());
        self.archetypes.follow(super::archetype::EMPTY, change, B::PARTS).map(drop)
    }

    /// The table that `edge` leads to from `from`, ready for the rows of `runs`.
    #[inline(always)]
    pub(super) fn destination(
        &mut self,
        from: u32,
        runs: &[Range<usize>],
        edge: u32,
        shared: &[SharedValue],
    ) -> u32 {
        let count = check_runs(self.table(from), runs);
        let to =
            self.tables.find(&self.archetypes, self.archetypes.edge(edge).to, shared, Some(from));
        if self.hands_over(from, to, count) {
            self.tables.epoch += 1;
            self.tables.collect_idle(to);
            self.tables.list[to as usize].open_chunks(count, &mut self.tables.spare);
        } else if to != from {
            self.tables.make_room(to, count);
        }
        to
    }

    #[inline(always)]
    fn hands_over(&self, from: u32, to: u32, count: usize) -> bool {
        count >= HAND_OVER_ROWS && count == self.table(from).len() && self.table(to).len() == 0
    }

    /// Moves `runs` to the end of another table, and returns the first row there.
    ///
    /// # Safety
    ///
    /// - `to` is what `destination` just returned for the same arguments, and is not `from`.
    /// - The caller writes every added column that has a size or a destructor, and runs no user
    ///   code first.
    #[inline(always)]
    pub(super) unsafe fn move_rows(
        &mut self,
        from: u32,
        runs: &[Range<usize>],
        edge: u32,
        to: u32,
        version: u64,
    ) -> usize {
        let count = super::total(runs);
        let hands_over = self.hands_over(from, to, count);
        let (edge, tables) = (self.archetypes.edge(edge), &mut self.tables);
        let [source, target] =
            tables.list.get_disjoint_mut([from as usize, to as usize]).expect("two tables");
        let first = target.len();
        // SAFETY: `destination` checked the runs and readied the target. Gaps are closed from the
        // last to the first, so the rows after each hold values.
        unsafe {
            if hands_over {
                source.hand_over(edge, target, version, &mut tables.spare, &mut tables.panics);
            } else {
                for run in runs {
                    source.send(run.clone(), edge, target, version, &mut tables.panics);
                }
                for run in runs.iter().rev() {
                    let filled = source.close_gap(run.clone(), version, &mut tables.panics);
                    let first = Location { table: from, row: filled.start as u32 };
                    self.slots.place(&source.entities()[filled], first);
                }
            }
        }
        self.slots
            .place(&target.entities()[first..][..count], Location { table: to, row: first as u32 });
        if edge.to == source.archetype || !edge.parts.is_empty() && target.flags.shared {
            for &(old, new) in &edge.kept {
                let (old, new) = (&source.columns[old], &target.columns[new]);
                if old.shared().map(SharedValue::address) != new.shared().map(SharedValue::address)
                {
                    new.stamp(target.at(first), count, version);
                }
            }
        }
        let emptied = source.len() == 0;
        if first == 0 {
            tables.filled(to);
        }
        if emptied {
            tables.emptied(from, &self.archetypes);
        }
        first
    }

    /// Inserts one of `bundles` into each row of `runs`.
    ///
    /// # Safety
    ///
    /// `edge` inserts `B` into the archetype of `from`, and `bundles` returns without panicking
    /// once per row.
    #[inline(always)]
    unsafe fn insert_runs<B: Bundle>(
        &mut self,
        from: u32,
        runs: &[Range<usize>],
        edge: u32,
        shared: &[SharedValue],
        mut bundles: impl FnMut() -> Unpacked<B>,
        version: u64,
    ) {
        let to = self.destination(from, runs, edge, shared);
        let moved;
        let runs = if to == from {
            runs
        } else {
            // SAFETY: The added columns are parts of the bundle, which are written below.
            let first = unsafe { self.move_rows(from, runs, edge, to, version) };
            moved = first..first + super::total(runs);
            slice::from_ref(&moved)
        };
        let (table, parts) = (&self.tables.list[to as usize], &*self.archetypes.edge(edge).parts);
        for run in runs {
            for row in run.clone() {
                // SAFETY: The rows exist, and hold a value where the source had the type.
                unsafe {
                    bundles().write(
                        &table.columns,
                        parts,
                        row,
                        table.shift,
                        &mut self.tables.panics,
                    )
                };
            }
            for &(column, overwritten) in parts {
                let column = &table.columns[column];
                if overwritten && column.ty.place != Place::Table {
                    column.stamp(table.at(run.start), run.len(), version);
                }
            }
        }
    }

    #[inline]
    pub(crate) fn insert<B: Bundle>(
        &mut self,
        location: Location,
        bundle: B,
        version: u64,
    ) -> Result<(), Error> {
        let edge = self.bundle_edge::<B>(location.table, Change::Insert)?;
        let mut shared = SharedValues::new();
        let mut bundle = Some(Unpacked::split(
            bundle,
            &self.tables.shared,
            &mut shared,
            &mut self.tables.panics,
        ));
        let next = || bundle.take().expect("there is one row");
        // SAFETY: There is one row and one bundle.
        unsafe {
            self.insert_runs(location.table, &[one_row(location)], edge, &shared, next, version)
        };
        self.tables.panics.resume();
        Ok(())
    }

    /// Inserts a clone of `bundle` into each of `rows`. A panic in `Clone` changes nothing.
    pub(crate) fn insert_rows<B: Bundle + Clone>(
        &mut self,
        rows: &Rows,
        bundle: B,
        version: u64,
    ) -> Result<(), Error> {
        self.check_bundle::<B>()?;
        let mut bundles = vec![bundle; rows.len()].into_iter();
        let Some(first) = bundles.next() else { return Ok(()) };
        let mut shared = SharedValues::new();
        let mut first =
            Some(Unpacked::split(first, &self.tables.shared, &mut shared, &mut self.tables.panics));
        for (table, runs) in rows.iter() {
            let edge = self.bundle_edge::<B>(table, Change::Insert)?;
            let next = || {
                first
                    .take()
                    .unwrap_or_else(|| Unpacked::whole(bundles.next().expect("one per row")))
            };
            // SAFETY: There are as many bundles as rows.
            unsafe { self.insert_runs(table, runs, edge, &shared, next, version) };
        }
        self.tables.panics.resume();
        Ok(())
    }

    /// Follows an edge that adds no column but tags.
    #[inline(always)]
    pub(super) fn strip(
        &mut self,
        from: u32,
        runs: &[Range<usize>],
        edge: u32,
        shared: &[SharedValue],
        version: u64,
    ) {
        if self.archetypes.edge(edge).ends_residue {
            return self.free_rows(from, runs, version);
        }
        let to = self.destination(from, runs, edge, shared);
        if to != from {
            // SAFETY: The only column that such an edge adds is the tag `Residue`.
            unsafe { self.move_rows(from, runs, edge, to, version) };
        }
    }

    fn strip_one(&mut self, location: Location, edge: u32, version: u64) {
        self.strip(location.table, &[one_row(location)], edge, &[], version);
        self.tables.panics.resume();
    }

    pub(super) fn strip_runs(
        &mut self,
        from: u32,
        runs: &[Range<usize>],
        edge: u32,
        shared: &[SharedValue],
        version: u64,
    ) {
        self.strip(from, runs, edge, shared, version);
    }

    #[inline]
    pub(crate) fn remove<B: Bundle>(
        &mut self,
        location: Location,
        version: u64,
    ) -> Result<(), Error> {
        let edge = self.bundle_edge::<B>(location.table, Change::Remove)?;
        self.strip_one(location, edge, version);
        Ok(())
    }

    pub(crate) fn remove_rows<B: Bundle>(
        &mut self,
        rows: &Rows,
        version: u64,
    ) -> Result<(), Error> {
        self.check_bundle::<B>()?;
        for (table, runs) in rows.iter() {
            let edge = self.bundle_edge::<B>(table, Change::Remove)?;
            self.strip_runs(table, runs, edge, &[], version);
        }
        self.tables.panics.resume();
        Ok(())
    }
}
