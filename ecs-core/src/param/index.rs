//! [`Index`]: entities by the key of a component.

use std::fmt;
use std::ops::RangeBounds;
use std::sync::{Arc, OnceLock};

use super::custom::{Batches, CallInfo, Param, ParamState};
use super::fetch::ItemOf;
use super::run::Setup;
use crate::access::Channel;
use crate::component::link::{Many, One};
use crate::component::{ComponentType, KeyKind};
use crate::entity::Entity;
use crate::query::{Lookup, Query, QueryFilter, View, With};
use crate::state::keeps_nothing;
use crate::storage::index::{Entries, Find, InOrder, IndexOf, Indexed, Items, Keys};
use crate::util::name::ShortName;
use crate::world::World;

/// Finds entities by the key of `T`. It answers as a scan of `Query<(Entity, &T), F>` would, with equal keys in the
/// order of their ids.
///
/// It reads `T`, and catches up with any write when it is next borrowed.
///
/// ```
/// # use ecs_core::prelude::*;
/// #[derive(Component)]
/// struct Cell(#[index] [i32; 2]);
///
/// #[derive(Component)]
/// struct Crowd(usize);
///
/// #[system(parallel)]
/// fn count_neighbours(cell: &Cell, crowd: &mut Crowd, cells: Index<Cell>) {
///     crowd.0 = cells.count(&cell.0) - 1;
/// }
///
/// # let mut world = World::new();
/// let sheep = world.spawn_batch((0..3).map(|_| (Cell([0, 0]), Crowd(0))));
/// world.run_system(CountNeighboursSystem)?;
/// assert_eq!(world.get::<Crowd>(sheep[0]).unwrap().0, 2);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Index<'w, T: Indexed, F = ()> {
    keys: Held<'w, T>,
    matching: Query<'w, (), (With<T>, F)>,
    /// As `all_match` says.
    is_exact: bool,
}

/// Whether the index has just the entities that match, so that none of its entries needs a test.
fn all_match<T: Indexed>(keys: &Keys<T>, matching: View<'_>) -> bool {
    T::SPEC.options.relations.key != KeyKind::Unique && matching.plain_count() == Some(keys.len)
}

enum Held<'w, T: Indexed> {
    Lent(&'w Keys<T>),
    Own(Arc<Keys<T>>),
}

/// What `get` gives: an `Option` for a unique key, and otherwise the iterator.
#[allow(missing_docs, reason = "it is not for users")]
pub trait Found {
    type Of<I: Iterator>;

    fn of<I: Iterator>(found: I) -> Self::Of<I>;
}

impl Found for One {
    type Of<I: Iterator> = Option<I::Item>;

    #[inline]
    fn of<I: Iterator>(mut found: I) -> Option<I::Item> {
        found.next()
    }
}

impl Found for Many {
    type Of<I: Iterator> = I;

    #[inline]
    fn of<I: Iterator>(found: I) -> I {
        found
    }
}

impl<T: Indexed, F: QueryFilter> Index<'_, T, F> {
    #[inline(always)]
    fn matches<'a>(
        &'a self,
        find: impl FnOnce(&'a T::Store) -> Items<'a, <T::Store as Entries>::Entry>,
    ) -> Matches<'a, T> {
        let keys = match &self.keys {
            Held::Lent(keys) => *keys,
            Held::Own(keys) => keys,
        };
        Matches {
            entries: find(&keys.store),
            matching: self.matching.view(),
            is_exact: self.is_exact,
        }
    }

    /// The entities with this key: an iterator, or for a `unique` key an `Option`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// struct Square(#[index] [i32; 2]);
    ///
    /// let [wolf, sheep, _] = [[1, 0], [1, 0], [5, 5]].map(|at| world.spawn(Square(at)));
    /// let board = world.index::<Square, ()>();
    /// assert!(board.get(&[1, 0]).eq([wolf, sheep]));
    /// assert_eq!(board.count(&[2, 2]), 0);
    /// ```
    #[inline]
    pub fn get<Q: ?Sized>(&self, key: &Q) -> <T::Arity as Found>::Of<Matches<'_, T>>
    where
        T::Store: Find<Q>,
        T::Arity: Found,
    {
        T::Arity::of(self.matches(|store| store.find(key)))
    }

    /// The number of entities with this key.
    ///
    /// See [`get`](Self::get) for an example.
    #[inline]
    pub fn count<Q: ?Sized>(&self, key: &Q) -> usize
    where
        T::Store: Find<Q>,
    {
        self.matches(|store| store.find(key)).count()
    }

    /// The entities whose `ordered` keys lie in a range, from the lowest on. Call `rev` to start with the highest.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// struct Points(#[index(ordered)] u32);
    ///
    /// let [ann, _, cat] = [70, 20, 90].map(|points| world.spawn(Points(points)));
    /// assert!(world.index::<Points, ()>().range(50..).rev().eq([cat, ann]));
    /// ```
    #[inline]
    pub fn range(&self, keys: impl RangeBounds<T::Key>) -> Matches<'_, T>
    where
        T::Store: InOrder<T::Key>,
    {
        self.matches(|store| store.range(keys.start_bound(), keys.end_bound()))
    }
}

