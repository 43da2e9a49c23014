//! Queries that are described at run time.

use std::sync::Arc;

use super::QueryFilter;
use super::matcher::Matcher;
use crate::access::{Sort, Term};

/// Collects conditions for a [`DynamicQuery`].
///
/// ```
/// use ecs_core::QueryBuilder;
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// # #[derive(Component)] struct Burning;
/// # #[derive(Component)] struct Poisoned;
/// # let mut world = World::new();
/// world.spawn((Health(10), Burning));
/// world.spawn((Health(10), Poisoned));
///
/// let poison_hurts = false;
/// let mut builder = QueryBuilder::new().any::<With<Burning>>();
/// if poison_hurts {
///     builder = builder.any::<With<Poisoned>>();
/// }
/// let hurting = builder.build();
/// assert_eq!(world.query_with::<&mut Health>(&hurting).count(), 1);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct QueryBuilder {
    all: Vec<Term>,
    any: Vec<Term>,
}

impl QueryBuilder {
    /// No conditions yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a filter that must hold.
    pub fn all<F: QueryFilter>(mut self) -> Self {
        self.all.push(const { plain::<F>() });
        self
    }

    /// Adds a filter to those of which at least one must hold.
    pub fn any<F: QueryFilter>(mut self) -> Self {
        self.any.push(const { plain::<F>() });
        self
    }

    /// Finishes the description.
    pub fn build(self) -> DynamicQuery {
        let any = Vec::from_iter((!self.any.is_empty()).then_some(self.any));
        DynamicQuery(Arc::new([Alternative { all: self.all, any }]))
    }
}

/// One way to match: all of `all` hold, and one of each list in `any`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Alternative {
    all: Vec<Term>,
    any: Vec<Vec<Term>>,
}

/// Conditions that were put together at run time. It belongs to no world, and is cheap to clone.
///
/// Add it to a query with [`World::query_with`](crate::World::query_with), to a job with
/// [`Jobs::with_query`](crate::Jobs::with_query), or to a whole-query change with
/// [`Selection::with_query`](crate::Selection::with_query). Build it once and keep it: each of
/// these remembers its matches for up to 64 that are kept.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Poisoned;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
/// # let mut world = World::new();
/// use ecs_core::QueryBuilder;
///
/// world.spawn((Health(10), Burning));
/// world.spawn((Health(10), Burning, Poisoned));
/// world.spawn((Health(10), Poisoned));
///
/// let burning = QueryBuilder::new().all::<With<Burning>>().build();
/// let poisoned = QueryBuilder::new().all::<With<Poisoned>>().build();
/// assert_eq!(world.query_with::<&Health>(&burning.or(&poisoned)).count(), 3);
/// assert_eq!(world.query_with::<&Health>(&burning.and(&poisoned)).count(), 1);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DynamicQuery(Arc<[Alternative]>);

impl DynamicQuery {
    /// Matches the entities that either matches, each once.
    #[must_use]
    pub fn or(&self, other: &Self) -> Self {
        Self(self.0.iter().chain(other.0.iter()).cloned().collect())
    }

    /// Matches the entities that meet the conditions of both. A setting such as `IncludePrefabs` holds
    /// for the result if either has it.
    #[must_use]
    pub fn and(&self, other: &Self) -> Self {
        let both = |ours: &Alternative, theirs: &Alternative| Alternative {
            all: [&ours.all[..], &theirs.all].concat(),
            any: [&ours.any[..], &theirs.any].concat(),
        };
        let pairs = self.0.iter().flat_map(|ours| other.0.iter().map(|theirs| both(ours, theirs)));
        Self(pairs.collect())
    }

    /// Adds these conditions to those that are there.
    pub(crate) fn add_to(&self, conditions: &mut Option<Self>) {
        *conditions = Some(conditions.as_ref().map_or_else(|| self.clone(), |it| it.and(self)));
    }

    /// Whether this is not its last copy.
    pub(super) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self == other
    }

    pub(super) fn matchers(&self, typed: &[Term]) -> Vec<Matcher> {
        self.0
            .iter()
            .map(|part| Matcher::new([typed, &part.all].concat(), part.any.clone()))
            .collect()
    }

    /// Each condition, and whether an entity can match without it.
    pub(super) fn terms(&self) -> impl Iterator<Item = (Term, bool)> {
        let is_union = self.0.len() > 1;
        self.0.iter().flat_map(move |part| {
            let all = part.all.iter().map(move |&term| (term, is_union));
            all.chain(part.any.iter().flatten().map(|&term| (term, true)))
        })
    }
}

/// Matches every entity that is not hidden.
impl Default for DynamicQuery {
    fn default() -> Self {
        QueryBuilder::new().build()
    }
}

const fn plain<F: QueryFilter>() -> Term {
    assert!(
        F::TERM.count(Sort::Reader) + F::TERM.count(Sort::Join) + F::TERM.count(Sort::Order) == 0,
        "a query that is built at run time cannot hold `Added`, `Entered`, a join or an order\nhelp: put that in the \
         filter of the job or selection that it narrows"
    );
    assert!(
        F::TERM.count(Sort::Local) == 0,
        "a query that is built at run time cannot name a local component\nhelp: put that in the filter of the job or \
         selection that it narrows"
    );
    F::TERM
}
