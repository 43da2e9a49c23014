//! Works out every copy that a plan takes, in row numbers.
//!
//! The groups move in order. Each arrival takes a gap that a freed row or an earlier group has left, or else a row
//! past the table's last. The gaps that remain are then filled from the table's end.

use std::ops::Range;

use super::super::archetype::Archetypes;
use super::super::tables::Tables;
use super::routes::Route;
use super::{Move, NOWHERE};
use crate::entity::Entity;

#[derive(Default)]
pub(super) struct Itinerary {
    pub(super) groups: Vec<Group>,
    /// The moves, group by group.
    pub(super) travellers: Vec<Traveller>,
    /// The tables that gain or lose rows, in the order in which the plan first names them.
    pub(super) stops: Vec<Stop>,
    /// Stop by stop, with a place for each departure.
    pub(super) fills: Vec<Fill>,
    /// By table: its place in `stops`, if that entry names it.
    stop_of: Vec<u32>,
    /// By move.
    group_of: Vec<u32>,
    /// For each row past the final end of one table: whether it is a gap itself.
    is_gap: Vec<bool>,
}

/// The moves that take one route out of one table.
pub(super) struct Group {
    pub(super) route: u32,
    pub(super) from: u32,
    pub(super) to: u32,
    pub(super) travellers: Range<usize>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Traveller {
    pub(super) entity: Entity,
    /// Its row before and after the move of its group.
    pub(super) from: u32,
    pub(super) to: u32,
    pub(super) values: u32,
}

pub(super) struct Stop {
    pub(super) table: u32,
    /// Its length before, and once every group has moved.
    pub(super) len: usize,
    pub(super) peak: usize,
    pub(super) arrivals: usize,
    pub(super) departures: usize,
    /// Until the end, the gaps that no arrival has taken.
    pub(super) fills: Range<usize>,
}

/// A gap, and the row from the end of its table that goes there.
#[derive(Clone, Copy, Default)]
pub(super) struct Fill {
    pub(super) from: u32,
    pub(super) to: u32,
}

impl Stop {
    #[inline]
    pub(super) fn final_len(&self) -> usize {
        self.len + self.arrivals - self.departures
    }

    /// Notes rows that have become gaps. A table that ends empty needs none.
    #[inline(always)]
    fn vacate(&mut self, rows: impl Iterator<Item = u32>, fills: &mut [Fill]) {
        if self.final_len() == 0 {
            return;
        }
        for row in rows {
            fills[self.fills.end].to = row;
            self.fills.end += 1;
        }
    }
}

impl Itinerary {
    /// It also makes room for the arrivals.
    pub(super) fn work_out(
        &mut self,
        (moves, frees): (&[Move], &[(u32, Range<u32>)]),
        routes: &mut [Route],
        tables: &mut Tables,
        archetypes: &Archetypes,
    ) {
        self.group(moves, routes);
        self.count(frees, routes, tables, archetypes);
        self.assign_rows(frees);
        for stop in self.stops.iter().filter(|stop| stop.peak > stop.len) {
            tables.reserve(stop.table, stop.peak - stop.len);
        }
        self.pick_fillers();
    }

    fn group(&mut self, moves: &[Move], routes: &mut [Route]) {
        let Self { groups, group_of, travellers, .. } = self;
        groups.clear();
        group_of.clear();
        group_of.extend(moves.iter().map(|&Move { from, route, .. }| {
            let place = &mut routes[route as usize].group;
            match groups.get_mut(*place) {
                Some(group) if (group.route, group.from) == (route, from.table) => {
                    group.travellers.end += 1
                }
                _ => {
                    *place = groups.len();
                    groups.push(Group { route, from: from.table, to: NOWHERE, travellers: 0..1 });
                }
            }
            *place as u32
        }));
        groups.iter_mut().fold(0, |first, group| {
            first + std::mem::replace(&mut group.travellers, first..first).len()
        });
        travellers.resize(moves.len(), Traveller::default());
        for (&Move { entity, from, values, .. }, &group) in moves.iter().zip(&*group_of) {
            let places = &mut groups[group as usize].travellers;
            travellers[places.end] = Traveller { entity, from: from.row, to: 0, values };
            places.end += 1;
        }
    }

