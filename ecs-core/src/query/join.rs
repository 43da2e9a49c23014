//! Query data for links: joins, which read the far end, and `Edit`, which writes the near one.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::view::Finder;
use super::{Cursor, NO_FILTERS, QueryData, QueryFilter, QueryState, ReadItem, Touch, View};
use crate::access::{Join, Sort, Term};
use crate::component::ComponentType;
use crate::component::link::{Acyclic, Editable, End, Link, Many, One, Path, Sources};
use crate::entity::Entity;
use crate::storage::{Readable, Storage};
use crate::util::sealed::Seal;

/// The data `D` of the entity that a link leads to, as a [`Lookup<D, F>`](super::Lookup) would read it.
///
/// | `P` | It is | The entity matches |
/// | --- | --- | --- |
/// | A single link | The target's item, to which it derefs | If the target has that; wrap it in `Option` otherwise |
/// | `Buffer<R>` of a buffer link | An iterator over each edge with its target's item | If it has the buffer |
/// | [`Sources<R>`](crate::Sources) | An iterator over each edge that leads here, with its source's item | If it has sources |
///
/// The iterators pass over ends that lack `D`. With a filter in the place of `D` it is a filter, which passes if any far
/// end does.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Aim(f32);
/// #[derive(Component)]
/// #[component(link)]
/// struct Targets(Entity);
///
/// #[system(parallel)]
/// fn aim(aim: &mut Aim, own: &Position, enemy: Via<Targets, &Position>) {
///     aim.0 = enemy.0 - own.0;
/// }
///
/// # let mut world = World::new();
/// let enemy = world.spawn(Position(9.0));
/// world.spawn((Aim(0.0), Position(2.0), Targets(enemy)));
/// world.run_system(AimSystem)?;
/// assert_eq!(world.single::<Aim>()?.0, 7.0);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Via<'w, P: Path<Arity: Arity>, D, F = ()> {
    item: <P::Arity as Arity>::Of<'w, P, D>,
    marker: PhantomData<fn() -> F>,
}

/// The data `D` of the nearest ancestor that has it and passes `F`, along a single `acyclic` link. It derefs to that
/// item, and with a filter in the place of `D` it is a filter. Each entity climbs on its own.
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// #[derive(Component)]
/// #[component(link, acyclic)]
/// struct Inside(Entity);
///
/// # #[derive(Component)] struct Font(&'static str);
/// let screen = world.spawn(Font("serif"));
/// let dialog = world.spawn(Inside(screen));
/// let button = world.spawn(Inside(dialog));
/// let fonts = world.query::<Up<Inside, &Font>, ()>();
/// assert_eq!(fonts.get(button).unwrap().0, "serif");
/// ```
pub struct Up<'w, R, D, F = ()> {
    item: D,
    marker: PhantomData<&'w ()>,
    types: PhantomData<fn() -> (R, F)>,
}

/// The edges of a [`Via`] whose far ends match, each with the item `I` of that end.
///
/// See [`Via::iter`](crate::Via::iter) for an example.
pub struct Edges<'w, P: Path, I> {
    ends: std::slice::Iter<'w, P::End>,
    near: Entity,
    far: View<'w>,
    read: unsafe fn(View<'w>, Entity, &'w P::End) -> Option<(&'w LinkOf<P>, I)>,
}

type LinkOf<P> = <<P as Path>::End as End>::Link;

/// What a join keeps of one table.
pub struct JoinFetch<P> {
    paths: *const P,
    entities: *const Entity,
    storage: *const Storage,
    far: *const QueryState,
}

impl<P> Clone for JoinFetch<P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> Copy for JoinFetch<P> {}

impl<P: Path> JoinFetch<P> {
    /// # Safety
    ///
    /// The cursor's next sources are those of a join along `P`.
    #[inline(always)]
    unsafe fn new(cursor: &mut Cursor<'_>) -> Self {
        // SAFETY: They are the column of `P`, and the number of the join.
        let (paths, number) = unsafe { (cursor.column().1.cast(), cursor.next().column) };
        Self {
            paths,
            entities: cursor.table.entities().as_ptr(),
            storage: cursor.of.0,
            far: cursor.of.1.far(number),
        }
    }

    /// # Safety
    ///
    /// The row exists, and the caller has the access of the join for `'a`.
    #[inline(always)]
    unsafe fn open<'a>(self, row: usize) -> (&'a [P::End], View<'a>) {
        // SAFETY: A path is stored as itself. The far query is refreshed with the near one, and both outlive an item.
        unsafe {
            (
                (*self.paths.add(row)).ends(),
                View::new(&*self.storage, &*self.far, &NO_FILTERS, (0, 0)),
            )
        }
    }
}

