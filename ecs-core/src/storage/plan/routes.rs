//! Chains of edges, each boiled down to where every column at its end gets its value.

use rustc_hash::FxHashMap;

use super::super::archetype::{Archetypes, Change};
use crate::component::{BundleTypes, Place};

/// A program that makes its changes in ever new orders would otherwise keep a route for each.
const MAX_ROUTES: usize = 1 << 14;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Start {
    Archetype(u32),
    /// The end of a route, which is to be made longer.
    Route(u32),
}

/// Where a change leads.
#[derive(Clone, Copy)]
pub(super) enum Link {
    Route(u32),
    /// To the same archetype. At the end of a route, this means that it has no values either.
    Stays,
    /// It takes the last cleanup component from a despawned entity.
    Frees,
    /// It is a mistake, runs the user's code, or undoes an earlier part of the route.
    Refused,
}

#[derive(Clone)]
pub(super) struct Route {
    pub(super) from: u32,
    pub(super) to: u32,
    pub(super) edges: Vec<u32>,
    /// For each column at the end.
    pub(super) origins: Vec<Origin>,
    /// The columns at the start whose values have destructors, and are removed, or else overwritten.
    pub(super) dropped: Vec<(usize, bool)>,
    /// The bytes of the values that a move brings.
    bytes: usize,
    /// Its latest group in the itinerary, if that has not been cleared since.
    pub(super) group: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    /// The column at the start, if the entity has the type all the way.
    pub(super) column: Option<u32>,
    /// Where the new value lies among those of the move, if there is one.
    pub(super) value: Option<u32>,
}

/// A cache: no result depends on what it holds.
#[derive(Default)]
pub(super) struct Routes {
    pub(super) list: Vec<Route>,
    links: FxHashMap<(Start, Change), Link>,
    /// A job records in the order of the rows, so most changes are like the last.
    last: Option<((Start, Change), Link)>,
    /// The numbering of archetypes that the rest goes by.
    numbering: u64,
}

impl Routes {
    #[inline(always)]
    pub(super) fn follow(
        &mut self,
        start: Start,
        change: Change,
        parts: &BundleTypes,
        archetypes: &mut Archetypes,
    ) -> Link {
        if self.numbering != archetypes.numbering {
            *self = Self { numbering: archetypes.numbering, ..Self::default() };
        }
        let key = (start, change);
        let link = match self.last {
            Some((last, link)) if last == key => return link,
            _ => self.links.get(&key).copied(),
        };
        let link = link.unwrap_or_else(|| self.add(start, change, parts, archetypes));
        self.last = Some((key, link));
        link
    }

    /// No move may be planned.
    pub(super) fn forget_if_many(&mut self) {
        if self.links.len() > MAX_ROUTES {
            *self = Self::default();
        }
    }

    #[cold]
    fn add(
        &mut self,
        start: Start,
        change: Change,
        parts: &BundleTypes,
        archetypes: &mut Archetypes,
    ) -> Link {
        let link = self.link(start, change, parts, archetypes);
        self.links.insert((start, change), link);
        link
    }

    fn link(
        &mut self,
        start: Start,
        change: Change,
        parts: &BundleTypes,
        archetypes: &mut Archetypes,
    ) -> Link {
        let before = match start {
            Start::Archetype(id) => Route::staying_at(id, archetypes),
            Start::Route(id) => self.list[id as usize].clone(),
        };
        let Ok(id) = archetypes.follow(before.to, change, parts) else { return Link::Refused };
        let (edge, is_first) = (archetypes.edge(id), before.edges.is_empty());
        let [source, target] = [before.to, edge.to].map(|id| &archetypes.all()[id as usize]);
        let has_values = !edge.parts.is_empty() && matches!(change, Change::Insert(_));
        let written = || edge.parts.iter().filter(|_| has_values).map(|&(column, _)| column);

        if edge.is_ruled
            || target.flags.local
            || !edge.required.is_empty()
            || written().any(|column| target.types[column].place != Place::Row)
            || source.flags.awaits_cleanup && (has_values || !is_first)
        {
            return Link::Refused;
        } else if edge.to == before.to && (is_first || !has_values) {
            return Link::Stays;
        } else if source.flags.chunk_values {
            return Link::Refused;
        } else if edge.ends_cleanup {
            return Link::Frees;
        }

        let mut route = Route {
            to: edge.to,
            origins: vec![Origin::default(); target.types.len()],
            ..before.clone()
        };
        route.edges.push(id);
        edge.kept.iter().for_each(|&(old, new)| route.origins[new] = before.origins[old]);
        let mut ended = Vec::from_iter(edge.dropped.iter().map(|&old| before.origins[old]));
        for column in written() {
            ended.push(route.origins[column]);
            route.origins[column].value = Some(route.bytes as u32);
            route.bytes += target.types[column].layout.size();
        }
        if ended.iter().any(|origin| origin.value.is_some()) || route.bytes > super::MAX_VALUES {
            return Link::Refused;
        }
        let types = &archetypes.all()[route.from as usize].types;
        let ended = ended
            .iter()
            .enumerate()
            .filter_map(|(nth, it)| Some((it.column? as usize, nth < edge.dropped.len())));
        route.dropped.extend(ended.filter(|&(column, _)| types[column].drop.is_some()));
        self.list.push(route);
        Link::Route(self.list.len() as u32 - 1)
    }
}

impl Route {
    fn staying_at(archetype: u32, archetypes: &Archetypes) -> Self {
        let columns = 0..archetypes.all()[archetype as usize].types.len() as u32;
        Self {
            from: archetype,
            to: archetype,
            edges: Vec::new(),
            origins: columns.map(|column| Origin { column: Some(column), value: None }).collect(),
            dropped: Vec::new(),
            bytes: 0,
            group: 0,
        }
    }
}
