//! [`Query`]: a borrow of the entities that match.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;

use super::state::QueryState;
use super::view::Finder;
use super::{
    Chunk, ChunkData, Cursor, Filters, IgnoreEnabled, IncludeDisabled, IncludePrefabs, NO_FILTERS,
    QueryData, QueryFilter, QueryIter, ReadItem, Spans, Touch, View,
};
use crate::component::kind::{Kind, PerEntity, Shared};
use crate::component::link::{Link, Path};
use crate::component::{AnyComponent, Component, ComponentType};
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::pool::Workers;
use crate::storage::Readable;
use crate::util::name::ShortName;
use crate::world::{Version, WorldCell, walk};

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
///
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// world.spawn((Position(0.0), Velocity(8.0)));
/// schedule.add(AdvanceSystem).update(&mut world, 0.25)?;
/// assert_eq!(world.single::<Position>()?.0, 2.0);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Query<'w, D, F = ()> {
    world: WorldCell<'w>,
    query_state: &'w QueryState,
    /// `None` in a query of a shared world, which cannot be given any.
    filters: Option<&'w mut Filters>,
    /// What "changed" looks back to, and whether `set_since` has said so.
    since: (u64, bool),
    /// Whether it is a system's, and so remembers what it has seen.
    in_system: bool,
    finder: Finder<'w>,
    /// Invariant, since `TypeId` tells apart types that are subtypes of each other.
    marker: PhantomData<fn((D, F)) -> (D, F)>,
}