#[inline(always)]
fn find<'a>(far: View<'a>, entity: Entity) -> Option<(Cursor<'a>, usize)> {
    // SAFETY: The finder is made for this view.
    unsafe { Finder::new(far.storage, far.query_state).find(far, entity, Touch::Row) }
}

/// # Safety
///
/// The cursor is at the sources of `D`, for a row that the caller may read for `'a`.
#[inline(always)]
unsafe fn read<'a, D: QueryData>((cursor, row): &mut (Cursor<'_>, usize)) -> ReadItem<'a, D> {
    // SAFETY: `D::ReadOnly` takes the same sources, and only reads.
    unsafe { D::ReadOnly::item(D::ReadOnly::fetch(cursor), *row) }
}

/// What a `Via` holds for a single link, and for a list.
#[allow(
    missing_docs,
    clippy::missing_safety_doc,
    reason = "it is not for users, and `item` has the terms of `QueryData::item`"
)]
pub trait Arity {
    type Of<'w, P: Path, I>;

    unsafe fn item<'a, P: Path, D: QueryData>(
        fetch: JoinFetch<P>,
        row: usize,
    ) -> Self::Of<'a, P, ReadItem<'a, D>>;
}

impl Arity for One {
    type Of<'w, P: Path, I> = I;

    #[inline(always)]
    unsafe fn item<'a, P: Path, D: QueryData>(fetch: JoinFetch<P>, row: usize) -> ReadItem<'a, D> {
        // SAFETY: The far query starts with `D`, and the caller has its access.
        unsafe {
            let (ends, far) = fetch.open(row);
            read::<D>(&mut find(far, ends[0].far()).expect("the row has passed the join"))
        }
    }
}

impl Arity for Many {
    type Of<'w, P: Path, I> = Edges<'w, P, I>;

    #[inline(always)]
    unsafe fn item<'a, P: Path, D: QueryData>(
        fetch: JoinFetch<P>,
        row: usize,
    ) -> Edges<'a, P, ReadItem<'a, D>> {
        /// # Safety
        ///
        /// The far query is `D`, and for a list of sources then their link.
        unsafe fn read_end<'a, P: Path, D: QueryData>(
            far: View<'a>,
            near: Entity,
            end: &'a P::End,
        ) -> Option<(&'a LinkOf<P>, ReadItem<'a, D>)> {
            let found = &mut find(far, end.far())?;
            // SAFETY: These are its sources, in order.
            let item = unsafe { read::<D>(found) };
            match (end as &dyn std::any::Any).downcast_ref() {
                Some(edge) => Some((edge, item)),
                None => {
                    assert!(P::End::IS_SOURCE);
                    // SAFETY: The sources of the link follow.
                    let edges = unsafe { read::<&<LinkOf<P> as Link>::Holder>(found) }.ends();
                    Some((edges.iter().find(|edge| edge.far() == near)?, item))
                }
            }
        }
        // SAFETY: The row exists, and the caller has the access of the join.
        let ((ends, far), near) = unsafe { (fetch.open(row), *fetch.entities.add(row)) };
        Edges { ends: ends.iter(), near, far, read: read_end::<P, D> }
    }
}

impl<'w, P: Path, I> Iterator for Edges<'w, P, I> {
    type Item = (&'w LinkOf<P>, I);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        // SAFETY: The function was made for this far query, which may be read for `'w`.
        self.ends.find_map(|end| unsafe { (self.read)(self.far, self.near, end) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.ends.len()))
    }
}

impl<P: Path, I> Clone for Edges<'_, P, I> {
    fn clone(&self) -> Self {
        Self { ends: self.ends.clone(), ..*self }
    }
}

impl<P: Path, I> fmt::Debug for Edges<'_, P, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.ends.clone().map(End::far)).finish()
    }
}

impl<'w, P: Path<Arity = Many>, I, F> Via<'w, P, I, F> {
    /// Each edge whose far end matches, with the item of that end, in the order of the list.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Gold(u32);
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(link)]
    /// struct StoredIn(Entity);
    ///
    /// let chest = world.spawn(());
    /// world.spawn_batch([5, 20].map(|gold| (Gold(gold), StoredIn(chest))));
    /// let chests = world.query::<Via<Sources<StoredIn>, &Gold>, ()>();
    /// let worth: u32 = chests.get(chest).unwrap().iter().map(|(_edge, gold)| gold.0).sum();
    /// assert_eq!(worth, 25);
    /// ```
    #[inline]
    pub fn iter(&self) -> Edges<'w, P, I> {
        self.item.clone()
    }
}

impl<'w, P: Path<Arity = Many>, I, F> IntoIterator for Via<'w, P, I, F> {
    type Item = (&'w LinkOf<P>, I);
    type IntoIter = Edges<'w, P, I>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.item
    }
}

