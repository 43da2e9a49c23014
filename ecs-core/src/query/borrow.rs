//! [`Query`]: a borrow of the entities that match.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;

use super::finder::Finder;
use super::lookahead::GROUP;
use super::plan::Plan;
use super::{
    Chunk, ChunkData, Cursor, Filters, IgnoreEnabled, IncludeDisabled, IncludePrefabs, QueryData,
    QueryFilter, QueryIter, ReadItem, Spans, Touch, View,
};
use crate::component::kind::{Kind, PerEntity, Shared};
use crate::component::{Component, ComponentType};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::name::ShortName;
use crate::pool::Workers;
use crate::storage::Storage;

/// The entities that have the data `D` and pass the filter `F`.
///
/// Take it as a parameter of a system or job, or get it from
/// [`World::query`](crate::World::query). A shared borrow of it gives read-only items. Whatever is
/// fetched for writing counts as changed, a chunk at a time.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Velocity(f32);
/// # #[derive(Component)] struct Frozen;
/// #[system]
/// fn advance(time: Time, mut movers: Query<(&mut Position, &Velocity), Without<Frozen>>) {
///     for (position, velocity) in &mut movers {
///         position.0 += velocity.0 * time.delta();
///     }
/// }
/// ```
pub struct Query<'w, D, F = ()> {
    scope: Scope<'w>,
    plan: &'w Plan,
    filters: &'w mut Filters,
    finder: Finder<'w>,
    /// Invariant, since `TypeId` tells apart types that are subtypes of each other.
    marker: PhantomData<fn((D, F)) -> (D, F)>,
}

/// A [`Query`] that hides no entity: it finds prefabs, disabled entities and disabled components.
pub type Lookup<'w, D, F = ()> = Query<'w, D, (F, IncludePrefabs, IncludeDisabled, IgnoreEnabled)>;

/// Where and when a query runs.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'w> {
    pub(crate) storage: &'w Storage,
    pub(crate) workers: Workers<'w>,
    pub(crate) version: u64,
    pub(crate) since: u64,
}

