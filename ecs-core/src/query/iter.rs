//! Iteration over the entities of a query.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::{Query, QueryData, QueryFilter, RowSet, Spans, Whole};

/// The items of a [`Query`]: archetypes by age, and rows in order.
#[must_use = "an iterator does nothing until it is consumed"]
pub struct QueryIter<'a, D: QueryData> {
    whole: Whole<'a>,
    spans: Spans<'a>,
    /// Set whenever `rows` or `scattered` has a row.
    fetch: MaybeUninit<D::Fetch>,
    rows: Range<usize>,
    /// Counted from `rows.end`.
    scattered: RowSet,
    marker: PhantomData<fn() -> D>,
}

impl<'a, D: QueryData> QueryIter<'a, D> {
    /// # Safety
    ///
    /// The spans must be of a plan for `D`, and the caller must have its access to them for `'a`.
    #[inline(always)]
    pub(super) unsafe fn new(mut spans: Spans<'a>) -> Self {
        Self {
            whole: spans.whole(),
            spans,
            fetch: MaybeUninit::uninit(),
            rows: 0..0,
            scattered: RowSet(0),
            marker: PhantomData,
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

    #[inline(always)]
    fn next_span(&mut self) -> Option<()> {
        // SAFETY: `whole` came from these spans.
        let span = unsafe { self.whole.next_with::<true>(&mut self.spans) }?;
        // SAFETY: The plan is for `D`.
        self.fetch.write(unsafe { D::fetch(&mut span.cursor()) });
        self.rows = span.dense().unwrap_or(span.rows.start..span.rows.start);
        self.scattered = RowSet(span.mask);
        Some(())
    }
}

impl<'a, D: QueryData> Iterator for QueryIter<'a, D> {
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
            self.spans.clone().remaining(self.whole.clone()),
        );
        (here + certain, Some(here + possible))
    }

    /// A plain loop per span, which the compiler can vectorise.
    #[inline(always)]
    fn fold<B, G: FnMut(B, Self::Item) -> B>(mut self, mut sum: B, mut step: G) -> B {
        loop {
            let first = self.rows.end;
            for row in self.rows.clone() {
                // SAFETY: As in `next`.
                sum = step(sum, unsafe { D::item(self.fetch.assume_init(), row) });
            }
            for offset in self.scattered.clone() {
                // SAFETY: As in `next`.
                sum = step(sum, unsafe { D::item(self.fetch.assume_init(), first + offset) });
            }
            if self.next_span().is_none() {
                return sum;
            }
        }
    }
}

impl<D: QueryData> FusedIterator for QueryIter<'_, D> {}

impl<D: QueryData> fmt::Debug for QueryIter<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryIter").finish_non_exhaustive()
    }
}

impl<'w, D: QueryData, F: QueryFilter> IntoIterator for Query<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = QueryIter<'w, D>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        // SAFETY: The query had this access, and is used up.
        unsafe { QueryIter::new(self.into_view().spans()) }
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for &'a Query<'_, D, F> {
    type Item = super::ReadItem<'a, D>;
    type IntoIter = QueryIter<'a, D::ReadOnly>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for &'a mut Query<'_, D, F> {
    type Item = D::Item<'a>;
    type IntoIter = QueryIter<'a, D>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}