impl<P: Path<Arity = One>, I, F> Via<'_, P, I, F> {
    /// The target's item.
    #[inline]
    pub fn into_inner(self) -> I {
        self.item
    }
}

impl<P: Path<Arity = One>, I, F> Deref for Via<'_, P, I, F> {
    type Target = I;

    #[inline(always)]
    fn deref(&self) -> &I {
        &self.item
    }
}

impl<R, I, F> Up<'_, R, I, F> {
    /// The ancestor's item.
    #[inline]
    pub fn into_inner(self) -> I {
        self.item
    }
}

impl<R, I, F> Deref for Up<'_, R, I, F> {
    type Target = I;

    #[inline(always)]
    fn deref(&self) -> &I {
        &self.item
    }
}

impl<'w, P: Path<Arity: Arity<Of<'w, P, I>: fmt::Debug>>, I, F> fmt::Debug for Via<'w, P, I, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.item.fmt(f)
    }
}

impl<R, I: fmt::Debug, F> fmt::Debug for Up<'_, R, I, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.item.fmt(f)
    }
}

/// Holds if `Self`, which is `D` without its writes, is `D`. No other crate can name it.
#[diagnostic::on_unimplemented(
    message = "a join cannot fetch `{D}`, which may write",
    label = "many entities can lead to one, so a join only reads",
    note = "to change the far end, record a command, send an event, or take a `Lookup<&mut ..>` in a `single` job"
)]
pub trait OnlyReads<D: ?Sized> {}

impl<D> OnlyReads<D> for D {}

const fn join<P: Path>(far: &'static [Term; 6], (climbs, is_data): (bool, bool)) -> Join {
    let far = Term::All(far);
    assert!(
        far.count(Sort::Change) + far.count(Sort::Reader) + far.count(Sort::Order) == 0,
        "a join cannot hold `Changed`, `Added`, `Entered` or an order, since an entity's own chunk says nothing of its \
         far ends\nhelp: query the changed entities, and reach those that link to them through their `Sources`"
    );
    let sources = if P::IS_MANY { None } else { Some(ComponentType::of::<Sources<LinkOf<P>>>()) };
    Join {
        path: ComponentType::of::<P>(),
        sources,
        far,
        climbs,
        narrows: !(is_data && P::IS_MANY),
        is_data,
    }
}

const NOTHING: Term = Term::All(&[]);

/// The terms of a `Lookup`.
const fn lookup(first: Term, second: Term, filter: Term) -> [Term; 6] {
    [first, second, filter, Term::IncludePrefabs, Term::IncludeDisabled, Term::IgnoreEnabled]
}

// SAFETY: It takes the two sources of a join, and reads the row's path and the far query, which `TERM` declares.
unsafe impl<P: Path<Arity: Arity>, D: QueryData<ReadOnly: OnlyReads<D>>, F: QueryFilter> QueryData
    for Via<'_, P, D, F>
{
    type Item<'a> = Via<'a, P, ReadItem<'a, D>, F>;
    type ReadOnly = Self;
    type Fetch = JoinFetch<P>;
    type Flags = ();
    const TERM: Term = {
        Term::Join(&join::<P>(
            &const {
                lookup(
                    D::TERM,
                    if P::End::IS_SOURCE { <&<LinkOf<P> as Link>::Holder>::TERM } else { NOTHING },
                    F::TERM,
                )
            },
            (false, true),
        ))
    };

    __lends_items!();

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch {
        // SAFETY: The next sources are those of `TERM`.
        unsafe { JoinFetch::new(cursor) }
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a> {
        // SAFETY: The terms are the same.
        Via { item: unsafe { P::Arity::item::<P, D>(fetch, row) }, marker: PhantomData }
    }

    #[inline(always)]
    unsafe fn holds(fetch: Self::Fetch, row: usize) -> bool {
        // SAFETY: The row exists, and the caller has the access of the join.
        let (ends, far) = unsafe { fetch.open(row) };
        P::IS_MANY || far.has(ends[0].far())
    }
}

impl<P: Path<Arity: Arity>, G: QueryFilter, F: QueryFilter> QueryFilter for Via<'_, P, G, F> {
    const SEAL: Seal = Seal;
    type Order = ();
    const TERM: Term =
        Term::Join(&join::<P>(&const { lookup(G::TERM, NOTHING, F::TERM) }, (false, false)));
}

/// # Safety
///
/// As for `JoinFetch::open`, of a join that climbs.
#[inline]
unsafe fn climb<'a, R: Path>(fetch: JoinFetch<R>, row: usize) -> Option<(Cursor<'a>, usize)> {
    // SAFETY: A join that climbs reads its link on every entity.
    let ((ends, far), links) =
        unsafe { (fetch.open(row), Readable::new(&*fetch.storage, std::any::TypeId::of::<R>())) };
    let above = |&entity: &Entity| {
        let (table, row) = far.storage.row_of(entity)?;
        Some(links.slice::<R>(table)?[row].ends()[0].far())
    };
    std::iter::successors(Some(ends[0].far()), above)
        .take(far.storage.slots().len())
        .find_map(|it| find(far, it))
}

