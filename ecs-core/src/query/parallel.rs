//! Blocking parallel work on a query, which may borrow from the caller.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::borrow::{check_unordered, chunks_of};
use super::bounds::{MAX_BATCHES, batches_for};
use super::view::Finder;
use super::{
    BatchBounds, Chunk, ChunkData, Query, QueryData, QueryFilter, QueryIter, ReadItem, Touch, View,
};
use crate::entity::Entity;
use crate::isa::{self, OfClosure};
use crate::pool::Parts;

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    #[track_caller]
    fn parallel_view(&self) -> View<'_> {
        let view = self.view();
        if let Some(ty) = view.query_state.managed {
            panic!(
                "cannot use `{ty}` in parallel: it is managed\nhelp: loop over `iter_mut` instead"
            );
        }
        view
    }

    /// The view with its batches. `ranked` is as for `View::cut`.
    #[track_caller]
    fn batches(&self, ranked: bool, bounds: &mut BatchBounds) -> View<'_> {
        let view = self.parallel_view();
        view.cut(batches_for(self.workers().threads()), ranked, bounds);
        view
    }

    /// Calls `body` with each item, on all threads and so in no order, and waits for it.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
    /// # let mut world = World::new();
    /// let heights = vec![3.0, 5.0]; // unlike a job, the loop can borrow this
    /// let goat = world.spawn(Position(1.0));
    /// world.query::<&mut Position, ()>().par_for_each(|position| {
    ///     position.0 = heights[position.0 as usize];
    /// });
    /// assert_eq!(world.get(goat), Some(&Position(5.0)));
    /// ```
    ///
    /// # Panics
    ///
    /// If `D` has a managed component, or `body` panics.
    #[track_caller]
    pub fn par_for_each(&mut self, body: impl Fn(D::Item<'_>) + Sync) {
        let (workers, mut bounds) = (self.workers(), BatchBounds::new());
        let view = self.batches(false, &mut bounds);
        workers.run_each(bounds.len() - 1, &|_, batch| {
            // SAFETY: The query is borrowed exclusively, and no two batches share a chunk.
            let items = unsafe {
                QueryIter::<D>::new(view.spans_between(bounds[batch], bounds[batch + 1]))
            };
            isa::run::<OfClosure>(
                false,
                #[inline(always)]
                || {
                    items.fold(
                        (),
                        #[inline(always)]
                        |(), item| body(item),
                    )
                },
            );
        });
    }

    /// Calls `body` with each chunk and its columns, on all threads, and waits for it.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let units = world.spawn_batch((0..1000).map(|_| Health(1)));
    /// world.query::<&mut Health, ()>().par_for_each_chunk(|_, healths| healths.fill(Health(10)));
    /// assert_eq!(world.get(units[999]), Some(&Health(10)));
    /// ```
    ///
    /// # Panics
    ///
    /// If `body` panics.
    #[track_caller]
    pub fn par_for_each_chunk(&mut self, body: impl Fn(Chunk<'_>, D::Columns<'_>) + Sync)
    where
        D: ChunkData,
    {
        const { check_unordered::<F>() };
        let (workers, mut bounds) = (self.workers(), BatchBounds::new());
        let view = self.batches(false, &mut bounds);
        workers.run_each(bounds.len() - 1, &|_, batch| {
            // SAFETY: The query is borrowed exclusively, and no two batches share a chunk.
            let chunks = unsafe {
                chunks_of::<D>(view, view.spans_between(bounds[batch], bounds[batch + 1]))
            };
            chunks.for_each(|(chunk, columns)| body(chunk, columns));
        });
    }

    /// Replaces the contents of `output` by what `body` returns for each item, in the order of
    /// [`iter`](Self::iter). It runs on all threads, and waits for them.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
    /// # let mut world = World::new();
    /// world.spawn_batch([Position(1.0), Position(7.0)]);
    /// let (camera, mut distances) = (3.0, Vec::new());
    /// world.query::<&Position, ()>().par_fill(&mut distances, |it| (it.0 - camera).abs());
    /// assert_eq!(distances, [2.0, 4.0]);
    /// ```
    ///
    /// # Panics
    ///
    /// If `D` has a managed component, or `body` panics. `output` is empty then.
    #[track_caller]
    pub fn par_fill<T: Send>(
        &mut self,
        output: &mut Vec<T>,
        body: impl Fn(D::Item<'_>) -> T + Sync,
    ) {
        let (workers, mut bounds) = (self.workers(), BatchBounds::new());
        let view = self.batches(true, &mut bounds);
        let order = view.order();
        if let Some(order) = &order {
            let batches =
                if view.query_state.writes_bits { 1 } else { batches_for(workers.threads()) };
            order.cut(batches, &mut bounds, &mut Vec::new());
        }
        let count = bounds[bounds.len() - 1].rank;
        output.clear();
        output.reserve(count);
        let places = Parts::new(&mut output.spare_capacity_mut()[..count]);
        let finished = Mutex::new(SmallVec::<[Filled<'_, T>; MAX_BATCHES]>::new());
        workers.run_each(bounds.len() - 1, &|_, batch| {
            let (from, to) = (bounds[batch], bounds[batch + 1]);
            // SAFETY: The query is borrowed exclusively, and no two batches share a rank, a row or a word of bits.
            let (items, places) = unsafe {
                (
                    QueryIter::<D>::new(view.spans_in(order.as_deref(), from, to)),
                    places.take(from.rank..to.rank),
                )
            };
            let mut filled = Filled { places, len: 0 };
            items.for_each(|item| {
                filled.places[filled.len].write(body(item));
                filled.len += 1;
            });
            assert!(filled.len == filled.places.len(), "the rows were counted");
            finished.lock().push(filled);
        });
        finished.into_inner().into_iter().for_each(std::mem::forget);
        // SAFETY: No batch panicked, so each has filled all its places, and none of those was dropped.
        unsafe { output.set_len(count) };
    }

    /// Lets many threads write to entities of their choosing, as long as no entity is taken twice.
    ///
    /// See [`Distinct`](crate::Distinct) for an example.
    ///
    /// # Panics
    ///
    /// If `D` has a managed component or `EnabledMut`, or writes a `T` that `F` tests with
    /// `Changed<T>` inside `Or`.
    #[track_caller]
    pub fn distinct(&mut self) -> Distinct<'_, D> {
        let view = self.parallel_view();
        assert!(
            !view.query_state.writes_bits,
            "`distinct` cannot write enabled bits: entities share their words"
        );
        if let Some(ty) = view.query_state.tests_own_writes {
            panic!(
                "`distinct` cannot have `Changed<{ty}>` inside `Or`: writing one entity would make others match"
            );
        }
        let (round, mut taken) = std::mem::take(&mut *view.query_state.taken.lock());
        let round = round.checked_add(2).unwrap_or_else(|| {
            taken.iter_mut().for_each(|mark| *mark.get_mut() = 0);
            2
        });
        let (places, offset) = view.storage.slots().dense_places();
        taken.resize_with(taken.len().max(places), AtomicU8::default);
        let finder = Finder::new(view.storage, view.query_state);
        Distinct { view, finder, round, taken, offset, marker: PhantomData }
    }
}

/// The values that one batch of `par_fill` has made. It drops them if any batch panics.
struct Filled<'a, T> {
    places: &'a mut [MaybeUninit<T>],
    len: usize,
}

impl<T> Drop for Filled<'_, T> {
    fn drop(&mut self) {
        // SAFETY: `len` is raised only after a place is written, and the vector does not count them.
        unsafe { self.places[..self.len].assume_init_drop() }
    }
}

