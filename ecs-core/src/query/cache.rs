//! Queries on a world, outside systems. Their plans are kept by type.

use std::any::TypeId;
use std::cell::UnsafeCell;
use std::fmt;
use std::ops::Deref;

use super::{DynamicQuery, Filters, Plan, Query, QueryData, QueryFilter, QueryIter, QueryMask};
use crate::access::{Access, Claim, Owner, Parameter, Signature, Term, check_exactly, claims_of};
use crate::pool::Fence;
use crate::world::{Kernel, Version, World};

pub(super) struct Cached {
    pub(super) plan: Plan,
    pub(super) filters: Filters,
    /// Those of the types, then those of the run-time conditions.
    fences: Vec<Fence>,
    /// Those of the types.
    claims: Vec<Claim>,
}

struct SharedCached(UnsafeCell<Cached>);

/// A query's types, as a signature of one parameter.
pub(super) trait Described {
    const SIGNATURE: Signature;
}

impl<D: QueryData, F: QueryFilter> Described for (D, F) {
    const SIGNATURE: Signature = Signature {
        owner: Owner::Query,
        noun: "query",
        name: "",
        params: &[Parameter {
            name: "the query",
            access: Access::Query(Term::All(&[D::TERM, F::TERM])),
            keeper: None,
        }],
        filter: Term::All(&[]),
        mutates_self: false,
        keeps_ids: false,
    };
}

impl Cached {
    #[cold]
    #[track_caller]
    fn new(kernel: &Kernel, signature: &Signature) -> Self {
        if let Err(error) = check_exactly(signature, false) {
            panic!("{error}");
        }
        let Access::Query(term) = signature.params[0].access else {
            unreachable!("see `Described`")
        };
        let claims = claims_of(signature.params, signature.filter);
        let fences = kernel.fences_for(&claims);
        Self { plan: Plan::new(vec![term]), filters: Filters::default(), fences, claims }
    }

    /// Brings the plan up to date, and waits for the jobs that it conflicts with.
    #[inline]
    #[track_caller]
    pub(super) fn ready(&mut self, kernel: &Kernel, narrowed_by: Option<&DynamicQuery>) {
        if self.plan.narrow(narrowed_by) {
            self.fences.truncate(self.claims.len());
            self.fences.extend(kernel.fences_for(&self.plan.claims_of_conditions()));
        }
        self.plan.refresh(kernel.storage());
        kernel.wait_for(&self.fences);
    }
}

