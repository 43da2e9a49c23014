//! Iteration over the entities of a query.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;
use std::sync::Arc;

use super::cursor::Source;
use super::order::KeptOrder;
use super::spans::Step;
use super::state::Match;
use super::{QueryData, QueryState, RowSet, Span, Spans, View};
use crate::storage::{Storage, Table};

/// The items of a [`Query`](super::Query): archetypes by age, and rows in order.
#[must_use = "an iterator does nothing until it is consumed"]
pub struct QueryIter<'a, D: QueryData, O = ()> {
    whole: Whole<'a>,
    spans: Spans<'a>,
    /// Set whenever `rows` or `scattered` has a row.
    fetch: MaybeUninit<D::Fetch>,
    rows: Range<usize>,
    /// Counted from `rows.end`.
    scattered: RowSet,
    /// What `spans` borrow, if they follow an order.
    order: O,
    marker: PhantomData<fn() -> D>,
}

impl<'a, D: QueryData, O: KeptOrder> QueryIter<'a, D, O> {
    /// # Safety
    ///
    /// The spans must be of a query state for `D`, and the caller must have its access to them for `'a`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn new(mut spans: Spans<'a>) -> Self {
        Self {
            whole: spans.whole(),
            spans,
            fetch: MaybeUninit::uninit(),
            rows: 0..0,
            scattered: RowSet(0),
            order: O::default(),
            marker: PhantomData,
        }
    }

    /// All rows of a view, in the order that its filter gives them.
    ///
    /// # Safety
    ///
    /// As for `new`, and nothing that the view writes is borrowed.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn of(view: View<'a>) -> Self {
        let order = if O::IS_ORDER { view.order() } else { None };
        // SAFETY: The caller's terms are those of `new`. The iterator keeps the order, which does not change
        // while it is shared, and lends nothing of it.
        unsafe {
            let Some(order) = order else { return Self::new(view.spans()) };
            let (from, to) = order.whole();
            let mut items = Self::new(view.spans_in(Some(&*Arc::as_ptr(&order)), from, to));
            items.order.slot().expect("an order has a slot").0 = Some(order);
            items
        }
    }

    #[inline(always)]
    fn next_row(&mut self) -> Option<usize> {
        loop {
            if let Some(row) = self.rows.next() {
                return Some(row);
            }
            std::hint::cold_path();
            if let Some(offset) = self.scattered.next() {
                return Some(self.rows.end + offset);
            }
            self.next_span()?;
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next_span(&mut self) -> Option<()> {
        // SAFETY: `whole` came from these spans.
        let span = unsafe { self.whole.next_with::<true>(&mut self.spans, O::IS_ORDER) }?;
        // SAFETY: The query state is for `D`.
        self.fetch.write(unsafe { D::fetch(&mut span.cursor()) });
        self.rows = span.dense().unwrap_or(span.rows.start..span.rows.start);
        self.scattered = RowSet(span.mask);
        Some(())
    }
}

impl<'a, D: QueryData, O: KeptOrder> Iterator for QueryIter<'a, D, O> {
    type Item = D::Item<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let row = self.next_row()?;
        // SAFETY: There is a row, so `fetch` is that of its table. Each row comes once.
        Some(unsafe { D::item(self.fetch.assume_init(), row) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (here, (certain, possible)) = (
            self.rows.len() + self.scattered.len(),
            self.spans.clone().remaining(self.whole.matches.as_slice()),
        );
        (here + certain, Some(here + possible))
    }

    /// A plain loop per span, which the compiler can vectorise.
    #[inline(always)]
    fn fold<B, G: FnMut(B, Self::Item) -> B>(mut self, mut sum: B, mut step: G) -> B {
        loop {
            let first = self.rows.end;
            for row in self.rows.clone() {
                // SAFETY: `fetch` is that of the table that has this row, and each row comes once.
                sum = step(sum, unsafe { D::item(self.fetch.assume_init(), row) });
            }
            for offset in self.scattered.clone() {
                // SAFETY: `fetch` is that of the table that has this row, and each row comes once.
                sum = step(sum, unsafe { D::item(self.fetch.assume_init(), first + offset) });
            }
            if self.next_span().is_none() {
                return sum;
            }
        }
    }
}

impl<D: QueryData, O: KeptOrder> FusedIterator for QueryIter<'_, D, O> {}

impl<D: QueryData, O> fmt::Debug for QueryIter<'_, D, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryIter").finish_non_exhaustive()
    }
}

