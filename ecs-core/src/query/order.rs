//! The rows of a query in another order than they are stored in: by key, or by depth along a link.
//!
//! An order is worked out when a loop begins, and kept for as long as no row, key or link changes. For threads and
//! commands, each 128 of its rows stand in for a chunk.

use std::ops::Range;
use std::sync::Arc;

use super::{BatchBound, BatchBounds, View};
use crate::access::Term;
use crate::component::ComponentType;
use crate::entity::{Entity, EntitySet, Location};
use crate::world::Rules;

pub(super) const BLOCK: usize = 128;

/// A level with fewer rows is not worth the wait for other threads at its end.
const SHARED_FROM: usize = 512;

#[derive(Default)]
pub(crate) struct Order {
    /// Each row that matches, once.
    pub(super) rows: Vec<Location>,
    /// Where each level ends. The rows of one level need nothing of each other.
    levels: Vec<usize>,
    /// The query's listing, its tables' changes, the world's relinks and the index's revision, if it needs no more.
    made_for: Option<([u64; 3], u64)>,
    /// Kept for their memory: entities, and by index one more than the depth of each.
    entities: Vec<Entity>,
    depths: Vec<u32>,
    listed: EntitySet,
}

/// What an iterator keeps for the order of its filter. It is a type so that the others have nothing to drop, which would
/// keep them out of registers. No other crate can name it.
#[allow(missing_docs, reason = "it is not for users")]
pub trait KeptOrder: Default {
    const IS_ORDER: bool;
    /// For this filter and another together.
    type Or<O: KeptOrder>: KeptOrder;

    fn slot(&mut self) -> Option<&mut InOwnOrder>;
}

impl KeptOrder for () {
    const IS_ORDER: bool = false;
    type Or<O: KeptOrder> = O;

    #[inline(always)]
    fn slot(&mut self) -> Option<&mut InOwnOrder> {
        None
    }
}

/// For a filter with an order.
#[derive(Default)]
pub struct InOwnOrder(pub(super) Option<Arc<Order>>);

impl KeptOrder for InOwnOrder {
    const IS_ORDER: bool = true;
    type Or<O: KeptOrder> = Self;

    #[inline(always)]
    fn slot(&mut self) -> Option<&mut Self> {
        Some(self)
    }
}

/// The depth of an entity whose ancestors are being climbed.
const OPEN: u32 = u32::MAX;