/// A [`Query`] that hides no entity: it finds prefabs, disabled entities and disabled components.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// #[derive(Component)]
/// struct Target(Entity);
///
/// #[system(parallel)]
/// fn forget_the_dead(target: &mut Target, healths: Lookup<&Health>) {
///     if healths.get(target.0).is_none_or(|health| health.0 == 0) {
///         target.0 = Entity::NULL;
///     }
/// }
///
/// # let mut world = World::new();
/// let corpse = world.spawn(Health(0));
/// world.spawn(Target(corpse));
/// world.run_system(ForgetTheDeadSystem)?;
/// assert!(world.single::<Target>()?.0.is_null());
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub type Lookup<'w, D, F = ()> = Query<'w, D, (F, IncludePrefabs, IncludeDisabled, IgnoreEnabled)>;

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// # Safety
    ///
    /// `query_state` must be for `D` and `F`, and refreshed for the storage. The caller must have their
    /// access for `'w`, and `D` must not conflict with itself.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn new(
        world: WorldCell<'w>,
        query_state: &'w QueryState,
        mut filters: Option<&'w mut Filters>,
        in_system: bool,
    ) -> Self {
        query_state.debug_assert_ready(&world);
        if let Some(filters) = filters.as_mut().filter(|filters| filters.is_active()) {
            filters.list_tables(world.storage(), query_state);
        }
        let finder = Finder::new(world.storage(), query_state);
        let since = (filters.as_ref().and_then(|it| it.since()).unwrap_or(world.since), false);
        Self { world, query_state, filters, since, in_system, finder, marker: PhantomData }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn view(&self) -> View<'_> {
        self.view_with(self.filters.as_deref())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn into_view(mut self) -> View<'w> {
        let filters = self.filters.take();
        self.view_with(filters.map(|filters| &*filters))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn view_with<'a>(&self, filters: Option<&'a Filters>) -> View<'a>
    where
        'w: 'a,
    {
        let (filters, versions) =
            (filters.unwrap_or(&NO_FILTERS), (self.world.version, self.since.0));
        // SAFETY: The caller of `new` had refreshed the query state.
        unsafe { View::new(self.world.storage(), self.query_state, filters, versions) }
    }

    #[inline(always)]
    fn change_filters(&mut self, change: impl FnOnce(&mut Filters)) -> &mut Self {
        let filters =
            self.filters.as_mut().expect("a query of a shared world is never lent mutably");
        if self.in_system {
            filters.change(&self.world, change);
            if let ((since, false), Some(seen)) = (&mut self.since, filters.since()) {
                *since = seen;
            }
        } else {
            change(filters)
        }
        if filters.is_active() {
            filters.list_tables(self.world.storage(), self.query_state);
        }
        self
    }

    pub(super) fn workers(&self) -> Workers<'w> {
        self.world.workers()
    }

    /// The same query for a shorter time, to pass on by value.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// fn hurt(victims: Query<&mut Health>) {
    ///     victims.into_iter().for_each(|health| health.0 -= 1);
    /// }
    ///
    /// let orc = world.spawn(Health(10));
    /// let mut victims = world.query::<&mut Health, ()>();
    /// hurt(victims.reborrow());
    /// hurt(victims);
    /// assert_eq!(world.get(orc), Some(&Health(8)));
    /// ```
    #[inline(always)]
    pub fn reborrow(&mut self) -> Query<'_, D, F> {
        let Self { world, query_state, since, in_system, finder, .. } = *self;
        let filters = self.filters.as_deref_mut();
        Query { world, query_state, filters, since, in_system, finder, marker: PhantomData }
    }

    /// For each call of a job or system: the query with the types that its query state is for. A job's starts
    /// without run-time filters.
    ///
    /// # Safety
    ///
    /// As for `new`, and no earlier result may still be in use.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) unsafe fn lend<'a, D2, F2>(&mut self) -> Query<'a, D2, F2>
    where
        'w: 'a,
    {
        let Self { world, query_state, since, in_system, finder, .. } = *self;
        // SAFETY: The filters are borrowed for `'w`, and only one result at a time reaches them.
        let mut filters =
            self.filters.as_deref_mut().map(|it| unsafe { &mut *std::ptr::from_mut(it) });
        if let (Some(filters), false) = (&mut filters, in_system) {
            filters.reset();
        }
        Query { world, query_state, filters, since, in_system, finder, marker: PhantomData }
    }

    /// As `Finder::prefetch`.
    ///
    /// # Safety
    /// The query state must be for `D2`.
    #[inline(always)]
    pub(crate) unsafe fn look_ahead<D2: QueryData>(&self, ids: [Entity; 2]) {
        // SAFETY: The finder was made with this query state, whose first sources are those of `D2`.
        unsafe { self.finder.prefetch(self.query_state, &const { D2::TERM.first_strides() }, ids) }
    }

    /// Iterates over read-only items.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Gold(u32);
    /// # let mut world = World::new();
    /// world.spawn_batch([Gold(10), Gold(20)]);
    /// let mut purses = world.query::<&mut Gold, ()>();
    /// purses.iter_mut().for_each(|gold| gold.0 += 1);
    /// assert_eq!(purses.iter().map(|gold| gold.0).sum::<u32>(), 32);
    /// ```
    #[inline(always)]
    pub fn iter(&self) -> QueryIter<'_, D::ReadOnly, F::Order> {
        // SAFETY: These only read, and nothing can write while `self` is borrowed.
        unsafe { QueryIter::of(self.view()) }
    }

    /// Iterates over the items.
    ///
    /// See [`iter`](Self::iter) for an example.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> QueryIter<'_, D, F::Order> {
        self.reborrow().into_iter()
    }

    /// The matching entities, in the order of [`iter`](Self::iter).
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
    /// # let mut world = World::new();
    /// let orcs = world.spawn_batch([Enemy, Enemy]);
    /// let targets = Vec::from_iter(world.query::<&Enemy, ()>().entities());
    /// assert_eq!(targets, orcs);
    /// ```
    pub fn entities(&self) -> QueryIter<'_, Entity, F::Order> {
        // SAFETY: `Entity` takes no source, and nothing can write while `self` is borrowed.
        unsafe { QueryIter::of(self.view()) }
    }

    /// Iterates over the items in the order of a key, and otherwise in that of [`iter`](Self::iter). It sorts at
    /// each call, where [`SortedBy`](super::SortedBy) keeps its order up. No row moves.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component)] struct Speed(u32);
    /// # #[derive(Component)] struct Turn(usize);
    /// let mut world = World::new();
    /// let [slow, _] = [1, 9].map(|speed| world.spawn((Speed(speed), Turn(0))));
    /// let mut units = world.query::<(&Speed, &mut Turn), ()>();
    /// for (place, (_, turn)) in units.sorted_by_key(|(speed, _)| std::cmp::Reverse(speed.0)).enumerate() {
    ///     turn.0 = place;
    /// }
    /// assert_eq!(world.get::<Turn>(slow).unwrap().0, 1);
    /// ```
    pub fn sorted_by_key<K: Ord>(
        &mut self,
        mut key: impl FnMut(ReadItem<'_, D>) -> K,
    ) -> impl DoubleEndedIterator<Item = D::Item<'_>> {
        let mut keyed = Vec::from_iter(self.iter().map(&mut key).zip(self.entities()));
        keyed.sort_by(|a, b| a.0.cmp(&b.0));
        let (this, entities) =
            (&*self, Vec::from_iter(keyed.into_iter().map(|(_, entity)| entity)));
        entities.into_iter().filter_map(move |entity| {
            let (mut cursor, row) = this.find(entity)?;
            // SAFETY: The query has this access and is borrowed exclusively, and each entity comes once.
            Some(unsafe { D::item(D::fetch(&mut cursor), row) })
        })
    }

    /// Iterates over the chunks that have a matching row, with read-only columns.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
    /// # let mut world = World::new();
    /// world.spawn_batch((0..200).map(|_| Position(0.0)));
    /// let sprites = world.query::<&Position, ()>();
    /// let mut vertices = Vec::new();
    /// for (_chunk, positions) in sprites.chunks() {
    ///     vertices.extend_from_slice(positions);
    /// }
    /// assert_eq!((vertices.len(), sprites.chunk_count()), (200, 2));
    /// ```
    pub fn chunks(
        &self,
    ) -> impl Iterator<Item = (Chunk<'_>, <D::ReadOnly as ChunkData>::Columns<'_>)>
    where
        D::ReadOnly: ChunkData,
    {
        const { check_unordered::<F>() };
        // SAFETY: These only read, and nothing can write while `self` is borrowed.
        unsafe { chunks_of::<D::ReadOnly>(self.view(), self.view().spans()) }
    }

    /// Iterates over the chunks that have a matching row, with their columns.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Velocity(f32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
    /// # let mut world = World::new();
    /// let cart = world.spawn((Position(0.0), Velocity(2.0)));
    /// let mut movers = world.query::<(&mut Position, &Velocity), ()>();
    /// for (chunk, (positions, velocities)) in movers.chunks_mut() {
    ///     for row in chunk.enabled() {
    ///         positions[row].0 += velocities[row].0;
    ///     }
    /// }
    /// assert_eq!(world.get(cart), Some(&Position(2.0)));
    /// ```
    pub fn chunks_mut(&mut self) -> impl Iterator<Item = (Chunk<'_>, D::Columns<'_>)>
    where
        D: ChunkData,
    {
        const { check_unordered::<F>() };
        // SAFETY: The query has this access, and is borrowed exclusively.
        unsafe { chunks_of::<D>(self.view(), self.view().spans()) }
    }

    #[inline(always)]
    fn find(&self, entity: Entity) -> Option<(Cursor<'_>, usize)> {
        // SAFETY: The finder was made with this storage and query state.
        unsafe { self.finder.find(self.view(), entity, Touch::Row) }
    }

    /// Whether the entity matches, with all filters and enabled bits.
    ///
    /// See [`get`](Self::get) for an example.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.find(entity).is_some()
    }

    /// The read-only item of an entity, if it matches.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let [orc, friend] = [world.spawn((Health(10), Enemy)), world.spawn(Health(10))];
    /// let mut enemies = world.query::<&mut Health, With<Enemy>>();
    /// enemies.get_mut(orc).unwrap().0 -= 3;
    /// assert_eq!(enemies.get(orc), Some(&Health(7)));
    /// assert!(!enemies.contains(friend));
    /// ```
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Option<ReadItem<'_, D>> {
        let (mut cursor, row) = self.find(entity)?;
        // SAFETY: It only reads, and nothing can write while `self` is borrowed.
        Some(unsafe { D::ReadOnly::item(D::ReadOnly::fetch(&mut cursor), row) })
    }

    /// The item of an entity, if it matches.
    ///
    /// See [`get`](Self::get) for an example.
    #[inline(always)]
    pub fn get_mut(&mut self, entity: Entity) -> Option<D::Item<'_>> {
        let (mut cursor, row) = self.find(entity)?;
        // SAFETY: The query has this access, and is borrowed exclusively.
        Some(unsafe { D::item(D::fetch(&mut cursor), row) })
    }

    /// The items of several entities at once.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Gold(u32);
    /// # let mut world = World::new();
    /// let [buyer, seller] = [10, 0].map(|gold| world.spawn(Gold(gold)));
    /// let mut purses = world.query::<&mut Gold, ()>();
    /// let [from, to] = purses.get_many_mut([buyer, seller])?;
    /// to.0 += std::mem::take(&mut from.0);
    /// assert_eq!(purses.get(seller), Some(&Gold(10)));
    /// assert!(purses.get_many_mut([buyer, buyer]).is_err());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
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
            // SAFETY: The query has this access and is borrowed exclusively, and the rows are distinct.
            unsafe { D::item(D::fetch(&mut cursor), row) }
        }))
    }

    /// The number of matching entities.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Shield;
    ///
    /// let knights = world.spawn_batch([Shield, Shield, Shield]);
    /// world.set_enabled::<Shield>(knights[0], false)?;
    /// let guarded = world.query::<Entity, With<Shield>>();
    /// assert!(!guarded.is_empty());
    /// assert_eq!(guarded.count(), 2);
    /// assert_eq!((guarded.unfiltered_count(), guarded.unfiltered_chunk_count()), (3, 1));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    pub fn count(&self) -> usize {
        self.view().count()
    }

    /// Whether no entity matches.
    ///
    /// See [`count`](Self::count) for an example.
    pub fn is_empty(&self) -> bool {
        self.view().is_empty()
    }

    /// The number of chunks that have a matching row.
    ///
    /// See [`chunks`](Self::chunks) for an example.
    pub fn chunk_count(&self) -> usize {
        let mut spans = self.view().spans();
        std::iter::from_fn(|| spans.next_chunk()).count()
    }

    /// The number of entities in matching archetypes, whatever their bits, versions and shared values.
    ///
    /// See [`count`](Self::count) for an example.
    pub fn unfiltered_count(&self) -> usize {
        self.view().without_filters().unfiltered_rows()
    }

    /// A number above the [index](Entity::index) of every entity of the world that is not local, to size a list that
    /// has a place for each.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
    /// # let mut world = World::new();
    /// let [orc, cursor] = [world.spawn(Position(1.0)), world.spawn_local(Position(2.0))];
    /// let all = world.query::<(Entity, &Position), ()>();
    /// let place = |entity: Entity| entity.index().wrapping_add(all.local_index_bound()) as usize;
    /// let mut drawn_at = vec![0.0; all.index_bound() + all.local_index_bound() as usize];
    /// for (entity, position) in &all {
    ///     drawn_at[place(entity)] = position.0;
    /// }
    /// assert_eq!([drawn_at[place(orc)], drawn_at[place(cursor)]], [1.0, 2.0]);
    /// ```
    pub fn index_bound(&self) -> usize {
        self.world.storage().slots().index_bound()
    }

    /// How many more places such a list needs for local entities. That of any entity is then
    /// `entity.index().wrapping_add(local_index_bound)`.
    ///
    /// See [`index_bound`](Self::index_bound) for an example.
    pub fn local_index_bound(&self) -> u32 {
        self.world.storage().slots().dense_places().1
    }

    /// The number of chunks in matching archetypes.
    ///
    /// See [`count`](Self::count) for an example.
    pub fn unfiltered_chunk_count(&self) -> usize {
        self.view().without_filters().unfiltered_chunks()
    }

    /// Keeps only the entities whose shared `T` equals `value`, in place of an earlier value of `T`.
    ///
    /// Run-time filters last until the system returns, or for one call of a job. In a system, "changed"
    /// then looks back to the last run that looked at the entities with this value.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// #[derive(Component, Clone, PartialEq, Eq, Hash)]
    /// #[component(shared)]
    /// struct Team(u8);
    ///
    /// world.spawn_batch([1, 1, 2].map(|team| (Health(10), Team(team))));
    /// let mut units = world.query::<&Health, With<Team>>();
    /// assert_eq!(units.set_shared_filter(Team(1)).count(), 2);
    /// assert_eq!(units.reset_filters().count(), 3);
    /// ```
    pub fn set_shared_filter<T: Component<Kind = Shared> + Send + Sync>(
        &mut self,
        value: T,
    ) -> &mut Self
    where
        Shared: Kind<T>,
    {
        self.change_filters(|filters| filters.set_shared(value))
    }

    /// Keeps only the chunks in which `T` changed, or for which another change or order filter
    /// that was set at run time holds.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// let sent = world.checkpoint();
    /// world.set(orc, Health(7))?;
    ///
    /// let mut units = world.query::<&Health, ()>();
    /// assert_eq!(units.set_since(sent).set_order_filter().count(), 0); // nobody came or went
    /// assert_eq!(units.set_change_filter::<Health>().count(), 1);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If the query does not read or write `T`.
    #[track_caller]
    pub fn set_change_filter<T: AnyComponent>(&mut self) -> &mut Self {
        const { super::chunk::check_in_chunks::<T>() };
        self.query_state.check_watched(ComponentType::of::<T>());
        self.change_filters(|filters| filters.add_changed(TypeId::of::<T>()))
    }

    /// Keeps only the chunks that an entity entered or left, or for which a change filter that was
    /// set at run time holds.
    ///
    /// See [`set_change_filter`](Self::set_change_filter) for an example.
    pub fn set_order_filter(&mut self) -> &mut Self {
        self.change_filters(Filters::add_order)
    }

    /// Takes back all filters that were set at run time.
    ///
    /// See [`set_shared_filter`](Self::set_shared_filter) for an example.
    #[inline(always)]
    pub fn reset_filters(&mut self) -> &mut Self {
        if self.view().filters.is_active() { self.change_filters(Filters::reset) } else { self }
    }

    /// Makes "changed" mean "after `version`" for this borrow. In a system it starts as the version
    /// of the last update, and elsewhere as the default, which everything is after.
    ///
    /// See [`World::checkpoint`](crate::World::checkpoint) for an example.
    pub fn set_since(&mut self, version: Version) -> &mut Self {
        self.since = (version.0, true);
        self
    }
}