impl<'w> Scope<'w> {
    #[inline(always)]
    pub(crate) fn view(&self, plan: &'w Plan, filters: &'w Filters) -> View<'w> {
        View { storage: self.storage, plan, filters, version: self.version, since: self.since }
    }
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// # Safety
    ///
    /// `plan` must be for `D` and `F`, and refreshed for the storage. The caller must have their
    /// access for `'w`, and `D` must not conflict with itself.
    #[inline(always)]
    pub(crate) unsafe fn new(scope: Scope<'w>, plan: &'w Plan, filters: &'w mut Filters) -> Self {
        let finder = Finder::new(scope.storage, plan);
        Self { scope, plan, filters, finder, marker: PhantomData }
    }

    #[inline(always)]
    pub(super) fn view(&self) -> View<'_> {
        self.scope.view(self.plan, self.filters)
    }

    #[inline(always)]
    pub(crate) fn into_view(self) -> View<'w> {
        self.scope.view(self.plan, self.filters)
    }

    #[inline(always)]
    fn find(&self, entity: Entity) -> Option<(Cursor<'_>, usize)> {
        // SAFETY: The finder was made with this storage and plan.
        unsafe { self.finder.find(self.view(), entity, Touch::Row) }
    }

    pub(super) fn workers(&self) -> Workers<'w> {
        self.scope.workers
    }

    /// The same query for a shorter time, to pass on by value.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Query<'_, D, F> {
        let Self { scope, plan, finder, .. } = *self;
        Query { scope, plan, filters: self.filters, finder, marker: PhantomData }
    }

    /// Iterates over read-only items.
    #[inline(always)]
    pub fn iter(&self) -> QueryIter<'_, D::ReadOnly> {
        // SAFETY: These only read, and nothing can write while `self` is borrowed.
        unsafe { QueryIter::new(self.view().spans()) }
    }

    /// Iterates over the items.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> QueryIter<'_, D> {
        self.reborrow().into_iter()
    }

    /// The matching entities, in the order of [`iter`](Self::iter).
    pub fn entities(&self) -> QueryIter<'_, Entity> {
        // SAFETY: `Entity` takes no source and needs no access.
        unsafe { QueryIter::new(self.view().spans()) }
    }

    /// Iterates over the chunks that have a matching row, with read-only columns.
    pub fn chunks(
        &self,
    ) -> impl Iterator<Item = (Chunk<'_>, <D::ReadOnly as ChunkData>::Columns<'_>)>
    where
        D::ReadOnly: ChunkData,
    {
        // SAFETY: As in `iter`.
        unsafe { chunks_of::<D::ReadOnly>(self.view(), self.view().spans()) }
    }

    /// Iterates over the chunks that have a matching row, with their columns.
    pub fn chunks_mut(&mut self) -> impl Iterator<Item = (Chunk<'_>, D::Columns<'_>)>
    where
        D: ChunkData,
    {
        // SAFETY: The query has this access, and is borrowed exclusively.
        unsafe { chunks_of::<D>(self.view(), self.view().spans()) }
    }

    /// Whether the entity matches, with all filters and enabled bits.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.find(entity).is_some()
    }

    /// The read-only item of an entity, if it matches.
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Option<ReadItem<'_, D>> {
        let (mut cursor, row) = self.find(entity)?;
        // SAFETY: As in `iter`.
        Some(unsafe { D::ReadOnly::item(D::ReadOnly::fetch(&mut cursor), row) })
    }

    /// The item of an entity, if it matches.
    #[inline(always)]
    pub fn get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        let (mut cursor, row) = self.find(entity)?;
        // SAFETY: The query has this access, and is borrowed exclusively.
        Some(unsafe { D::item(D::fetch(&mut cursor), row) })
    }

    /// Calls `body` with the item of each of `entities` that matches, and its place in that list.
    ///
    /// It gives what [`get_mut`](Self::get_mut) would. For scattered entities it is faster, since
    /// it asks for the memory of many at once, and so it reads the list a little ahead.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component)] struct Health(u32);
    /// let mut world = World::new();
    /// let [knight, archer] = [Health(9), Health(5)].map(|health| world.spawn(health));
    /// let hits = [(archer, 1), (knight, 4), (archer, 2)];
    /// world.query::<&mut Health, ()>().for_each_of(hits.map(|hit| hit.0), |place, health| {
    ///     health.0 -= hits[place].1;
    /// });
    /// assert_eq!(world.get::<Health>(archer).unwrap().0, 2);
    /// ```
    #[inline]
    pub fn for_each_of(
        &mut self,
        entities: impl IntoIterator<Item = Entity>,
        mut body: impl FnMut(usize, D::Item<'_>),
    ) {
        let (mut entities, mut group) = (entities.into_iter(), [Entity::NULL; GROUP]);
        for first in (0..).step_by(GROUP) {
            let len =
                group.iter_mut().zip(&mut entities).map(|(place, next)| *place = next).count();
            self.view().prefetch_entities(&group[..len]);
            for (place, &entity) in (first..).zip(&group[..len]) {
                if let Some(item) = self.get_mut(entity) {
                    body(place, item);
                }
            }
            if len < GROUP {
                return;
            }
        }
    }

    /// The items of several entities at once.
    ///
    /// # Errors
    ///
    /// If an entity does not match, or is given twice.
    pub fn get_many_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[D::Item<'_>; N], Error> {
        let view = self.view();
        let found = entities.map(|entity| self.find(entity));
        for (i, &entity) in entities.iter().enumerate() {
            let action = || format!("borrow `{}` of", ShortName::of::<D>());
            if view.storage.row_of(entity).is_none() {
                return Err(Error::no_such_entity(&action(), entity));
            }
            let (kind, cause) = match found[i] {
                None => (ErrorKind::MissingComponent, "it does not match the query"),
                Some(_) if entities[..i].contains(&entity) => {
                    (ErrorKind::DuplicateEntity, "it is asked for twice")
                }
                Some(_) => continue,
            };
            return Err(Error::new(kind, format!("cannot {} {entity}: {cause}", action())));
        }
        Ok(found.map(|found| {
            let (mut cursor, row) = found.expect("checked above");
            // SAFETY: As in `get_mut`, and the rows are distinct.
            unsafe { D::item(D::fetch(&mut cursor), row) }
        }))
    }

    /// Whether `T` was open to writing in the entity's chunk since the system last ran. False if the
    /// entity is dead or lacks `T`.
    ///
    /// # Panics
    ///
    /// If the query does not read or write `T`.
    #[track_caller]
    pub fn changed<T: Component>(&self, entity: Entity) -> bool {
        self.plan.check_watched(ComponentType::of::<T>());
        self.scope.storage.row_of(entity).is_some_and(|(table, row)| {
            let column =
                table.column(TypeId::of::<T>()).filter(|_| self.plan.fits(table.archetype));
            column
                .is_some_and(|column| column.stamps.version(row >> table.shift) > self.scope.since)
        })
    }

    /// The number of matching entities.
    pub fn count(&self) -> usize {
        self.view().count()
    }

    /// Whether no entity matches.
    pub fn is_empty(&self) -> bool {
        self.view().is_empty()
    }

    /// The number of chunks that have a matching row.
    pub fn chunk_count(&self) -> usize {
        let mut spans = self.view().spans();
        std::iter::from_fn(|| spans.next_chunk()).count()
    }

    /// The number of entities in matching archetypes, whatever their bits, versions and shared values.
    pub fn unfiltered_count(&self) -> usize {
        self.view().unfiltered_rows()
    }

    /// A number above the [index](Entity::index) of every entity of the world, to size a list that
    /// has a place for each.
    pub fn index_bound(&self) -> usize {
        self.scope.storage.slots().index_bound()
    }

    /// The number of chunks in matching archetypes.
    pub fn unfiltered_chunk_count(&self) -> usize {
        self.view().unfiltered_chunks()
    }

    /// Keeps only the entities whose shared `T` equals `value`, in place of an earlier value of `T`.
    ///
    /// In a system, run-time filters stay from one update to the next until they are
    /// [reset](Self::reset_filters). In a job they last for one call.
    pub fn set_shared_filter<T: Component<Kind = Shared> + Send + Sync>(
        &mut self,
        value: T,
    ) -> &mut Self
    where
        Shared: Kind<T>,
    {
        self.filters.set_shared(value);
        self
    }

    /// Keeps only the chunks in which `T` changed, or for which another change or order filter
    /// that was set at run time holds.
    ///
    /// # Panics
    ///
    /// If the query does not read or write `T`.
    #[track_caller]
    pub fn set_change_filter<T: Component>(&mut self) -> &mut Self {
        self.plan.check_watched(ComponentType::of::<T>());
        self.filters.add_changed(TypeId::of::<T>());
        self
    }

    /// Keeps only the chunks that an entity entered or left, or for which a change filter that was
    /// set at run time holds.
    pub fn set_order_filter(&mut self) -> &mut Self {
        self.filters.add_order();
        self
    }

    /// Takes back all filters that were set at run time.
    #[inline(always)]
    pub fn reset_filters(&mut self) -> &mut Self {
        self.filters.reset();
        self
    }

    /// Makes "changed" mean "after `version`" for this borrow. In a system it starts as the version
    /// of the last update, and elsewhere as zero, which everything is after.
    pub fn set_since(&mut self, version: u64) -> &mut Self {
        self.scope.since = version;
        self
    }
}