impl View<'_> {
    /// The order of its rows as they are now, if it has one. Nothing that it writes may be borrowed.
    #[inline]
    pub(crate) fn order(&self) -> Option<Arc<Order>> {
        self.query_state
            .order
            .as_ref()
            .map(|(term, kept)| self.catch_up(*term, &mut kept.lock().borrow_mut()))
    }

    #[inline(never)]
    fn catch_up(&self, term: Term, kept: &mut Arc<Order>) -> Arc<Order> {
        let rows = [
            self.query_state.listing(),
            self.tables().map(|table| table.changes()).sum(),
            self.storage.relinks,
        ];
        let may_last = !self.query_state.tests_rows() && !self.filters.is_active();
        let known = kept
            .made_for
            .filter(|(made_for, _)| may_last && *made_for == rows)
            .map(|(_, revision)| revision);
        let mut entities =
            Arc::get_mut(kept).map(|it| std::mem::take(&mut it.entities)).unwrap_or_default();
        entities.clear();
        let revision = match term {
            Term::SortedBy(ty) => (Rules::of(ty).key.expect("it has an index").in_order)(
                self.readable(ty),
                self.version,
                known,
                &mut entities,
            ),
            _ => 0,
        };
        if known != Some(revision) {
            if Arc::get_mut(kept).is_none() {
                *kept = Arc::default();
            }
            let order = Arc::get_mut(kept).expect("it is not shared");
            order.made_for = None;
            order.rows.clear();
            order.levels.clear();
            if let Term::ByDepth(link, first) = term {
                self.list_by_depth((link, first), order, &mut entities);
            } else {
                let all_match = self.plain_count() == Some(entities.len());
                // An `Ord` that is no order can leave an entity in the index twice.
                order.listed.clear();
                if !all_match {
                    entities.retain(|&entity| self.has(entity));
                }
                let (slots, Order { rows, listed, .. }) = (self.storage.slots(), &mut *order);
                for &entity in &entities {
                    if let Some(at) = slots.locate(entity)
                        && listed.insert(entity)
                    {
                        rows.push(at);
                    }
                }
                order.levels.push(order.rows.len());
            }
            order.made_for = may_last.then_some((rows, revision));
        }
        Arc::get_mut(kept)
            .into_iter()
            .for_each(|order| order.entities = std::mem::take(&mut entities));
        Arc::clone(kept)
    }

    fn list_by_depth(
        &self,
        (link, first): (&'static ComponentType, &'static ComponentType),
        order: &mut Order,
        stack: &mut Vec<Entity>,
    ) {
        let (Order { rows, levels, depths, .. }, storage) = (order, self.storage);
        let each_end = |ty: &'static ComponentType| {
            let (ends, values) = (Rules::of(ty).ends.expect("it is a path"), self.readable(ty));
            move |entity, visit: &mut dyn FnMut(Entity)| {
                let (table, row) =
                    storage.row_of(entity).expect("only those that exist are followed");
                ends(values, table, row..row + 1, &mut |_, far| {
                    storage.row_of(far).into_iter().for_each(|_| visit(far))
                });
            }
        };
        let each_target = each_end(link);
        depths.clear();
        let (places, offset) = storage.slots().dense_places();
        let place = |entity: Entity| entity.index().wrapping_add(offset) as usize;
        depths.resize(places, 0);
        let mut depth_of = |start: Entity| {
            stack.extend((depths[place(start)] == 0).then_some(start));
            while let Some(&entity) = stack.last() {
                let (own, waiting, mut deepest) = (place(entity), stack.len(), 0);
                depths[own] = if depths[own] == 0 { OPEN } else { depths[own] };
                each_target(entity, &mut |target| match depths[place(target)] {
                    0 => stack.push(target),
                    OPEN => panic!(
                        "cannot order by `{link}`: {entity} lies on a cycle that a playback has yet to refuse"
                    ),
                    depth => deepest = deepest.max(depth),
                });
                if stack.len() == waiting {
                    (depths[own], _) = (deepest + 1, stack.pop());
                }
            }
            depths[place(start)] as usize - 1
        };
        let each_row = |visit: &mut dyn FnMut(Entity, Location)| {
            for span in self.spans().fused() {
                span.runs().flatten().for_each(|row| {
                    visit(
                        span.table.entities()[row],
                        Location { table: span.table_id, row: row as u32 },
                    )
                });
            }
        };
        each_row(&mut |entity, _| {
            let depth = depth_of(entity);
            levels.resize(levels.len().max(depth + 1), 0);
            levels[depth] += 1;
        });
        let (deepest, descends) = (levels.len().saturating_sub(1), link == first);
        if !descends {
            levels.reverse();
        }
        let count =
            levels.iter_mut().fold(0, |start, level| start + std::mem::replace(level, start));
        rows.resize(count, Location { table: 0, row: 0 });
        each_row(&mut |entity, at| {
            let depth = depth_of(entity);
            let next = &mut levels[if descends { depth } else { deepest - depth }];
            (rows[*next], *next) = (at, *next + 1);
        });
        // A job may read through the lists, so its safety rests on them. Any entity may lie on the way.
        if !descends {
            let each_source = each_end(first);
            for &entity in storage.tables_with(first.id()).flat_map(|table| table.entities()) {
                let own = depth_of(entity);
                each_source(entity, &mut |source| {
                    assert!(
                        depth_of(source) > own,
                        "{entity} lists {source}, which has no `{link}` to it"
                    )
                });
            }
        }
    }
}

impl Order {
    pub(crate) fn whole(&self) -> (BatchBound, BatchBound) {
        (bound(0), bound(self.rows.len()))
    }

    /// Cuts it into batches, at most `batches` for each level, and lists the *phases*: runs of batches that can run at
    /// once, after all earlier ones.
    pub(crate) fn cut(
        &self,
        batches: usize,
        bounds: &mut BatchBounds,
        phases: &mut Vec<Range<usize>>,
    ) {
        bounds.clear();
        phases.clear();
        bounds.push(bound(0));
        let mut add_phase = |end: usize, batches: usize, bounds: &mut BatchBounds| {
            let (first, start) = (bounds.len() - 1, bounds[bounds.len() - 1].row);
            if start < end || self.rows.is_empty() && first == 0 {
                let size = (end - start).div_ceil(batches).next_multiple_of(BLOCK).max(BLOCK);
                bounds.extend((start + size..end).step_by(size).chain([end]).map(bound));
                phases.push(first..bounds.len() - 1);
            }
        };
        let starts = std::iter::once(0).chain(self.levels.iter().copied());
        for (start, &end) in starts.zip(&self.levels).filter(|_| batches > 1) {
            // A block that two levels share is taken in order, with the small levels around it.
            let (start, end) = (
                start.next_multiple_of(BLOCK),
                if end == self.rows.len() { end } else { end / BLOCK * BLOCK },
            );
            if start < end && (end - start >= SHARED_FROM || self.levels.len() == 1) {
                add_phase(start, 1, bounds);
                add_phase(end, batches, bounds);
            }
        }
        add_phase(self.rows.len(), 1, bounds);
    }

    pub(crate) fn has_levels(&self) -> bool {
        self.levels.len() > 1
    }
}

fn bound(position: usize) -> BatchBound {
    BatchBound { table: 0, row: position, chunks_before: 0, rank: position }
}