    /// Finds the table that each group goes to, and counts arrivals and departures.
    fn count(
        &mut self,
        frees: &[(u32, Range<u32>)],
        routes: &[Route],
        tables: &mut Tables,
        archetypes: &Archetypes,
    ) {
        self.stops.clear();
        for place in 0..self.groups.len() {
            let Group { route, from, ref travellers, .. } = self.groups[place];
            let (route, from, count) =
                (&routes[route as usize], (from != NOWHERE).then_some(from), travellers.len());
            if let Some(from) = from {
                debug_assert_eq!(tables.all()[from as usize].archetype, route.from);
                self.stop(from, tables).departures += count;
            }
            let to = tables.find(archetypes, route.to, &[], from);
            self.stop(to, tables).arrivals += count;
            self.groups[place].to = to;
        }
        for (table, rows) in frees {
            self.stop(*table, tables).departures += rows.len();
        }
        let mut places = 0;
        for stop in &mut self.stops {
            stop.fills = places..places;
            places += if stop.final_len() > 0 { stop.departures } else { 0 };
        }
        self.fills.resize(places, Fill::default());
    }

    #[inline(always)]
    fn stop(&mut self, table: u32, tables: &Tables) -> &mut Stop {
        if table as usize >= self.stop_of.len() {
            self.stop_of.resize(tables.all().len(), 0);
        }
        let place = &mut self.stop_of[table as usize];
        if self.stops.get(*place as usize).is_none_or(|stop| stop.table != table) {
            *place = self.stops.len() as u32;
            let len = tables.all()[table as usize].len();
            self.stops.push(Stop {
                table,
                len,
                peak: len,
                arrivals: 0,
                departures: 0,
                fills: 0..0,
            });
        }
        &mut self.stops[*place as usize]
    }

    fn assign_rows(&mut self, frees: &[(u32, Range<u32>)]) {
        let Self { groups, travellers, stops, fills, stop_of, .. } = self;
        for (table, rows) in frees {
            stops[stop_of[*table as usize] as usize].vacate(rows.clone(), fills);
        }
        for group in groups {
            let (travellers, target) = (
                &mut travellers[group.travellers.clone()],
                &mut stops[stop_of[group.to as usize] as usize],
            );
            for traveller in &mut *travellers {
                traveller.to = match target.fills.next() {
                    Some(gap) => fills[gap].to,
                    None => {
                        target.peak += 1;
                        target.peak as u32 - 1
                    }
                };
            }
            if group.from != NOWHERE {
                stops[stop_of[group.from as usize] as usize]
                    .vacate(travellers.iter().map(|it| it.from), fills);
            }
        }
    }

    /// Pairs each gap below the final end with a row from there on, and forgets the other gaps.
    fn pick_fillers(&mut self) {
        for stop in self.stops.iter_mut().filter(|stop| !stop.fills.is_empty()) {
            let (end, fills, mut kept) = (stop.final_len(), &mut self.fills[stop.fills.clone()], 0);
            self.is_gap.clear();
            self.is_gap.resize(fills.len(), false);
            for place in 0..fills.len() {
                match (fills[place].to as usize).checked_sub(end) {
                    Some(past) => self.is_gap[past] = true,
                    None => (fills[kept], kept) = (fills[place], kept + 1),
                }
            }
            let fillers = (end as u32..).zip(&self.is_gap).filter(|(_, is_gap)| !**is_gap);
            fills.iter_mut().zip(fillers).for_each(|(fill, (row, _))| fill.from = row);
            stop.fills.end = stop.fills.start + kept;
        }
    }
}
