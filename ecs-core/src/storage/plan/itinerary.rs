//! Works out every copy that a plan takes, in row numbers.
//!
//! First each table gets its arrivals, past its last row. Then the gaps of those that left are filled from its end.

use std::ops::Range;

use super::super::archetype::Archetypes;
use super::super::tables::Tables;
use super::routes::Route;
use super::{Move, NOWHERE};
use crate::entity::{Entity, Location};

#[derive(Default)]
pub(super) struct Itinerary {
    pub(super) groups: Vec<Group>,
    /// The moves, group by group.
    pub(super) travellers: Vec<Traveller>,
    /// The tables that gain or lose rows, in the order in which the plan first names them.
    pub(super) stops: Vec<Stop>,
    /// Stop by stop.
    pub(super) fills: Vec<Fill>,
    /// By table: its place in `stops`, if that entry names it.
    stop_of: Vec<u32>,
    /// By move.
    group_of: Vec<u32>,
    /// Stop by stop, for each row past the final end: whether it leaves, and so fills no gap.
    leaves: Vec<bool>,
}

/// The moves that take one route out of one table.
pub(super) struct Group {
    pub(super) route: u32,
    pub(super) from: u32,
    /// The stop of `from`, unless that is `NOWHERE`.
    stop: u32,
    /// The first of the neighbouring rows that they get.
    pub(super) to: Location,
    pub(super) travellers: Range<usize>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Traveller {
    pub(super) entity: Entity,
    pub(super) row: u32,
    pub(super) values: u32,
}

pub(super) struct Stop {
    pub(super) table: u32,
    /// Its length before, and with all arrivals and no departure.
    pub(super) len: usize,
    pub(super) peak: usize,
    pub(super) departures: usize,
    pub(super) fills: Range<usize>,
}

/// A row from the end of a table, and the gap that it goes to.
#[derive(Clone, Copy, Default)]
pub(super) struct Fill {
    pub(super) from: u32,
    pub(super) to: u32,
}

impl Stop {
    #[inline]
    pub(super) fn final_len(&self) -> usize {
        self.peak - self.departures
    }
}

impl Itinerary {
    /// It also makes room for the arrivals.
    ///
    /// # Panics
    /// If a row does not exist.
    pub(super) fn work_out(
        &mut self,
        (moves, frees): (&[Move], &[(u32, Range<u32>)]),
        routes: &mut [Route],
        tables: &mut Tables,
        archetypes: &Archetypes,
    ) {
        self.groups.clear();
        self.stops.clear();
        self.group(moves, routes);
        self.count(frees, routes, tables, archetypes);
        for stop in self.stops.iter().filter(|stop| stop.peak > stop.len) {
            tables.reserve(stop.table, stop.peak - stop.len);
        }

        let mut places = 0;
        for stop in self.stops.iter_mut() {
            stop.fills = places..places;
            places += if stop.final_len() > 0 { stop.departures } else { 0 };
        }
        self.fills.resize(places, Fill::default());
        self.leaves.clear();
        self.leaves.resize(places, false);
        self.travellers.resize(moves.len(), Traveller::default());
        for (place, &Move { entity, from, values, .. }) in moves.iter().enumerate() {
            let group = &mut self.groups[self.group_of[place] as usize];
            self.travellers[group.travellers.end] = Traveller { entity, row: from.row, values };
            group.travellers.end += 1;
            if from.table != NOWHERE {
                let stop = group.stop;
                self.depart(stop, from.row..from.row + 1);
            }
        }
        for (table, rows) in frees {
            self.depart(self.stop_of[*table as usize], rows.clone());
        }
        self.pick_fillers();
    }

    /// Leaves the size of each group at the end of its `travellers`.
    fn group(&mut self, moves: &[Move], routes: &mut [Route]) {
        self.group_of.clear();
        self.group_of.extend(moves.iter().map(|&Move { from, route, .. }| {
            let place = &mut routes[route as usize].group;
            match self.groups.get_mut(*place) {
                Some(group) if (group.route, group.from) == (route, from.table) => {
                    group.travellers.end += 1
                }
                _ => {
                    *place = self.groups.len();
                    let to = Location { table: NOWHERE, row: 0 };
                    self.groups.push(Group {
                        route,
                        from: from.table,
                        stop: 0,
                        to,
                        travellers: 0..1,
                    });
                }
            }
            *place as u32
        }));
    }

    /// Finds the rows that each group gets, and counts arrivals and departures. It leaves `travellers` empty.
    fn count(
        &mut self,
        frees: &[(u32, Range<u32>)],
        routes: &[Route],
        tables: &mut Tables,
        archetypes: &Archetypes,
    ) {
        let mut first = 0;
        for place in 0..self.groups.len() {
            let Group { route, from, travellers: Range { end: count, .. }, .. } =
                self.groups[place];
            let like = (from != NOWHERE).then_some(from);
            let stop = like.map_or(0, |table| {
                debug_assert_eq!(
                    tables.all()[table as usize].archetype,
                    routes[route as usize].from
                );
                let stop = self.stop(table, tables);
                self.stops[stop].departures += count;
                stop as u32
            });
            let table = tables.find(archetypes, routes[route as usize].to, &[], like);
            let target = self.stop(table, tables);
            let to = Location { table, row: self.stops[target].peak as u32 };
            self.stops[target].peak += count;
            self.groups[place] = Group { route, from, stop, to, travellers: first..first };
            first += count;
        }
        for (table, rows) in frees {
            let stop = self.stop(*table, tables);
            self.stops[stop].departures += rows.len();
        }
    }

    #[inline(always)]
    fn stop(&mut self, table: u32, tables: &Tables) -> usize {
        if table as usize >= self.stop_of.len() {
            self.stop_of.resize(tables.all().len(), 0);
        }
        let place = &mut self.stop_of[table as usize];
        if self.stops.get(*place as usize).is_none_or(|stop| stop.table != table) {
            *place = self.stops.len() as u32;
            let len = tables.all()[table as usize].len();
            self.stops.push(Stop { table, len, peak: len, departures: 0, fills: 0..0 });
        }
        *place as usize
    }

    #[inline(always)]
    fn depart(&mut self, stop: u32, rows: Range<u32>) {
        let stop = &mut self.stops[stop as usize];
        assert!(rows.end as usize <= stop.len, "a planned row has moved");
        let end = stop.final_len();
        if end == 0 {
            return;
        }
        for row in rows {
            match (row as usize).checked_sub(end) {
                Some(past) => self.leaves[stop.fills.start + past] = true,
                None => {
                    self.fills[stop.fills.end].to = row;
                    stop.fills.end += 1;
                }
            }
        }
    }

    fn pick_fillers(&mut self) {
        for stop in self.stops.iter().filter(|stop| !stop.fills.is_empty()) {
            let leaves = &self.leaves[stop.fills.start..][..stop.departures];
            let staying = (stop.final_len() as u32..).zip(leaves).filter(|(_, leaves)| !**leaves);
            let fills = self.fills[stop.fills.clone()].iter_mut();
            fills.zip(staying).for_each(|(fill, (row, _))| fill.from = row);
        }
    }
}
