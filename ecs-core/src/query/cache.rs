//! Queries on a world, outside systems. Their query states are kept by type.

use std::any::TypeId;
use std::cell::UnsafeCell;
use std::fmt;
use std::ops::Deref;

use super::{
    DynamicQuery, Filters, Query, QueryData, QueryFilter, QueryIter, QueryMask, QueryState,
    check_mask,
};
use crate::access::{
    Access, AccessItem, LoopHints, Owner, Parameter, Signature, Term, accesses_of, check_exactly,
};
use crate::error::Error;
use crate::pool::AccessId;
use crate::world::{Version, World, WorldCore};

pub(super) struct Cached {
    pub(super) query_state: QueryState,
    pub(super) filters: Filters,
    /// Those of the types, then those of the run-time conditions.
    access_ids: Vec<AccessId>,
    /// Those of the types.
    accesses: Vec<AccessItem>,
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
            clone_fn: None,
            codec: None,
        }],
        filter: Term::All(&[]),
        mutates_self: false,
        keeps_ids: &[],
        loop_hints: LoopHints::NONE,
    };
}

impl Cached {
    #[cold]
    #[track_caller]
    fn new(core: &WorldCore, signature: &Signature) -> Self {
        if let Err(error) = check_exactly(signature, false) {
            panic!("{error}");
        }
        let Access::Query(term) = signature.params[0].access else {
            unreachable!("see `Described`")
        };
        let accesses = accesses_of(signature.params, signature.filter);
        let access_ids = core.access_ids(&accesses);
        Self {
            query_state: QueryState::new(vec![term]),
            filters: Filters::default(),
            access_ids,
            accesses,
        }
    }

    #[inline]
    #[track_caller]
    fn check_local(&self, core: &WorldCore) {
        if let Some(ty) = self.query_state.local.filter(|_| core.activity.is_simulating) {
            panic!("{}", Error::reads_local(ty));
        }
    }

    /// Brings the query state up to date, and waits for the jobs that it conflicts with.
    #[inline]
    #[track_caller]
    pub(super) fn ready(&mut self, core: &WorldCore, narrowed_by: Option<&DynamicQuery>) {
        self.check_local(core);
        if self.query_state.narrow(narrowed_by) {
            self.access_ids.truncate(self.accesses.len());
            self.access_ids.extend(core.access_ids(&self.query_state.accesses_of_conditions()));
        }
        self.query_state.refresh(core.storage());
        core.wait_for(&self.access_ids);
    }
}

impl World {
    /// The cache entry of `D` and `F` for the use `Key`.
    #[inline]
    #[track_caller]
    pub(super) fn cached<D: QueryData, F: QueryFilter, Key: 'static>(
        &mut self,
    ) -> (&WorldCore, &mut Cached) {
        let make = || Cached::new(&self.core, &<(D, F)>::SIGNATURE);
        (&self.core, self.caches.get_mut().get_or_insert(typeid::of::<(D, F, Key)>(), make))
    }

    #[inline]
    #[track_caller]
    fn open_query<D: QueryData, F: QueryFilter, Key: 'static>(
        &mut self,
        narrowed_by: Option<&DynamicQuery>,
    ) -> Query<'_, D, F> {
        let (core, cached) = self.cached::<D, F, Key>();
        cached.filters.reset();
        cached.ready(core, narrowed_by);
        // SAFETY: The query state is this world's for these types, which passed the check. Conflicting
        // jobs have finished, and the world stays borrowed.
        unsafe {
            Query::new(
                core.cell(0, &cached.accesses),
                &cached.query_state,
                Some(&mut cached.filters),
                false,
            )
        }
    }

    /// The entities that have the data `D` and pass the filter `F`, which may be `()`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn((Health(10), Burning));
    /// for health in world.query::<&mut Health, With<Burning>>() {
    ///     health.0 -= 1;
    /// }
    /// assert_eq!(world.get(orc), Some(&Health(9)));
    /// ```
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
        // SAFETY: The query state is this world's for these types, which only read. Their writers have
        // finished, and it takes `&mut self` to start another.
        QueryRef(unsafe {
            Query::new(self.core.cell(0, &cached.accesses), &cached.query_state, None, false)
        })
    }

    /// A cache entry that is ready, and that only shared borrows use.
    #[track_caller]
    fn shared_cached(&self, key: TypeId, signature: &Signature) -> &Cached {
        let make = || SharedCached(UnsafeCell::new(Cached::new(&self.core, signature)));
        let cached = self.caches.borrow_mut().get_or_insert_shared(key, make).0.get();
        // SAFETY: The entry is boxed, and is dropped only through `&mut self`. A query state goes out of date
        // only through `&mut self` too, so no borrow of one that is remains.
        let cached = unsafe {
            if !(*cached).query_state.is_refreshed(self.core.storage()) {
                (*cached).query_state.refresh(self.core.storage());
            }
            &*cached
        };
        cached.check_local(&self.core);
        self.core.wait_for(&cached.access_ids);
        cached
    }

    /// As [`query`](Self::query), with conditions that were built at run time.
    ///
    /// See [`DynamicQuery`](crate::DynamicQuery) for an example.
    ///
    /// # Panics
    ///
    /// As for `query`.
    #[track_caller]
    pub fn query_with<D: QueryData>(&mut self, conditions: &DynamicQuery) -> Query<'_, D> {
        self.open_query::<D, (), DynamicQuery>(Some(conditions))
    }

    /// A test of archetypes against the filter `F`.
    ///
    /// See [`QueryMask`](crate::QueryMask) for an example.
    #[track_caller]
    pub fn mask<F: QueryFilter>(&mut self) -> QueryMask<'_, F> {
        const { check_mask(F::TERM) };
        let (core, cached) = self.cached::<(), F, ()>();
        cached.query_state.judge_archetypes(core.storage());
        QueryMask::new(core.storage(), &cached.query_state)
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
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// let drawn = world.checkpoint();
    /// assert!(world.query_ref::<&Health, Changed<Health>>().since(drawn).is_empty());
    /// world.set(orc, Health(7))?;
    /// assert!(world.query_ref::<&Health, Changed<Health>>().since(drawn).contains(orc));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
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
    type IntoIter = QueryIter<'w, D, F::Order>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for &'a QueryRef<'_, D, F> {
    type Item = super::ReadItem<'a, D>;
    type IntoIter = QueryIter<'a, D::ReadOnly, F::Order>;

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