impl<T: Component<Kind: PerEntity<T>> + Clone, F: QueryFilter> Query<'_, &mut T, F> {
    /// Overwrites the values with `values`, in the order of [`iter`](Self::iter).
    ///
    /// # Panics
    ///
    /// If there are not as many values as entities. Nothing is written then.
    #[track_caller]
    pub fn copy_from_slice(&mut self, values: &[T]) {
        let (entities, ty) = (self.count(), ComponentType::of::<T>());
        assert!(
            entities == values.len(),
            "cannot copy {} values of `{ty}` to {entities} entities",
            values.len()
        );
        self.iter_mut().zip(values).for_each(|(old, new)| old.clone_from(new));
    }
}

/// # Safety
///
/// `spans` must be of `view`, whose plan is for `D`, and the caller must have its access to
/// them for `'a`.
pub(super) unsafe fn chunks_of<'a, D: ChunkData>(
    view: View<'a>,
    mut spans: Spans<'a>,
) -> impl Iterator<Item = (Chunk<'a>, D::Columns<'a>)> {
    std::iter::from_fn(move || {
        let span = spans.next_chunk()?;
        // SAFETY: As the caller vouches, and each chunk comes once.
        let columns = unsafe { D::columns(D::fetch(&mut span.cursor()), span.rows.clone()) };
        Some((Chunk::new(&view, &span), columns))
    })
}

impl<D: QueryData, F: QueryFilter> fmt::Debug for Query<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} with {} entities", ShortName::of::<Self>(), self.count())
    }
}
