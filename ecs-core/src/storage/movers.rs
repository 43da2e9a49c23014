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
use super::requirements::Made;
use super::rows::{Placed, Rows, total};
use super::shared::{SharedValue, SharedValues};
use super::typed::Passage;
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

    /// Refuses a change that any of the rows would refuse, or any row at all. It makes no archetype.
    pub(crate) fn check_change<B: Bundle>(
        &mut self,
        rows: &Rows,
        change: fn(TypeId) -> Change,
    ) -> Result<(), Error> {
        let change = change(TypeId::of::<B>());
        self.archetypes.check(super::archetype::EMPTY, change, &B::TYPES)?;
        rows.iter().try_for_each(|(table, runs)| {
            let table = self.table(table);
            let checked = self.archetypes.check(table.archetype, change, &B::TYPES);
            checked.map_err(|error| error.within(&table.entities()[runs[0].start]))
        })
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
        // SAFETY: `destination` has done all that can fail, and `send` and `hand_over` call `lose_rows`.
        unsafe { self.note_runs(from, runs, Some(edge)) };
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

    /// Tells the watches of rows that follow an edge, or else are freed.
    ///
    /// # Safety
    ///
    /// As for `note_passage`.
    #[inline(always)]
    pub(super) unsafe fn note_runs(
        &mut self,
        table: u32,
        runs: &[Range<usize>],
        edge: Option<u32>,
    ) {
        if self.is_watched() {
            std::hint::cold_path();
            // SAFETY: The caller's terms are the same.
            unsafe { self.tell_of_runs(table, runs, edge) };
        }
    }

    /// # Safety
    ///
    /// As for `note_passage`.
    #[inline(never)]
    unsafe fn tell_of_runs(&mut self, table: u32, runs: &[Range<usize>], edge: Option<u32>) {
        for run in runs {
            let passage = |it: &Self| Passage {
                from: Some(it.table(table).archetype),
                to: edge.map(|edge| it.archetypes.edge(edge).to),
                who: Ok((table, run.clone())),
            };
            // SAFETY: The caller's terms are the same.
            unsafe { self.note_passage(passage) };
        }
    }

    /// Gives rows that have just followed an edge the next of the required values.
    ///
    /// # Safety
    ///
    /// The edge leads to this table, and the rows are within its capacity and vacant in the required columns.
    pub(super) unsafe fn write_required(
        &self,
        made: &mut Made,
        edge: u32,
        table: u32,
        rows: Range<usize>,
    ) {
        assert!(made.taken + rows.len() <= made.count);
        let first = made.taken;
        made.taken += rows.len();
        for &(column, required) in &self.archetypes.edge(edge).required {
            let column = &self.table(table).columns[column];
            if column.ty.place == Place::Row {
                let list = made.list_of(required);
                assert!(list.ty() == column.ty);
                // SAFETY: The column is of the list's type, and the caller has the places.
                rows.clone().zip(first..).for_each(|(row, index)| unsafe {
                    list.write_many(index..index + 1, column.data(), row)
                });
            }
        }
    }

    /// Makes the required values for `count` entities that follow an edge, and adds the shared ones to `shared`.
    #[inline(never)]
    pub(super) fn make_required(
        &mut self,
        edge: u32,
        count: usize,
        shared: &mut SharedValues,
    ) -> Made {
        let (mut made, edge) = (std::mem::take(&mut self.made), self.archetypes.edge(edge));
        Made::make_shared(edge, &self.tables.shared, shared);
        (0..count).for_each(|_| made.make(edge));
        made
    }

    /// Moves a row along an edge that adds only required components.
    #[inline(never)]
    pub(super) fn complete_row(&mut self, placed: Placed, edge: u32, version: u64) {
        let mut shared = SharedValues::new();
        let mut made = self.make_required(edge, 1, &mut shared);
        assert!(self.archetypes.edge(edge).parts.is_empty());
        // SAFETY: The added columns are the required ones, which are written at once.
        unsafe {
            let Location { table, row } = self.move_row(placed, edge, &shared, version);
            self.write_required(&mut made, edge, table, row as usize..row as usize + 1);
        }
        self.made = made.emptied();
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
        let (bundle, mut shared) =
            Unpacked::split(bundle, &self.tables.shared, &mut self.tables.panics);
        let requires =
            const { B::TYPES.may_be_ruled() } && !self.archetypes.edge(edge).required.is_empty();
        let made = requires.then(|| self.make_required(edge, 1, shared.get_or_insert_default()));
        let shared = shared.as_deref().unwrap_or_default();
        // SAFETY: The added columns are parts of the bundle or required by it, and are written at once. The row
        // holds a value where the source had the type.
        unsafe {
            let Location { table: to, row } = self.move_row(placed, edge, shared, version);
            if let Some(mut made) = made {
                self.write_required(&mut made, edge, to, row as usize..row as usize + 1);
                self.made = made.emptied();
            }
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
        if let Err(error) = self.check_change::<B>(rows, Change::Insert) {
            return error.refusing(bundle);
        }
        let mut bundles = vec![bundle; rows.len()].into_iter();
        let mut required = Vec::new();
        for (from, runs) in rows.iter().filter(|_| const { B::TYPES.may_be_ruled() }) {
            let (edge, mut shared) =
                (self.bundle_edge::<B>(from, Change::Insert)?, SharedValues::new());
            if !self.archetypes.edge(edge).required.is_empty() {
                required.push((from, self.make_required(edge, total(runs), &mut shared), shared));
            }
        }
        let mut required = required.into_iter().peekable();
        let Some(first) = bundles.next() else { return Ok(()) };
        let (first, shared) = Unpacked::split(first, &self.tables.shared, &mut self.tables.panics);
        let (mut first, shared) = (Some(first), shared.unwrap_or_default());
        for (from, runs) in rows.iter() {
            let edge = self.bundle_edge::<B>(from, Change::Insert)?;
            let mut made = required.next_if(|(table, ..)| *table == from);
            assert!(made.is_some() != self.archetypes.edge(edge).required.is_empty());
            made.iter_mut().for_each(|(.., more)| more.extend(shared.iter().cloned()));
            let to = self.destination(from, runs, edge, made.as_ref().map_or(&shared, |it| &it.2));
            // SAFETY: The added columns are parts of the bundle or required, and there are values for each row.
            let moved =
                (to != from).then(|| unsafe { self.move_rows(from, runs, edge, to, version) });
            let to = moved.map_or(to, |first| first.table);
            let moved = moved.map(|first| first.row as usize..first.row as usize + total(runs));
            if let (Some((_, mut made, _)), Some(rows)) = (made, moved.clone()) {
                // SAFETY: The rows have just followed the edge.
                unsafe { self.write_required(&mut made, edge, to, rows) };
                self.made = made.emptied();
            }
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

impl Storage {
    /// Despawns every entity. With `cleanup`, those with cleanup components keep the ones that are not
    /// derived, and stay if there are any.
    pub(super) fn clear(&mut self, cleanup: bool, version: u64) {
        self.plan.assert_empty();
        // From the last, so that the first entity's id is the first to be reused.
        let mut ways = Vec::new();
        for archetype in (0..self.archetypes().len()).rev() {
            if self.tables.occupied(archetype).is_empty() {
                continue;
            }
            let edge = (cleanup && self.archetypes()[archetype].flags.cleanup)
                .then(|| self.archetypes.follow_plain(archetype as u32, Change::Clear));
            match edge.filter(|&edge| !self.archetypes.edge(edge).ends_cleanup) {
                Some(edge) if self.archetypes.edge(edge).to as usize == archetype => {}
                edge => ways.push((archetype, edge)),
            }
        }
        // Only a chunk component's `Default` can cut this short, so those tables go first and one by one.
        let opens_chunks = |it: &Self, edge: u32| {
            it.archetypes()[it.archetypes.edge(edge).to as usize].flags.chunk_values
        };
        for (archetype, edge) in Vec::from_iter(
            ways.extract_if(.., |way| way.1.is_some_and(|it| opens_chunks(self, it))),
        ) {
            self.clear_archetype(archetype, edge, version);
        }
        // In a step no watch goes, so those that have taken values are there until the rows are gone.
        self.begin_step();
        for &(archetype, edge) in ways.iter().rev() {
            for place in 0..self.tables.occupied(archetype).len() {
                let id = self.tables.occupied(archetype)[place];
                // SAFETY: These rows move or are freed below, where nothing can fail.
                unsafe { self.note_runs(id, slice::from_ref(&(0..self.table(id).len())), edge) };
            }
        }
        self.watches.is_muted = true;
        ways.into_iter()
            .for_each(|(archetype, edge)| self.clear_archetype(archetype, edge, version));
        self.watches.is_muted = false;
        self.end_step().into_iter().for_each(|mut panics| panics.resume());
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
    pub(super) unsafe fn move_row(
        &mut self,
        (entity, from): Placed,
        edge: u32,
        shared: &[SharedValue],
        version: u64,
    ) -> Location {
        self.archetypes.note_move(edge, version);
        let to = self.tables.find(
            &self.archetypes,
            self.archetypes.edge(edge).to,
            shared,
            Some(from.table),
        );
        if to == from.table {
            return from;
        }
        self.plan.assert_empty();
        self.tables.make_room(to, 1, &self.archetypes);
        if self.is_watched() {
            let row = from.row as usize..from.row as usize + 1;
            // SAFETY: Nothing can fail from here on, and `send_row` calls `lose_rows`.
            unsafe { self.note_runs(from.table, slice::from_ref(&row), Some(edge)) };
        }
        let (edge, tables) = (self.archetypes.edge(edge), &mut self.tables);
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
        let row = at.row as usize;
        // SAFETY: Nothing can fail from here on, and `drop_row` calls `lose_rows`.
        unsafe { self.note_runs(at.table, slice::from_ref(&(row..row + 1)), None) };
        let tables = &mut self.tables;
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
        check_runs(self.table(id), runs);
        // SAFETY: Nothing can fail from here on, and both ways below call `lose_rows`.
        unsafe { self.note_runs(id, runs, None) };
        let tables = &mut self.tables;
        let table = &mut tables.list[id as usize];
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
                    .for_each(|column| column.lose_rows(run.clone(), &mut tables.panics));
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