// SAFETY: As for `Via`.
unsafe impl<R: Acyclic + Path<Arity = One>, D: QueryData<ReadOnly: OnlyReads<D>>, F: QueryFilter>
    QueryData for Up<'_, R, D, F>
{
    type Item<'a> = Up<'a, R, ReadItem<'a, D>, F>;
    type ReadOnly = Self;
    type Fetch = JoinFetch<R>;
    type Flags = ();
    const TERM: Term =
        Term::Join(&join::<R>(&const { lookup(D::TERM, NOTHING, F::TERM) }, (true, true)));

    __lends_items!();

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch {
        // SAFETY: The next sources are those of `TERM`.
        unsafe { JoinFetch::new(cursor) }
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a> {
        // SAFETY: The far query starts with `D`, and the caller has its access.
        let item =
            unsafe { read::<D>(&mut climb(fetch, row).expect("the row has passed the join")) };
        Up { item, marker: PhantomData, types: PhantomData }
    }

    #[inline(always)]
    unsafe fn holds(fetch: Self::Fetch, row: usize) -> bool {
        // SAFETY: The row exists, and the caller has the access of the join.
        unsafe { climb(fetch, row) }.is_some()
    }
}

impl<R: Acyclic + Path<Arity = One>, G: QueryFilter, F: QueryFilter> QueryFilter
    for Up<'_, R, G, F>
{
    const SEAL: Seal = Seal;
    type Order = ();
    const TERM: Term =
        Term::Join(&join::<R>(&const { lookup(G::TERM, NOTHING, F::TERM) }, (true, false)));
}

/// Writes the fields of a link or of a component with a unique key, but for the target or the key.
///
/// It derefs to a struct with the same fields, of which the guarded one is a `&` and each other a `&mut`. For a buffer
/// link it is an iterator over one such struct for each edge.
///
/// ```
/// # use ecs_core::prelude::*;
/// #[derive(Component)]
/// #[component(link, buffer = 4)]
/// struct Likes { #[target] whom: Entity, amount: f32 }
///
/// #[system(parallel)]
/// fn forget(likes: Edit<Likes>) {
///     for like in likes {
///         *like.amount *= 0.99;
///     }
/// }
///
/// # let mut world = World::new();
/// let [cat, dog] = [(); 2].map(|()| world.spawn(()));
/// world.link(dog, Likes { whom: cat, amount: 1.0 })?;
/// world.run_system(ForgetSystem)?;
/// assert_eq!(world.get::<Buffer<Likes>>(dog).unwrap()[0].amount, 0.99);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Edit<'w, T: Editable> {
    fields: T::Fields<'w>,
}

impl<'w, T: Editable> Edit<'w, T> {
    /// The struct of references, or for a buffer link its edges.
    #[inline]
    pub fn into_inner(self) -> T::Fields<'w> {
        self.fields
    }
}

impl<'w, T: Editable> Deref for Edit<'w, T> {
    type Target = T::Fields<'w>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.fields
    }
}

impl<T: Editable> DerefMut for Edit<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.fields
    }
}

impl<'w, T: Editable<Fields<'w>: IntoIterator>> IntoIterator for Edit<'w, T> {
    type Item = <T::Fields<'w> as IntoIterator>::Item;
    type IntoIter = <T::Fields<'w> as IntoIterator>::IntoIter;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.fields.into_iter()
    }
}

impl<T: Editable> fmt::Debug for Edit<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Edit").finish_non_exhaustive()
    }
}

// SAFETY: It takes one column, in which each row has a value of its own.
unsafe impl<T: Editable> QueryData for Edit<'_, T> {
    type Item<'a> = Edit<'a, T>;
    type ReadOnly = &'static T::Holder;
    type Fetch = *mut T::Holder;
    type Flags = ();
    const TERM: Term = Term::Write(ComponentType::of::<T::Holder>());

    __lends_items!();

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch {
        // SAFETY: The next source is the column of the holder.
        let (column, first) = unsafe { cursor.column() };
        cursor.stamp_values(column, &ComponentType::of::<T::Holder>().options);
        first.cast()
    }

    #[inline(always)]
    unsafe fn item<'a>(first: Self::Fetch, row: usize) -> Edit<'a, T> {
        // SAFETY: A guarded component is stored as itself. The row exists, and the caller may write it.
        Edit { fields: T::edit(unsafe { &mut *first.add(row) }) }
    }
}
