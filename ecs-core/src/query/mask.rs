//! Tests archetypes against a filter, without borrowing any data.

use std::fmt;
use std::marker::PhantomData;

use super::Chunk;
use super::state::QueryState;
use crate::access::{Sort, Term};
use crate::entity::Entity;
use crate::storage::Storage;

/// Tells in constant time whether an archetype passes the filter `F`. Enabled bits and versions
/// play no part, so it conflicts with no other parameter and waits for no job.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
/// # let mut world = World::new();
/// use ecs_core::QueryMask;
///
/// let [orc, rock] = [world.spawn(Enemy), world.spawn(())];
/// let hostile: QueryMask<With<Enemy>> = world.mask();
/// assert!(hostile.matches(orc) && !hostile.matches(rock));
/// ```
pub struct QueryMask<'w, F> {
    storage: &'w Storage,
    query_state: &'w QueryState,
    marker: PhantomData<fn() -> F>,
}

/// Fails the build unless archetypes alone decide a filter.
pub(crate) const fn check_mask(filter: Term) -> Term {
    assert!(
        filter.count(Sort::Local) == 0,
        "a mask tests archetypes, and a local component is in none\nhelp: take a `Lookup<(), F>`, and call `contains`"
    );
    filter
}

impl<'w, F> QueryMask<'w, F> {
    pub(crate) fn new(storage: &'w Storage, query_state: &'w QueryState) -> Self {
        Self { storage, query_state, marker: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn retype<G>(self) -> QueryMask<'w, G> {
        QueryMask::new(self.storage, self.query_state)
    }

    /// Whether the entity exists and its archetype passes.
    #[inline]
    pub fn matches(&self, entity: Entity) -> bool {
        self.storage.row_of(entity).is_some_and(|(table, _)| self.query_state.fits(table.archetype))
    }

    /// Whether the archetype of a chunk of this world passes.
    #[inline]
    pub fn matches_chunk(&self, chunk: &Chunk<'_>) -> bool {
        self.query_state.fits(chunk.table.archetype)
    }
}

impl<F> Clone for QueryMask<'_, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for QueryMask<'_, F> {}

impl<F> fmt::Debug for QueryMask<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", crate::util::name::ShortName::of::<Self>())
    }
}