impl World {
    /// The cache entry of `D` and `F` for the use `Key`.
    #[inline]
    #[track_caller]
    pub(super) fn cached<D: QueryData, F: QueryFilter, Key: 'static>(
        &mut self,
    ) -> (&Kernel, &mut Cached) {
        let make = || Cached::new(&self.kernel, &<(D, F)>::SIGNATURE);
        (&self.kernel, self.caches.get_mut().get_or_insert(typeid::of::<(D, F, Key)>(), make))
    }

    #[inline]
    #[track_caller]
    fn open_query<D: QueryData, F: QueryFilter, Key: 'static>(
        &mut self,
        narrowed_by: Option<&DynamicQuery>,
    ) -> Query<'_, D, F> {
        let (kernel, cached) = self.cached::<D, F, Key>();
        cached.filters.reset();
        cached.ready(kernel, narrowed_by);
        // SAFETY: The plan is this world's for these types, which passed the check. Conflicting
        // jobs have finished, and the world stays borrowed.
        unsafe {
            Query::new(
                kernel.cell(0, &cached.claims),
                &cached.plan,
                Some(&mut cached.filters),
                false,
            )
        }
    }

    /// The entities that have the data `D` and pass the filter `F`, which may be `()`.
    ///
    /// # Panics
    ///
    /// If `D` writes a component that it also reads or writes elsewhere, or `F` excludes one that
    /// is required.
    #[inline]
    #[track_caller]
    pub fn query<D: QueryData, F: QueryFilter>(&mut self) -> Query<'_, D, F> {
        self.open_query::<D, F, ()>(None)
    }

    /// As [`query`](Self::query), for data that is only read. It takes a shared borrow, so any number of
    /// these and of calls such as [`get`](Self::get) can be in use at once.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component)] struct Position(f32);
    /// #[derive(Component)]
    /// struct Leash(Entity);
    ///
    /// fn lines(world: &World) -> Vec<(f32, f32)> {
    ///     let mut lines = Vec::new();
    ///     for (from, leash) in world.query_ref::<(&Position, &Leash), ()>() {
    ///         lines.extend(world.get::<Position>(leash.0).map(|to| (from.0, to.0)));
    ///     }
    ///     lines
    /// }
    ///
    /// let mut world = World::new();
    /// let post = world.spawn(Position(0.0));
    /// world.spawn((Position(2.0), Leash(post)));
    /// assert_eq!(lines(&world), [(2.0, 0.0)]);
    /// ```
    ///
    /// # Panics
    ///
    /// If `F` excludes a component that is required.
    #[inline]
    #[track_caller]
    pub fn query_ref<D: ReadOnlyData, F: QueryFilter>(&self) -> QueryRef<'_, D, F> {
        let cached = self.shared_cached(typeid::of::<QueryRef<'_, D, F>>(), &<(D, F)>::SIGNATURE);
        // SAFETY: The plan is this world's for these types, which only read. Their writers have
        // finished, and it takes `&mut self` to start another.
        QueryRef(unsafe {
            Query::new(self.kernel.cell(0, &cached.claims), &cached.plan, None, false)
        })
    }

    /// A cache entry that is ready, and that only shared borrows use.
    #[track_caller]
    fn shared_cached(&self, key: TypeId, signature: &Signature) -> &Cached {
        let make = || SharedCached(UnsafeCell::new(Cached::new(&self.kernel, signature)));
        let cached = self.caches.borrow_mut().get_or_insert_shared(key, make).0.get();
        // SAFETY: The entry is boxed, and is dropped only through `&mut self`. A plan goes out of date
        // only through `&mut self` too, so no borrow of one that is remains.
        let cached = unsafe {
            if !(*cached).plan.is_refreshed(self.kernel.storage()) {
                (*cached).plan.refresh(self.kernel.storage());
            }
            &*cached
        };
        self.kernel.wait_for(&cached.fences);
        cached
    }

    /// As [`query`](Self::query), with conditions that were built at run time.
    ///
    /// # Panics
    ///
    /// As for `query`.
    #[track_caller]
    pub fn query_with<D: QueryData>(&mut self, conditions: &DynamicQuery) -> Query<'_, D> {
        self.open_query::<D, (), DynamicQuery>(Some(conditions))
    }

    /// A test of archetypes against the filter `F`.
    #[track_caller]
    pub fn mask<F: QueryFilter>(&mut self) -> QueryMask<'_, F> {
        let (kernel, cached) = self.cached::<(), F, ()>();
        cached.plan.judge_archetypes(kernel.storage());
        QueryMask::new(kernel.storage(), &cached.plan)
    }
}

/// Query data that writes nothing, and so can come from a shared borrow of a world.
pub trait ReadOnlyData: QueryData<ReadOnly: IsUnchanged<Self>> {}

impl<D: QueryData<ReadOnly: IsUnchanged<D>>> ReadOnlyData for D {}

/// Holds if `Self`, which is `D` without its writes, is `D`. No other crate can name it.
#[diagnostic::on_unimplemented(
    message = "`query_ref` cannot fetch `{D}`, which may write",
    label = "a shared borrow of a world only reads",
    note = "to write, call `query` on a `&mut World`; to read an aspect `A`, fetch `ReadOnly<A>`"
)]
pub trait IsUnchanged<D: ?Sized> {}

impl<D> IsUnchanged<D> for D {}

/// A [`Query`] that only reads, from [`World::query_ref`]. It derefs to that.
pub struct QueryRef<'w, D, F = ()>(Query<'w, D, F>);

impl<D: QueryData, F: QueryFilter> QueryRef<'_, D, F> {
    /// Makes "changed" mean "after `version`". Without it everything has changed.
    #[must_use]
    pub fn since(mut self, version: Version) -> Self {
        self.0.set_since(version);
        self
    }
}

impl<'w, D, F> Deref for QueryRef<'w, D, F> {
    type Target = Query<'w, D, F>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'w, D: QueryData, F: QueryFilter> IntoIterator for QueryRef<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = QueryIter<'w, D>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for &'a QueryRef<'_, D, F> {
    type Item = super::ReadItem<'a, D>;
    type IntoIter = QueryIter<'a, D::ReadOnly>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<D: QueryData, F: QueryFilter> fmt::Debug for QueryRef<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
