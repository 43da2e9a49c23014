//! Makes the moves of a plan.
//!
//! The columns of one type have nothing to do with those of another. So the types are shared out over the
//! threads, and each thread makes all copies of its types in the order of the itinerary. Destructors run before
//! that, on the calling thread.

use std::mem::MaybeUninit;

use parking_lot::Mutex;

use super::super::archetype::{Archetype, Archetypes};
use super::super::at::At;
use super::super::column::Column;
use super::super::tables::Tables;
use super::super::typed::Passage;
use super::super::{Spread, Storage, Table};
use super::itinerary::{Fill, Itinerary, Stop, Traveller};
use super::routes::{Origin, Route, Routes};
use super::{NOWHERE, Plan};
use crate::entity::{Entities, Entity, Location};
use crate::util::block::{copy_value, with_fixed_size};

/// The types are dealt into this many shares.
const SHARES: usize = 8;

/// From this many values on, the copies take longer than it does to wake a thread.
const SPREAD_FROM: usize = 8192;

/// Up to this many rows of one table go row by row, since a loop for each column would not pay.
const FEW_ROWS: usize = 4;

impl Storage {
    /// Without `spread`, or if there is little to do, it stays on this thread.
    pub(in super::super) fn carry_out(&mut self, spread: Option<Spread<'_>>, version: u64) {
        let Plan { moves, frees, routes, itinerary, .. } = &mut self.plan;
        itinerary.work_out((moves, frees), &mut routes.list, &mut self.tables, &self.archetypes);
        self.end_values_and_ids(version);

        let Self { slots, tables, archetypes, plan, .. } = self;
        let Plan { itinerary, routes: Routes { list: routes, .. }, values, .. } = &*plan;
        let copier = Copier {
            itinerary,
            routes,
            values,
            tables: tables.all(),
            archetypes: archetypes.all(),
            version,
        };
        // SAFETY: The itinerary was worked out for these tables, which `&mut self` keeps from all others. Each
        // type is in one share, and each share is copied once.
        unsafe {
            match spread.filter(|_| copier.count_values() >= SPREAD_FROM) {
                None => {
                    copier.copy_ids(slots);
                    copier.copy_columns(|_, _| true);
                }
                Some(spread) => {
                    let slots = Mutex::new(slots);
                    spread(SHARES + 1, &|share| match share {
                        SHARES => copier.copy_ids(&mut slots.lock()),
                        _ => copier.copy_columns(|of, column| {
                            of.components[column].index() % SHARES == share
                        }),
                    });
                }
            }
        }
        itinerary.stops.iter().for_each(|stop| finish(stop, tables, archetypes, version));
        plan.clear();
    }

    /// Tells the watches of a change that is being added to the plan, before it is.
    #[inline(always)]
    pub(super) fn note_planned(&mut self, passage: impl FnOnce(&Self) -> Passage) {
        // SAFETY: Nothing reads a planned row's lost values or takes a move back, and `end_values_and_ids` calls
        // `lose_rows` for them. A route that would lose a value which it has brought is refused.
        unsafe { self.note_passage(passage) }
    }

