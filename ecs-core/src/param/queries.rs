//! Queries, masks and singletons as parameters.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::{Args, Drawer, Param, Slot, misbound};
use crate::access::{Need, Term};
use crate::name::ShortName;
use crate::query::{
    Cursor, NO_FILTERS, Plan, Query, QueryData, QueryFilter, QueryMask, Touch, View,
};
use crate::storage::Storage;

// SAFETY: The query has the access of its terms.
unsafe impl<D: QueryData, F: QueryFilter> Param for Query<'_, D, F> {
    type Item<'w> = Query<'w, D, F>;
    const NEED: Need = Need::Query(Term::All(&[D::TERM, F::TERM]));

    #[inline(always)]
    unsafe fn get<'w>(args: &mut Args<'w>) -> Self::Item<'w> {
        let (Slot::Query(plan), Drawer::Filters(filters)) = args.next() else { misbound() };
        match args.batch {
            Some(_) => filters.reset(),
            None => filters.begin_run(&args.scope),
        }
        // SAFETY: The slot is bound for these terms and ready, and the caller has their access.
        unsafe { Query::new(args.scope, plan, filters, args.batch.is_none()) }
    }

    #[inline(always)]
    unsafe fn lend<'a>(query: &'a mut Self::Item<'_>, _chunk: usize) -> Self::Item<'a> {
        query.reset_filters().reborrow()
    }
}

// SAFETY: A mask reaches no data.
unsafe impl<F: QueryFilter> Param for QueryMask<'_, F> {
    type Item<'w> = QueryMask<'w, F>;
    const NEED: Need = Need::QueryMask(F::TERM);

    #[inline(always)]
    unsafe fn get<'w>(args: &mut Args<'w>) -> Self::Item<'w> {
        let Slot::Query(plan) = args.next_slot() else { misbound() };
        QueryMask::new(args.scope.storage, plan)
    }

    #[inline(always)]
    unsafe fn lend<'a>(mask: &'a mut Self::Item<'_>, _chunk: usize) -> Self::Item<'a> {
        *mask
    }
}

/// The one entity that matches a query. It derefs to the item.
///
/// While there is no match the system or job is skipped, and several are an error.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Score(u32);
/// #[system]
/// fn reward(mut score: Single<&mut Score>) {
///     score.0 += 1;
/// }
/// ```
pub struct Single<'w, D: QueryData, F = ()> {
    item: D::Item<'w>,
    /// Where the item came from, to lend it to each call of a job.
    source: Source<D>,
    marker: PhantomData<fn(F) -> F>,
}

struct Source<D: QueryData>(D::Fetch, usize);

// SAFETY: It is only addresses, and only `lend` follows them, on the thread that got them.
unsafe impl<D: QueryData> Send for Source<D> {}
// SAFETY: As for `Send`.
unsafe impl<D: QueryData> Sync for Source<D> {}

impl<'w, D: QueryData, F> Single<'w, D, F> {
    /// The item, for instance to take a tuple apart.
    #[inline]
    pub fn into_inner(self) -> D::Item<'w> {
        self.item
    }

    /// # Safety
    ///
    /// As for `QueryData::item`.
    #[inline(always)]
    unsafe fn new(fetch: D::Fetch, row: usize) -> Self {
        // SAFETY: As the caller vouches.
        let item = unsafe { D::item(fetch, row) };
        Self { item, source: Source(fetch, row), marker: PhantomData }
    }
}

// SAFETY: The item has the access of its terms.
unsafe impl<D: QueryData, F: QueryFilter> Param for Single<'_, D, F> {
    type Item<'w> = Single<'w, D, F>;
    const NEED: Need = Need::Single(Term::All(&[D::TERM, F::TERM]));

    #[inline(always)]
    unsafe fn get<'w>(args: &mut Args<'w>) -> Self::Item<'w> {
        let Slot::Single(plan) = args.next_slot() else { misbound() };
        let (storage, version) = (args.scope.storage, args.scope.version);
        // SAFETY: The slot is bound for these terms and ready, and the caller has their access.
        unsafe {
            if let Some(mut cursor) = plan.plainly_first(storage, version) {
                return Single::new(D::fetch(&mut cursor), 0);
            }
            let (mut cursor, row) =
                first_row(storage, plan, version, args.scope.since, ShortName::of::<Self>);
            Single::new(D::fetch(&mut cursor), row)
        }
    }

    #[inline(always)]
    unsafe fn lend<'a>(single: &'a mut Self::Item<'_>, _chunk: usize) -> Self::Item<'a> {
        // SAFETY: The item that was made from this source is never used, and is borrowed for `'a`.
        unsafe { Single::new(single.source.0, single.source.1) }
    }
}

#[cold]
fn first_row<'w>(
    storage: &'w Storage,
    plan: &'w Plan,
    version: u64,
    since: u64,
    single: fn() -> ShortName,
) -> (Cursor<'w>, usize) {
    let view = View { storage, plan, filters: &NO_FILTERS, version, since };
    let Some(span) = view.spans().fused().next() else {
        panic!("`{}` no longer has a match", single())
    };
    let row = span.sparse().next().unwrap_or(span.rows.start);
    (span.cursor_for(Touch::Row(row)), row)
}

impl<'w, D: QueryData, F> Deref for Single<'w, D, F> {
    type Target = D::Item<'w>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.item
    }
}

impl<D: QueryData, F> DerefMut for Single<'_, D, F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.item
    }
}

impl<'w, D: QueryData<Item<'w>: fmt::Debug>, F> fmt::Debug for Single<'w, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.item.fmt(f)
    }
}