impl<T: AnyComponent<Kind: PerEntity<T>> + Clone, F: QueryFilter> Query<'_, &mut T, F> {
    /// Overwrites the values with `values`, in the order of [`iter`](Self::iter).
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
    /// # let mut world = World::new();
    /// let carts = world.spawn_batch([Position(0.0), Position(0.0)]);
    /// let solved = [Position(1.5), Position(4.0)]; // as from a physics engine
    /// world.query::<&mut Position, ()>().copy_from_slice(&solved);
    /// assert_eq!(world.get(carts[1]), Some(&Position(4.0)));
    /// ```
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
        self.iter_mut().zip(values).for_each(|(mut old, new)| T::clone_from(&mut old, new));
    }
}

impl<'w, T: AnyComponent> Lookup<'w, &T> {
    /// All values of the type, and what writes are stamped with now.
    pub(crate) fn readable(&self) -> (Readable<'w>, u64) {
        // SAFETY: It reads the type on every entity for `'w`, so the check lets nobody write it.
        (unsafe { Readable::new(self.world.storage(), TypeId::of::<T>()) }, self.world.version)
    }
}

impl<P: Path, F: QueryFilter> Query<'_, &P, F> {
    /// As [`World::ancestors_by`](crate::World::ancestors_by), through the entities that match.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(link)]
    /// struct StoredIn(Entity);
    ///
    /// let chest = world.spawn(());
    /// let purse = world.spawn(StoredIn(chest));
    /// let coin = world.spawn(StoredIn(purse));
    /// let holders = world.query::<&StoredIn, ()>();
    /// assert!(holders.ancestors_by::<StoredIn>(coin).eq([purse, chest]));
    /// let contents = world.query::<&Sources<StoredIn>, ()>();
    /// assert!(contents.descendants_by::<StoredIn>(chest).eq([purse, coin]));
    /// ```
    pub fn ancestors_by<R: Link<Holder = P>>(
        &self,
        entity: Entity,
    ) -> impl Iterator<Item = Entity> {
        walk(self.world.storage(), entity, |source| self.get(source))
    }

    /// As [`World::descendants_by`](crate::World::descendants_by), through the entities that match.
    ///
    /// See [`ancestors_by`](Self::ancestors_by) for an example.
    pub fn descendants_by<R: Link<Source = P::End>>(
        &self,
        entity: Entity,
    ) -> impl Iterator<Item = Entity> {
        walk(self.world.storage(), entity, |target| self.get(target))
    }
}