/// The tables before the rest of some `Spans` in which every row matches.
///
/// Only the step to the next of these is inlined into loops, and all else is one call. They are
/// kept apart from the `Spans`, whose address that call takes, so that they can live in registers.
/// The benchmark's `fragments_26` shows what that saves.
#[derive(Clone)]
pub struct Whole<'w> {
    matches: slice::Iter<'w, Match>,
    tables: &'w [Table],
    sources: *const Source,
    version: u64,
    of: (&'w Storage, &'w QueryState),
    /// Those of the tables before `matches`. A loop that never asks for them does not count.
    chunks_before: usize,
}

impl<'w> Whole<'w> {
    /// The next rows for a loop over entities. `is_ordered` is a constant, which only picks the faster way.
    ///
    /// # Safety
    ///
    /// `self` must come from `spans`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn next_rows(
        &mut self,
        spans: &mut Spans<'w>,
        is_ordered: bool,
    ) -> Option<Span<'w>> {
        // SAFETY: `self` came from `spans`, so both are of one refreshed query state.
        unsafe { self.next_with::<false>(spans, is_ordered) }
    }

    /// With `COPY` the call is made on a copy of `spans`. No address of an iterator around them
    /// escapes then.
    ///
    /// # Safety
    ///
    /// As for `next_rows`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn next_with<const COPY: bool>(
        &mut self,
        spans: &mut Spans<'w>,
        is_ordered: bool,
    ) -> Option<Span<'w>> {
        if is_ordered && let Some(span) = spans.next_in_order() {
            return Some(span);
        }
        loop {
            if let Some(found) = self.matches.next() {
                debug_assert!(self.tables.get(found.table as usize).is_some_and(|it| it.len() > 0));
                // SAFETY: The query state is refreshed, so its tables exist.
                let table = unsafe { self.tables.get_unchecked(found.table as usize) };
                // SAFETY: A query state lists only tables that have rows.
                unsafe { std::hint::assert_unchecked(table.len() > 0) };
                let chunks_before = self.chunks_before;
                self.chunks_before += table.chunk_count();
                return Some(Span {
                    table,
                    table_id: found.table,
                    sources: self.sources.wrapping_add(found.sources as usize),
                    version: self.version,
                    of: self.of,
                    rows: 0..table.len(),
                    mask: 0,
                    chunks_before,
                });
            }
            std::hint::cold_path();
            if spans.is_done() {
                return None;
            }
            let step = if COPY {
                let mut copy = spans.clone();
                let step = copy.step(true);
                *spans = copy;
                step
            } else {
                spans.step(true)
            };
            match step {
                Step::Span(span) => return Some(span),
                Step::Whole(tables, before) => {
                    (self.matches, self.chunks_before) = (tables.iter(), before)
                }
                Step::End => return None,
            }
        }
    }
}

impl<'w> Spans<'w> {
    /// Starts a loop over entities.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn whole(&mut self) -> Whole<'w> {
        let View { storage, query_state, version, .. } = self.view;
        let (tables, sources) = (storage.tables().all(), query_state.sources.as_ptr());
        let chunks_before = self.chunks_before;
        Whole {
            matches: self.take_whole_tables().iter(),
            tables,
            sources,
            version,
            of: (storage, query_state),
            chunks_before,
        }
    }

    /// The spans as a loop over entities would take them.
    pub(crate) fn fused(mut self) -> impl Iterator<Item = Span<'w>> {
        let mut whole = self.whole();
        // SAFETY: It came from these spans.
        std::iter::from_fn(move || unsafe { whole.next_rows(&mut self, false) })
    }

    pub(crate) fn count_rows(self) -> usize {
        self.fused().map(|span| span.count()).sum()
    }
}