/// An index may have entities that are gone, and a unique one has prefabs, which hold no key.
#[inline(always)]
fn lists<T: Indexed>(matching: &View<'_>, entity: Entity) -> bool {
    let is_prefab = || matching.storage.row_of(entity).is_some_and(|(table, _)| table.flags.prefab);
    matching.has(entity)
        && !(const { matches!(T::SPEC.options.relations.key, KeyKind::Unique) } && is_prefab())
}

impl<T: Indexed, F> fmt::Debug for Index<'_, T, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", ShortName::of::<Self>())
    }
}

/// The entities that an [`Index`] has found.
#[must_use = "an iterator does nothing until it is consumed"]
pub struct Matches<'a, T: Indexed> {
    entries: Items<'a, <T::Store as Entries>::Entry>,
    matching: View<'a>,
    is_exact: bool,
}

impl<T: Indexed> Iterator for Matches<'_, T> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        self.entries
            .by_ref()
            .map(T::Store::entity)
            .find(|&entity| self.is_exact || lists::<T>(&self.matching, entity))
    }

    #[inline]
    fn fold<B, G: FnMut(B, Entity) -> B>(self, sum: B, step: G) -> B {
        self.entries
            .map(T::Store::entity)
            .filter(|&entity| self.is_exact || lists::<T>(&self.matching, entity))
            .fold(sum, step)
    }
}

impl<T: Indexed> DoubleEndedIterator for Matches<'_, T> {
    #[inline]
    fn next_back(&mut self) -> Option<Entity> {
        self.entries
            .by_ref()
            .map(T::Store::entity)
            .rfind(|&entity| self.is_exact || lists::<T>(&self.matching, entity))
    }
}

impl<T: Indexed> fmt::Debug for Matches<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Matches").finish_non_exhaustive()
    }
}

impl<T: Indexed, F: QueryFilter + 'static> Param for Index<'_, T, F> {
    type Source = (Query<'static, (), (With<T>, F)>, Lookup<'static, &'static T>);
    type State = IndexState<T>;
    type Item<'w> = Index<'w, T, F>;
    const CHANNEL: Channel = Channel::Index(ComponentType::of::<T>());
    const COUNTS_CHUNKS: bool = false;

    #[inline(always)]
    fn get<'w>(
        (matching, values): ItemOf<'w, Self::Source>,
        state: &'w IndexState<T>,
        (): &'w mut (),
        call: CallInfo,
    ) -> Index<'w, T, F> {
        let catch_up = || {
            let (values, now) = values.readable();
            let keys = state.index.keys(values, now, &[]);
            (all_match(&keys, matching.view()), keys)
        };
        // A system may write between two borrows, through `OneOf`.
        let (is_exact, keys) = if call.batch.is_some() {
            let (is_exact, keys) = state.of_run.get_or_init(catch_up);
            (*is_exact, Held::Lent(keys))
        } else {
            let (is_exact, keys) = catch_up();
            (is_exact, Held::Own(keys))
        };
        Index { keys, matching, is_exact }
    }
}

/// The index, and its keys for the length of one job.
pub struct IndexState<T: Indexed> {
    index: Arc<IndexOf<T>>,
    of_run: OnceLock<(bool, Arc<Keys<T>>)>,
}

keeps_nothing!([T: Indexed] IndexState<T>);

impl<T: Indexed> ParamState for IndexState<T> {
    type Batch = ();
    type Output = ();

    fn new(setup: &mut Setup<'_>) -> Self {
        Self { index: setup.core.storage().index(), of_run: OnceLock::new() }
    }

    fn fork(&self) -> Option<Self> {
        Some(Self { index: Arc::clone(&self.index), of_run: OnceLock::new() })
    }

    fn end(&mut self, _: Batches<'_, ()>, (): ()) {
        self.of_run.take();
    }

    fn abort(&mut self, _: Batches<'_, ()>) {
        self.of_run.take();
    }
}

impl World {
    /// Finds the entities that pass the filter `F`, which may be `()`, by the key of `T`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// #[derive(Component)]
    /// struct Name(#[index(unique)] String);
    ///
    /// let mut world = World::new();
    /// let gate = world.spawn(Name("north gate".into()));
    /// assert_eq!(world.index::<Name, ()>().get("north gate"), Some(gate));
    /// ```
    #[track_caller]
    pub fn index<T: Indexed, F: QueryFilter>(&mut self) -> Index<'_, T, F> {
        // The next call can then tell the writes before this one from those after it.
        self.checkpoint();
        let values = self.readable(ComponentType::of::<T>());
        let keys = values.storage.index::<T>().keys(values, self.core.version(), &[]);
        let matching = self.query();
        Index { is_exact: all_match(&keys, matching.view()), keys: Held::Own(keys), matching }
    }
}
