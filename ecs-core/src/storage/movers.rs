//! Moves rows between tables and frees them: one row, runs of rows, or a whole table.
//!
//! These are different algorithms, and each wins a row of the benchmark: `add_remove_one`,
//! `despawn_query` and `add_remove_query`. Only `Operation`s call them. The commands for single
//! entities go through `plan` instead.
//!
//! Each change leaves an entity as it is when applied twice. A table that receives rows therefore
//! never loses any to the same change, and a list of rows stays true while it is worked through.
//!
//! Destructors may run while a row is half written. They cannot tell: they have no way to the storage,
//! and their panics are held back.

use std::any::TypeId;
use std::ops::Range;
use std::slice;

use super::archetype::Change;
use super::rows::{Placed, Rows, total};
use super::shared::SharedValue;
use super::unpack::Unpacked;
use super::{Storage, Table};
use crate::component::{Bundle, Place};
use crate::entity::Location;
use crate::error::Error;
use crate::util::block::prefetch;

/// From this many rows on, a whole table hands over its columns instead of copying them.
const HAND_OVER_ROWS: usize = 64;

impl Storage {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn bundle_edge<B: Bundle>(
        &mut self,
        table: u32,
        change: fn(TypeId) -> Change,
    ) -> Result<u32, Error> {
        self.archetypes.follow(self.table(table).archetype, change(TypeId::of::<B>()), &B::TYPES)
    }

    /// Refuses a bundle that holds a type twice.
    pub(super) fn check_bundle<B: Bundle>(&mut self) -> Result<(), Error> {
        let change = Change::Remove(TypeId::of::<B>());
        self.archetypes.follow(super::archetype::EMPTY, change, &B::TYPES).map(drop)
    }