pub(super) const fn check_unordered<F: QueryFilter>() {
    assert!(
        F::TERM.order().is_none(),
        "a query with an order has no chunks\nhelp: loop over its entities"
    );
}

/// # Safety
///
/// `spans` must be of `view`, whose query state is for `D`, and the caller must have its access to
/// them for `'a`.
pub(super) unsafe fn chunks_of<'a, D: ChunkData>(
    view: View<'a>,
    mut spans: Spans<'a>,
) -> impl Iterator<Item = (Chunk<'a>, D::Columns<'a>)> {
    std::iter::from_fn(move || {
        let span = spans.next_chunk()?;
        // SAFETY: The query state is for `D`, whose access the caller has, and each chunk comes once.
        let columns = unsafe { D::columns(D::fetch(&mut span.cursor()), span.rows.clone()) };
        Some((Chunk::new(&view, &span), columns))
    })
}

impl<D: QueryData, F: QueryFilter> fmt::Debug for Query<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} with {} entities", ShortName::of::<Self>(), self.count())
    }
}

impl<'w, D: QueryData, F: QueryFilter> IntoIterator for Query<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = QueryIter<'w, D, F::Order>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        // SAFETY: The query had this access, and is used up.
        unsafe { QueryIter::of(self.into_view()) }
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for &'a Query<'_, D, F> {
    type Item = ReadItem<'a, D>;
    type IntoIter = QueryIter<'a, D::ReadOnly, F::Order>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for &'a mut Query<'_, D, F> {
    type Item = D::Item<'a>;
    type IntoIter = QueryIter<'a, D, F::Order>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}