/// Hands out the items of a [`Query`] by entity, each at most once, to any number of threads.
///
/// ```
/// # use ecs_core::Workers;
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// # #[derive(Component)] struct Wounded(Vec<Entity>);
/// #[system]
/// fn heal(wounded: Single<&Wounded>, mut health: Lookup<&mut Health>, workers: Workers) {
///     let health = health.distinct();
///     workers.for_each_range(wounded.0.len(), 256, |range| {
///         for &entity in &wounded.0[range] {
///             if let Some(health) = health.take(entity) {
///                 health.0 += 1;
///             }
///         }
///     });
/// }
///
/// # let mut world = World::new();
/// let orc = world.spawn(Health(1));
/// world.spawn(Wounded(vec![orc]));
/// world.run_system(HealSystem)?;
/// assert_eq!(world.single::<Health>()?.0, 2);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Distinct<'a, D> {
    view: View<'a>,
    finder: Finder<'a>,
    /// An entity is taken if its mark equals this, and has been read if it is one less. Older marks
    /// are lower still.
    round: u8,
    taken: Vec<AtomicU8>,
    /// What wraps an index around to its place there.
    offset: u32,
    marker: PhantomData<fn(D) -> D>,
}

impl<'a, D: QueryData> Distinct<'a, D> {
    /// The item of an entity, if it matches the query.
    ///
    /// # Panics
    ///
    /// If the entity has been taken or [read](Self::read) before.
    #[inline(always)]
    #[track_caller]
    pub fn take(&self, entity: Entity) -> Option<D::Item<'a>> {
        // SAFETY: The finder was made for this view.
        let (mut cursor, row) = unsafe { self.finder.find(self.view, entity, Touch::Contended) }?;
        // Of two swaps, one sees the other's mark, whatever the ordering.
        if self.taken[entity.index().wrapping_add(self.offset) as usize].swap(self.round, Relaxed)
            >= self.round - 1
        {
            taken_twice(entity);
        }
        // SAFETY: The query is borrowed exclusively, and this row is handed out only now.
        Some(unsafe { D::item(D::fetch(&mut cursor), row) })
    }

    /// The read-only item of an entity, if it matches the query. It can be read again, but no longer
    /// be taken.
    ///
    /// # Panics
    ///
    /// If the entity has been taken.
    #[inline(always)]
    #[track_caller]
    pub fn read(&self, entity: Entity) -> Option<ReadItem<'a, D>> {
        // SAFETY: The finder was made for this view.
        let (mut cursor, row) = unsafe { self.finder.find(self.view, entity, Touch::Contended) }?;
        // Once the mark says "read", every `take` fails, whether it is seen here or made here.
        let (mark, read) =
            (&self.taken[entity.index().wrapping_add(self.offset) as usize], self.round - 1);
        if mark.load(Relaxed) != read && mark.fetch_max(read, Relaxed) == self.round {
            taken_twice(entity);
        }
        // SAFETY: The query is borrowed exclusively, and this row is never handed out for writing.
        Some(unsafe { D::ReadOnly::item(D::ReadOnly::fetch(&mut cursor), row) })
    }
}

#[cold]
#[track_caller]
fn taken_twice(entity: Entity) -> ! {
    panic!("{entity} was taken twice from one `Distinct`, or both taken and read")
}

impl<D> Drop for Distinct<'_, D> {
    fn drop(&mut self) {
        *self.view.query_state.taken.lock() = (self.round, std::mem::take(&mut self.taken));
    }
}

impl<D> fmt::Debug for Distinct<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Distinct").finish_non_exhaustive()
    }
}