    /// The table that `edge` leads to from `from`, ready for the rows of `runs`.
    fn destination(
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
            self.tables.note_change(from);
            self.tables.collect_idle(to);
            if self.table(to).flags.chunk_values {
                self.tables.open_chunks(to, count, &self.archetypes);
            }
        } else if to != from {
            self.tables.make_room(to, count, &self.archetypes);
        }
        to
    }

    #[inline(always)]
    fn hands_over(&self, from: u32, to: u32, count: usize) -> bool {
        count >= HAND_OVER_ROWS && count == self.table(from).len() && self.table(to).len() == 0
    }

    /// Moves `runs` to the end of another table, and returns where the first of them is now.
    ///
    /// # Safety
    ///
    /// - `to` is what `destination` just returned for the same arguments, and is not `from`.
    /// - The caller writes every added column that has a size or a destructor, before anything
    ///   can unwind.
    unsafe fn move_rows(
        &mut self,
        from: u32,
        runs: &[Range<usize>],
        edge: u32,
        to: u32,
        version: u64,
    ) -> Location {
        self.plan.assert_empty();
        let count = total(runs);
        let hands_over = self.hands_over(from, to, count);
        self.archetypes.note_move(edge, version);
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
                    source.send(run.start, run.len(), edge, target, version, &mut tables.panics);
                }
                for run in runs.iter().rev() {
                    let filled = source.close_gap(run.clone(), version, &mut tables.panics);
                    let first = Location { table: from, row: filled.start as u32 };
                    self.slots.place(&source.entities()[filled], first);
                }
            }
        }
        if hands_over && !source.flags.shared && !target.flags.shared {
            tables.trade_ids(from, to, &self.archetypes);
            return Location { table: from, row: 0 };
        }
        let arrived = Location { table: to, row: first as u32 };
        self.slots.place(&target.entities()[first..][..count], arrived);
        if target.flags.shared {
            target.stamp_new_shared(source, edge, count, version);
        }
        let emptied = source.len() == 0;
        if first == 0 {
            tables.filled(to);
        }
        if emptied {
            tables.emptied(from, &self.archetypes);
        }
        arrived
    }

    /// Stamps the values that an insertion overwrote in `rows` of a table.
    #[inline(always)]
    fn stamp_overwritten(&self, table: u32, rows: Range<usize>, edge: u32, version: u64) {
        let table = self.table(table);
        for &(column, overwritten) in &self.archetypes.edge(edge).parts {
            if overwritten && table.columns[column].ty.place != Place::Table {
                table.columns[column].stamp(table.at(rows.start), rows.len(), version);
            }
        }
    }

    #[inline]
    pub(super) fn insert<B: Bundle>(
        &mut self,
        placed: Placed,
        bundle: B,
        version: u64,
    ) -> Result<(), Error> {
        let edge = match self.bundle_edge::<B>(placed.1.table, Change::Insert) {
            Ok(edge) => edge,
            Err(error) => return error.refusing(bundle),
        };
        let (bundle, shared) =
            Unpacked::split(bundle, &self.tables.shared, &mut self.tables.panics);
        let shared = shared.as_deref().unwrap_or_default();
        // SAFETY: The added columns are parts of the bundle, which is written at once. The row holds
        // a value where the source had the type.
        unsafe {
            let Location { table: to, row } = self.move_row(placed, edge, shared, version);
            let (table, parts, row) =
                (&self.tables.list[to as usize], &self.archetypes.edge(edge).parts, row as usize);
            bundle.write(&table.columns, parts, row, table.shift, &mut self.tables.panics);
            self.stamp_overwritten(to, row..row + 1, edge, version);
        }
        Ok(())
    }

    /// Inserts a clone of `bundle` into each of `rows`. A panic in `Clone` changes nothing.
    pub(super) fn insert_rows<B: Bundle + Clone>(
        &mut self,
        rows: &Rows,
        bundle: B,
        version: u64,
    ) -> Result<(), Error> {
        if let Err(error) = self.check_bundle::<B>() {
            return error.refusing(bundle);
        }
        let mut bundles = vec![bundle; rows.len()].into_iter();
        let Some(first) = bundles.next() else { return Ok(()) };
        let (first, shared) = Unpacked::split(first, &self.tables.shared, &mut self.tables.panics);
        let (mut first, shared) = (Some(first), shared.unwrap_or_default());
        for (from, runs) in rows.iter() {
            let edge = self.bundle_edge::<B>(from, Change::Insert)?;
            let to = self.destination(from, runs, edge, &shared);
            // SAFETY: The added columns are parts of the bundle, of which there is one for each row.
            let moved =
                (to != from).then(|| unsafe { self.move_rows(from, runs, edge, to, version) });
            let to = moved.map_or(to, |first| first.table);
            let moved = moved.map(|first| first.row as usize..first.row as usize + total(runs));
            for run in moved.as_ref().map_or(runs, slice::from_ref) {
                let (table, parts) =
                    (&self.tables.list[to as usize], &*self.archetypes.edge(edge).parts);
                let (columns, shift, panics) =
                    (&*table.columns, table.shift, &mut self.tables.panics);
                let mut rows = run.clone();
                // SAFETY: The rows exist, and hold a value where the source had the type.
                unsafe {
                    if let Some((bundle, row)) =
                        first.take().and_then(|bundle| Some((bundle, rows.next()?)))
                    {
                        bundle.write(columns, parts, row, shift, panics);
                    }
                    Unpacked::write_many(&mut bundles, table, parts, rows, &mut 0, panics);
                }
                self.stamp_overwritten(to, run.clone(), edge, version);
            }
        }
        Ok(())
    }

    /// Follows an edge that adds no column but the tag `AwaitsCleanup`, from the archetype of `from`.
    pub(super) fn strip_runs(&mut self, from: u32, runs: &[Range<usize>], edge: u32, version: u64) {
        if self.archetypes.edge(edge).ends_cleanup {
            return self.free_rows(from, runs, version);
        }
        let to = self.destination(from, runs, edge, &[]);
        if to != from {
            // SAFETY: No added column has a size or a destructor.
            unsafe { self.move_rows(from, runs, edge, to, version) };
        }
    }
}