    /// Drops the values that go no further, frees the ids that go, and notes the transitions.
    fn end_values_and_ids(&mut self, version: u64) {
        let Self { slots, tables, archetypes, plan, .. } = self;
        let Plan { itinerary, routes, frees, planned, .. } = plan;
        let mut unmark = |entity: Entity| planned[entity.index() as usize / 64] = 0;
        for group in &itinerary.groups {
            let (route, travellers) = (
                &routes.list[group.route as usize],
                &itinerary.travellers[group.travellers.clone()],
            );
            travellers.iter().for_each(|traveller| unmark(traveller.entity));
            // Spawning is no transition.
            let skipped = usize::from(group.from == NOWHERE);
            route.edges[skipped..].iter().for_each(|&edge| archetypes.note_move(edge, version));
            if group.from == NOWHERE {
                slots.end_reservations(travellers.len());
                continue;
            }
            let table = &tables.list[group.from as usize];
            debug_assert!(
                travellers.iter().all(|it| table.entities()[it.from as usize] == it.entity)
            );
            for &(column, is_lost) in &route.dropped {
                for row in travellers.iter().map(|traveller| traveller.from as usize) {
                    // SAFETY: The row exists and is planned once, and its route does not copy this value.
                    unsafe {
                        match is_lost {
                            true => {
                                table.columns[column].lose_rows(row..row + 1, &mut tables.panics)
                            }
                            false => {
                                table.columns[column].drop_rows(row..row + 1, &mut tables.panics)
                            }
                        }
                    }
                }
            }
        }
        // From the last, so that the first entity's id is the first to be reused.
        for (table, rows) in frees.iter().rev() {
            let (table, rows) =
                (&tables.list[*table as usize], rows.start as usize..rows.end as usize);
            let entities = &table.entities()[rows.clone()];
            entities.iter().copied().for_each(&mut unmark);
            slots.free(entities);
            for column in table.columns.iter().filter(|_| table.flags.drops) {
                // SAFETY: The rows exist and are planned once, and the itinerary counts them as gaps.
                unsafe { column.lose_rows(rows.clone(), &mut tables.panics) };
            }
        }
    }
}

/// Gives a table its new length, once all its copies have been made.
fn finish(stop: &Stop, tables: &mut Tables, archetypes: &Archetypes, version: u64) {
    let len = stop.final_len();
    let table = &mut tables.list[stop.table as usize];
    // Gaps were stamped as they were filled.
    let tail = len.min(stop.len)..stop.peak;
    if !tail.is_empty() {
        table.order.set_all(table.chunks_of(tail), version);
    }
    table.changes += (stop.arrivals + stop.departures) as u64;
    table.len = stop.peak;
    table.truncate(len, &mut tables.panics);
    if stop.len == 0 {
        tables.filled(stop.table);
    } else if len == 0 {
        tables.emptied(stop.table, archetypes);
    }
}

/// What the threads share. Its methods need that the itinerary is for these tables, and that nothing else uses
/// what they write.
struct Copier<'a> {
    itinerary: &'a Itinerary,
    routes: &'a [Route],
    values: &'a [MaybeUninit<u8>],
    tables: &'a [Table],
    archetypes: &'a [Archetype],
    version: u64,
}

