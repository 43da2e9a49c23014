//! Queries on a world, outside systems. Their plans are kept by type.

use std::any::TypeId;

use super::{DynamicQuery, Filters, Plan, Query, QueryData, QueryFilter, QueryMask, Scope};
use crate::access::{Need, Owner, Parameter, Signature, Term, check_exactly, claims_of};
use crate::pool::Fence;
use crate::world::{Kernel, World};

pub(super) struct Cached {
    pub(super) plan: Plan,
    pub(super) filters: Filters,
    /// Those of the types, then those of the run-time conditions.
    fences: Vec<Fence>,
    typed_fences: usize,
}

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
            need: Need::Query(Term::All(&[D::TERM, F::TERM])),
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
        let Need::Query(term) = signature.params[0].need else { unreachable!("see `Described`") };
        let fences = kernel.fences_for(&claims_of(signature.params, signature.filter));
        Self {
            plan: Plan::new(vec![term]),
            filters: Filters::default(),
            typed_fences: fences.len(),
            fences,
        }
    }

    /// Brings the plan up to date, and waits for the jobs that it conflicts with.
    #[inline]
    #[track_caller]
    pub(super) fn ready(&mut self, kernel: &Kernel, narrowed_by: Option<&DynamicQuery>) {
        if self.plan.narrow(narrowed_by) {
            self.fences.truncate(self.typed_fences);
            self.fences.extend(kernel.fences_for(&self.plan.claims_of_conditions()));
        }
        self.plan.refresh(kernel.storage());
        kernel.wait_for(&self.fences);
    }
}

impl Kernel {
    /// For work on the main thread.
    #[inline(always)]
    pub(crate) fn scope(&self, since: u64) -> Scope<'_> {
        Scope {
            storage: self.storage(),
            workers: self.pool().workers(),
            version: self.version,
            since,
        }
    }
}

impl World {
    /// The cache entry of `D` and `F` for the use `Key`.
    #[inline]
    #[track_caller]
    pub(super) fn cached<D: QueryData, F: QueryFilter, Key: 'static>(
        &mut self,
    ) -> (&Kernel, &mut Cached) {
        let key: TypeId = typeid::of::<(D, F, Key)>();
        (
            &self.kernel,
            self.attachments.get_or_insert(key, || Cached::new(&self.kernel, &<(D, F)>::SIGNATURE)),
        )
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
        unsafe { Query::new(kernel.scope(0), &cached.plan, &mut cached.filters, false) }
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