/// The changes to a single row, which most programs make most of.
impl Storage {
    /// Moves a row along an edge, and returns where it is now.
    ///
    /// # Safety
    ///
    /// - `edge` starts at the archetype of the row.
    /// - The caller writes every added column that has a size or a destructor, before anything
    ///   can unwind.
    unsafe fn move_row(
        &mut self,
        (entity, from): Placed,
        edge: u32,
        shared: &[SharedValue],
        version: u64,
    ) -> Location {
        self.archetypes.note_move(edge, version);
        let (edge, tables) = (self.archetypes.edge(edge), &mut self.tables);
        let to = tables.find(&self.archetypes, edge.to, shared, Some(from.table));
        if to == from.table {
            return from;
        }
        self.plan.assert_empty();
        tables.make_room(to, 1, &self.archetypes);
        let [source, target] =
            tables.list.get_disjoint_mut([from.table as usize, to as usize]).expect("two tables");
        let (row, arrived) = (from.row as usize, Location { table: to, row: target.len() as u32 });
        assert!(row < source.len());
        self.slots.place_one(entity, arrived);
        // SAFETY: The row exists, the target has room, and the edge leads from the one to the other.
        let filler =
            unsafe { source.send_row((entity, row), edge, target, version, &mut tables.panics) };
        if let Some(filler) = filler {
            self.slots.place_one(filler, from);
        }
        if !shared.is_empty() {
            target.stamp_new_shared(source, edge, 1, version);
        }
        if arrived.row == 0 {
            tables.filled(to);
        }
        if from.row == 0 && tables.list[from.table as usize].len() == 0 {
            tables.emptied(from.table, &self.archetypes);
        }
        arrived
    }

    /// Follows an edge that adds no column but the tag `AwaitsCleanup`, from the archetype of the row.
    #[inline]
    pub(super) fn strip_row(
        &mut self,
        (entity, from): Placed,
        edge: u32,
        shared: &[SharedValue],
        version: u64,
    ) {
        if self.archetypes.edge(edge).ends_cleanup {
            self.free_cleaned_up((entity, from), version);
        } else {
            // SAFETY: No added column has a size or a destructor.
            unsafe { self.move_row((entity, from), edge, shared, version) };
        }
    }

    #[inline(never)]
    fn free_cleaned_up(&mut self, placed: Placed, version: u64) {
        self.free_row(placed, version);
    }

    /// Drops a row and frees its id, cleanup components or not.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn free_row(&mut self, (entity, at): Placed, version: u64) {
        self.plan.assert_empty();
        let (tables, row) = (&mut self.tables, at.row as usize);
        let table = &mut tables.list[at.table as usize];
        assert!(row < table.len());
        prefetch(self.slots.address(table.entities()[table.len() - 1]));
        self.slots.free_one(entity);
        // SAFETY: The row exists.
        let filler = unsafe { table.drop_row(row, version, &mut tables.panics) };
        match filler {
            Some(filler) => self.slots.place_one(filler, at),
            None if table.len() == 0 => tables.emptied(at.table, &self.archetypes),
            None => {}
        }
    }

    /// Drops the rows of `runs` and frees their ids, cleanup components or not.
    pub(super) fn free_rows(&mut self, id: u32, runs: &[Range<usize>], version: u64) {
        self.plan.assert_empty();
        let tables = &mut self.tables;
        let table = &mut tables.list[id as usize];
        check_runs(table, runs);
        for run in runs.iter().rev() {
            if run.len() == 1 {
                self.slots.free_one(table.entities()[run.start]);
                // SAFETY: The row exists, since later gaps do not reach it.
                let filler = unsafe { table.drop_row(run.start, version, &mut tables.panics) };
                if let Some(filler) = filler {
                    self.slots.place_one(filler, Location { table: id, row: run.start as u32 });
                }
                continue;
            }
            self.slots.free(&table.entities()[run.clone()]);
            // SAFETY: The rows hold values, as do all after them, since later gaps are closed.
            let filled = unsafe {
                table
                    .columns
                    .iter()
                    .for_each(|column| column.drop_rows(run.clone(), &mut tables.panics));
                table.close_gap(run.clone(), version, &mut tables.panics)
            };
            let first = Location { table: id, row: filled.start as u32 };
            self.slots.place(&table.entities()[filled], first);
        }
        if table.len() == 0 {
            tables.emptied(id, &self.archetypes);
        }
    }
}

/// Panics unless `runs` are distinct rows of `table`, in ascending order. Returns their number.
#[inline(always)]
fn check_runs(table: &Table, runs: &[Range<usize>]) -> usize {
    let end = runs
        .iter()
        .try_fold(0, |end, run| (end <= run.start && run.start < run.end).then_some(run.end));
    assert!(
        end.is_some_and(|end| 0 < end && end <= table.len()),
        "these are not rows of the table"
    );
    total(runs)
}