impl Copier<'_> {
    fn count_values(&self) -> usize {
        let copies = |stop: &Stop| stop.arrivals + stop.fills.len();
        let stops = self.itinerary.stops.iter();
        stops.map(|stop| copies(stop) * self.tables[stop.table as usize].columns.len()).sum()
    }

    /// # Safety
    /// As the type says, for the ids.
    unsafe fn copy_ids(&self, slots: &mut Entities) {
        let Itinerary { groups, travellers, stops, fills, .. } = self.itinerary;
        for group in groups {
            let table = &self.tables[group.to as usize];
            for &Traveller { entity, to, .. } in &travellers[group.travellers.clone()] {
                // SAFETY: The itinerary has made room up to the table's peak.
                unsafe { table.entities.data().cast::<Entity>().add(to as usize).write(entity) };
                slots.place_one(entity, Location { table: group.to, row: to });
                table.order.set(to as usize >> table.shift, self.version);
            }
        }
        for stop in stops {
            let table = &self.tables[stop.table as usize];
            let ids = table.entities.data().cast::<Entity>();
            for &Fill { from, to } in &fills[stop.fills.clone()] {
                // SAFETY: Both rows lie below the peak, up to which there are ids by now.
                let entity = unsafe {
                    ids.add(to as usize).write(*ids.add(from as usize));
                    *ids.add(to as usize)
                };
                slots.place_one(entity, Location { table: stop.table, row: to });
                table.order.set(to as usize >> table.shift, self.version);
            }
        }
    }

    /// # Safety
    /// As the type says, for the columns that are `wanted`. Those are all of some types.
    #[inline(always)]
    unsafe fn copy_columns(&self, wanted: impl Fn(&Archetype, usize) -> bool) {
        let Itinerary { groups, travellers, stops, fills, .. } = self.itinerary;
        for (place, group) in groups.iter().enumerate() {
            if let Some(next) = groups.get(place + 1).filter(|it| it.travellers.len() > FEW_ROWS) {
                let rows =
                    travellers[next.travellers.clone()].iter().map(|traveller| traveller.from);
                self.prefetch(next.from, rows, &wanted);
                self.prefetch(
                    next.to,
                    travellers[next.travellers.clone()].iter().map(|traveller| traveller.to),
                    &wanted,
                );
            }
            let (route, travellers) =
                (&self.routes[group.route as usize], &travellers[group.travellers.clone()]);
            let (source, target) =
                (self.tables.get(group.from as usize), &self.tables[group.to as usize]);
            let archetype = &self.archetypes[route.to as usize];
            let columns = || {
                let columns = target.columns.iter().zip(&route.origins).enumerate();
                columns
                    .filter(|(index, _)| wanted(archetype, *index))
                    .map(|(_, (column, origin))| (column, *origin))
            };
            // SAFETY: The route leads from the source's archetype to the target's.
            unsafe {
                if travellers.len() > FEW_ROWS || target.flags.row_records {
                    columns().for_each(|(column, origin)| {
                        self.arrive(travellers, (source, origin), (target, column))
                    });
                } else {
                    travellers.iter().for_each(|it| {
                        self.arrive_alone(it, source, columns(), target.at(it.to as usize))
                    });
                }
            }
        }
        for (place, stop) in stops.iter().enumerate() {
            if let Some(next) = stops.get(place + 1).filter(|it| it.fills.len() > FEW_ROWS) {
                self.prefetch(
                    next.table,
                    fills[next.fills.clone()].iter().map(|fill| fill.to),
                    &wanted,
                );
            }
            let (table, fills) = (&self.tables[stop.table as usize], &fills[stop.fills.clone()]);
            let archetype = &self.archetypes[table.archetype as usize];
            let columns = || {
                table
                    .columns
                    .iter()
                    .enumerate()
                    .filter(|(index, _)| wanted(archetype, *index))
                    .map(|it| it.1)
            };
            // SAFETY: Every value of these types that leaves has been copied above, or dropped.
            unsafe {
                if fills.len() > FEW_ROWS || table.flags.row_records {
                    columns().for_each(|column| self.fill(table, column, fills));
                    continue;
                }
                for (from, to) in fills
                    .iter()
                    .map(|fill| (table.at(fill.from as usize), table.at(fill.to as usize)))
                {
                    columns().for_each(|column| column.copy_row(to, column, from));
                }
            }
        }
    }

    /// As `arrive` for each of `columns`, for one row of a table without records.
    ///
    /// # Safety
    /// As for `arrive`.
    #[inline(always)]
    unsafe fn arrive_alone<'c>(
        &self,
        traveller: &Traveller,
        source: Option<&Table>,
        columns: impl Iterator<Item = (&'c Column, Origin)>,
        to: At,
    ) {
        let (sources, from) = source
            .map_or((&[][..], to), |table| (&table.columns, table.at(traveller.from as usize)));
        let values = self.values.as_ptr().wrapping_add(traveller.values as usize).cast::<u8>();
        for (column, origin) in columns {
            // SAFETY: The origin names a column of the source or a value of the move, of this column's type. The
            // target has room for the row.
            unsafe {
                match (origin.value, origin.column) {
                    (None, Some(old)) => {
                        column.copy_row(to, sources.get_unchecked(old as usize), from)
                    }
                    (value, _) => {
                        if let Some(offset) = value {
                            copy_value(
                                values.add(offset as usize),
                                column.row(to.row),
                                column.stride,
                            );
                        }
                        column.versions.set_unchecked(to.chunk(), self.version);
                    }
                }
            }
        }
    }

    /// Asks for the first rows of the next piece of work, so that they arrive during this one.
    #[inline(always)]
    fn prefetch(
        &self,
        table: u32,
        rows: impl Iterator<Item = u32> + Clone,
        wanted: &impl Fn(&Archetype, usize) -> bool,
    ) {
        let Some(table) = self.tables.get(table as usize) else { return };
        let archetype = &self.archetypes[table.archetype as usize];
        for (index, column) in table.columns.iter().enumerate() {
            if wanted(archetype, index) && column.stride > 0 {
                rows.clone().take(64).for_each(|row| column.prefetch(row as usize));
            }
        }
    }

    /// Gives one column of a group's new rows its values and records.
    ///
    /// # Safety
    /// `origin` is that of `column` in the group's route, and the rest is the group's too.
    #[inline(never)]
    unsafe fn arrive(
        &self,
        travellers: &[Traveller],
        (source, origin): (Option<&Table>, Origin),
        (target, column): (&Table, &Column),
    ) {
        let rows = || travellers.iter().map(|traveller| (traveller, traveller.to as usize));
        let old =
            source.zip(origin.column).map(|(table, old)| (table, &table.columns[old as usize]));
        // SAFETY: The travellers' rows exist, and the target has room for as many. A value of the route is of
        // the column's type, and is moved out of the plan only here.
        unsafe {
            if let (Some((source, old)), None) = (old, origin.value) {
                let pairs = rows().map(|(traveller, to)| (traveller.from as usize, to));
                copy_rows(pairs, (old, source.shift), (column, target.shift));
            }
            if target.flags.row_records && column.has_records() {
                for (traveller, to) in rows() {
                    let origin = old.map(|(table, old)| (old, table.at(traveller.from as usize)));
                    column.set_records(target.at(to), origin, self.version);
                }
            }
            if let Some(offset) = origin.value {
                let values = self.values.as_ptr().add(offset as usize).cast::<u8>();
                column.write_each(
                    rows().map(|(traveller, to)| (values.add(traveller.values as usize), to)),
                );
            }
        }
        if old.is_none() || origin.value.is_some() {
            rows().for_each(|(_, to)| column.versions.set(to >> target.shift, self.version));
        }
    }

    /// # Safety
    /// The fills are those of the table, whose gaps hold no value in this column, and whose other rows do.
    #[inline(never)]
    unsafe fn fill(&self, table: &Table, column: &Column, fills: &[Fill]) {
        let rows = || fills.iter().map(|fill| (fill.from as usize, fill.to as usize));
        // SAFETY: All rows lie below the peak, and a gap is below the final end, which a filler is not.
        unsafe {
            copy_rows(rows(), (column, table.shift), (column, table.shift));
            for (from, to) in rows().take_while(|_| table.flags.row_records && column.has_records())
            {
                column.set_records(table.at(to), Some((column, table.at(from))), self.version);
            }
        }
    }
}

/// Copies the value in the first row of each pair to the second, with its chunk's version. Each column comes
/// with the shift of its table.
///
/// # Safety
/// The columns have one type, the rows are within their capacities, and no row is paired with itself.
#[inline(always)]
unsafe fn copy_rows(
    pairs: impl Iterator<Item = (usize, usize)> + Clone,
    (source, source_shift): (&Column, u32),
    (target, target_shift): (&Column, u32),
) {
    let (sources, targets) = (source.block.data(), target.block.data());
    with_fixed_size(
        target.stride,
        #[inline(always)]
        |size| {
            for (from, to) in pairs.clone() {
                // SAFETY: Both rows are within the capacity, for which there are values and versions.
                unsafe {
                    copy_value(sources.add(from * size), targets.add(to * size), size);
                    target.versions.inherit_unchecked(
                        to >> target_shift,
                        &source.versions,
                        from >> source_shift,
                    );
                }
            }
        },
    );
}
