//! What a query can fetch for each entity.

use std::any::TypeId;
use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::{MaybeUninit, needs_drop};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::cursor::{Cursor, Source, Touch};
use super::enabled::{BitPlace, BitsAt, Enabled, EnabledMut, SHORT_ROWS};
use crate::access::{COPIED_BYTES, Term};
use crate::component::form::{Room, Word, gather, scatter, tile_words, words_in};
use crate::component::kind::{Form, Kind, Lanes, Owners, PerEntity, Plain};
use crate::component::{
    AnyComponent, ComponentOptions, ComponentType, Enableable, Lane, LaneMut, Place, Stored,
    ValueMut, ValueRef,
};
use crate::entity::Entity;
use crate::storage::{Column, LocalColumn};

/// What a query yields for each entity: `&T`, `&mut T`, `Option<_>`, [`Entity`], [`Has`],
/// [`Enabled`], [`EnabledMut`], an [aspect](crate::aspect),
/// [`ReadOnly`], or a tuple of these.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
/// # let mut world = World::new();
/// use ecs_core::{QueryData, QueryFilter};
///
/// fn first<D: QueryData, F: QueryFilter>(query: &Query<D, F>) -> Option<Entity> {
///     query.entities().next()
/// }
///
/// let orc = world.spawn((Health(10), Enemy));
/// assert_eq!(first(&world.query::<&Health, With<Enemy>>()), Some(orc));
/// ```
///
/// # Safety
///
/// Only this crate and its macros implement it. `fetch` takes exactly the sources of `TERM`, in
/// order, and an item reaches only what `TERM` declares, in its own row. `ReadOnly` takes the same
/// sources and writes nothing.
#[diagnostic::on_unimplemented(
    message = "a query or an entity job cannot fetch `{Self}`",
    label = "not query data",
    note = "borrow a component `T` as `&T` or `&mut T`; filters such as `With<T>` go in the second argument of `Query`, or in `filter = ..`",
    note = "a tuple holds at most 16 elements; nest tuples for more"
)]
pub unsafe trait QueryData {
    /// What one entity yields.
    type Item<'a>;
    /// The same data with every write turned into a read.
    type ReadOnly: QueryData;

    #[doc(hidden)]
    type Fetch: Copy;
    /// What a job gets for one entity. Unlike `Item` it has plain references to `lanes` components.
    #[doc(hidden)]
    type Lent<'a>;
    /// Where a job keeps the copies that those refer to.
    #[doc(hidden)]
    type Room;
    /// Room for a job to unpack the bits of a span into, for `EnabledMut`.
    #[doc(hidden)]
    type Flags;
    #[doc(hidden)]
    const TERM: Term;

    /// # Safety
    ///
    /// The cursor's next sources must be those of `TERM`.
    #[doc(hidden)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch;

    /// # Safety
    ///
    /// The row must exist, and the caller must have the access of `TERM` to it for `'a`.
    #[doc(hidden)]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a>;

    /// # Safety
    /// As for `item`. `room` is the caller's for `'a`, and a transposed tile holds this data for the row.
    #[doc(hidden)]
    unsafe fn lend<'a>(fetch: Self::Fetch, spot: Spot, room: *mut Self::Room) -> Self::Lent<'a>;

    /// Writes back what was lent as a copy.
    ///
    /// # Safety
    /// `lend` has returned for the same arguments, and its result is no longer in use.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn take_back(_fetch: Self::Fetch, _spot: Spot, _room: *mut Self::Room) {}

    /// Whether the row has an item. Inside an `Option` no filter has made sure of that for a join.
    ///
    /// # Safety
    /// As for `item`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn holds(_fetch: Self::Fetch, _row: usize) -> bool {
        true
    }

    /// An id that the row's value holds, or null. It is only a hint.
    ///
    /// # Safety
    /// As for `item`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn first_id(_fetch: Self::Fetch, _row: usize) -> Entity {
        Entity::NULL
    }

    /// Where the bits are, if `Flags` has room for them.
    #[doc(hidden)]
    #[inline(always)]
    fn bits(_fetch: &mut Self::Fetch) -> Option<&mut BitsAt> {
        None
    }
}

/// The items of `QueryData` for data of which a job gets the plain item.
#[doc(hidden)]
#[macro_export]
macro_rules! __lends_items {
    () => {
        type Lent<'__lent> = Self::Item<'__lent>;
        type Room = ();

        #[inline(always)]
        unsafe fn lend<'__lent>(
            fetch: Self::Fetch,
            spot: $crate::__private::Spot,
            _: *mut (),
        ) -> Self::Lent<'__lent> {
            // SAFETY: The terms of `lend` include those of `item`.
            unsafe { <Self as $crate::QueryData>::item(fetch, spot.row) }
        }
    };
}

/// Where a job finds the values of one row.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    #[doc(hidden)]
    pub row: usize,
    /// The row's tile, and its lane there. A loop over a tile knows both, where the compiler could not work them out.
    pub(crate) place: (usize, usize),
    /// The first lane of the tile that its column has been transposed to, or null.
    pub(crate) transposed: *mut Word,
}

impl Spot {
    /// The row's lane, if it has one in the column at `first` or in a transposed tile.
    #[inline(always)]
    fn lane<T: AnyComponent>(self, first: *mut Stored<T>) -> Option<*mut Word> {
        let (tile, lane) = self.place;
        if const { T::ColumnForm::IS_LANES } {
            Some(
                first
                    .cast::<Word>()
                    .wrapping_add(tile * tile_words(words_in(size_of::<T>())))
                    .wrapping_add(lane),
            )
        } else if const { Room::fits::<Stored<T>>() } && !self.transposed.is_null() {
            Some(self.transposed.wrapping_add(lane))
        } else {
            None
        }
    }

    /// Copies the row's value to `room` if it is in a tile, or is small and `is_written`. Returns whether it did.
    ///
    /// # Safety
    /// As for `QueryData::lend`, with the column of `T` at `first`.
    #[inline(always)]
    unsafe fn copy_in<T: AnyComponent>(
        self,
        first: *mut Stored<T>,
        is_written: bool,
        room: *mut Room,
    ) -> bool {
        // SAFETY: The row exists, and a value that is in a tile or small fits the room.
        unsafe {
            match self.lane::<T>(first) {
                Some(lane) => gather(lane, words_in(size_of::<Stored<T>>()), room.cast()),
                None if const { is_small::<T>() } && is_written => {
                    room.cast::<Stored<T>>().write(first.add(self.row).read())
                }
                None => return false,
            }
        }
        true
    }
}

const fn is_small<T: AnyComponent>() -> bool {
    matches!(size_of::<Stored<T>>(), 1..=COPIED_BYTES)
        && matches!(T::Kind::PLACE, Place::Row)
        && !needs_drop::<Stored<T>>()
}

/// What `D` yields through a shared borrow of a query.
pub type ReadItem<'a, D> = <<D as QueryData>::ReadOnly as QueryData>::Item<'a>;

// SAFETY: It takes no source, and ids never change while rows are borrowed.
unsafe impl QueryData for Entity {
    type Item<'a> = Self;
    type ReadOnly = Self;
    type Fetch = *const Self;
    type Flags = ();
    const TERM: Term = Term::Entity;

    __lends_items!();

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> *const Self {
        cursor.table.entities().as_ptr()
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: *const Self, row: usize) -> Self::Item<'a> {
        // SAFETY: The row exists.
        unsafe { *fetch.add(row) }
    }
}

const fn is_local<T: AnyComponent>() -> bool {
    matches!(T::Kind::PLACE, Place::Local)
}

/// For a local component: its column, which may be null, and the ids of the table's rows.
type OwnersOf<T> = <<T as AnyComponent>::Kind as Kind<T>>::Owners;

impl<'w> Cursor<'w> {
    /// The first value of a local component, and the way from a row to its own. It takes no source.
    #[inline(always)]
    fn local<T: AnyComponent>(&self) -> (*mut Stored<T>, OwnersOf<T>) {
        let column = self.of.0.local_column(TypeId::of::<T>());
        let address = column.map_or(std::ptr::null(), std::ptr::from_ref);
        let first = column.map_or(std::ptr::null_mut(), LocalColumn::data);
        (first.cast(), Owners::new([address.cast(), self.table.entities().as_ptr().cast()]))
    }

    fn stamp_local(&self, ty: TypeId) {
        let Some(column) = self.of.0.local_column(ty) else { return };
        let places =
            self.table.entities()[self.touch.rows()].iter().filter_map(|&it| column.place(it));
        places.for_each(|place| column.stamp(place, self.version));
    }
}

/// The place of a row's local value, if it has one.
///
/// # Safety
/// `owners` is what `Cursor::local` gave for a table that has the row, and that is still borrowed.
#[inline(always)]
unsafe fn local_place<T: AnyComponent>(owners: OwnersOf<T>, row: usize) -> Option<usize> {
    let [column, entities] = owners.get();
    // SAFETY: Neither changes while a table is borrowed, and the row has an id.
    unsafe { column.cast::<LocalColumn>().as_ref()?.place(*entities.cast::<Entity>().add(row)) }
}

// SAFETY: It takes one column unless the type is local, and reads the value that the row sees.
unsafe impl<T: AnyComponent> QueryData for &T {
    type Item<'a> = ValueRef<'a, T>;
    type ReadOnly = Self;
    type Fetch = (*const Stored<T>, u32, OwnersOf<T>);
    type Lent<'a> = &'a T;
    type Room = Room;
    type Flags = ();

    const TERM: Term = Term::Read(ComponentType::of::<T>());

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch {
        if const { is_local::<T>() } {
            let (first, owners) = cursor.local::<T>();
            return (first, 0, owners);
        }
        // SAFETY: The next source is the column of `T`.
        (
            unsafe { cursor.column() }.1.cast(),
            cursor.table.shift,
            Owners::new([std::ptr::null(); 2]),
        )
    }

    #[inline(always)]
    unsafe fn holds((.., owners): Self::Fetch, row: usize) -> bool {
        // SAFETY: The row exists.
        !is_local::<T>() || unsafe { local_place::<T>(owners, row) }.is_some()
    }

    #[inline(always)]
    unsafe fn item<'a>((first, shift, owners): Self::Fetch, row: usize) -> ValueRef<'a, T> {
        // SAFETY: The row exists, so its value does, and the caller may read it.
        unsafe { T::ColumnForm::read(first, index_of::<T>(row, shift, owners)) }
    }

    #[inline(always)]
    unsafe fn lend<'a>((first, shift, owners): Self::Fetch, spot: Spot, room: *mut Room) -> &'a T {
        // SAFETY: The value exists and may be read. Only one that is `Copy` is read from a tile.
        T::Kind::peel(unsafe {
            match spot.copy_in::<T>(first.cast_mut(), false, room) {
                true => &*room.cast(),
                false => &*first.add(index_of::<T>(spot.row, shift, owners)),
            }
        })
    }

    #[inline(always)]
    unsafe fn first_id((first, ..): Self::Fetch, row: usize) -> Entity {
        match const { if ComponentType::of::<T>().shows_id() { T::SPEC.first_id } else { None } } {
            // SAFETY: The type has a value per row in one piece, which the caller may read.
            Some(first_id) => first_id(T::Kind::peel(unsafe { &*first.add(row) })),
            None => Entity::NULL,
        }
    }
}

/// The index of the value that a row sees.
///
/// # Safety
/// As for `local_place`, if the type is local.
#[inline(always)]
unsafe fn index_of<T: AnyComponent>(row: usize, shift: u32, owners: OwnersOf<T>) -> usize {
    match T::Kind::PLACE {
        Place::Row => row,
        Place::Chunk => row >> shift,
        Place::Table => 0,
        Place::Local => {
            // SAFETY: The caller's terms are the same.
            unsafe { local_place::<T>(owners, row) }.expect("the row was tested for it")
        }
    }
}

// SAFETY: It takes one column unless the type is local, and each row has a value of its own.
unsafe impl<'r, T: AnyComponent<Kind: PerEntity<T>>> QueryData for &'r mut T {
    type Item<'a> = ValueMut<'a, T>;
    type ReadOnly = &'r T;
    type Fetch = (*mut Stored<T>, OwnersOf<T>);
    type Lent<'a> = &'a mut T;
    type Room = Room;
    type Flags = ();

    const TERM: Term = Term::Write(ComponentType::of::<T>());

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch {
        if const { is_local::<T>() } {
            cursor.stamp_local(TypeId::of::<T>());
            return cursor.local::<T>();
        }
        // SAFETY: The next source is the column of `T`.
        let (column, first) = unsafe { cursor.column() };
        cursor.stamp_values(column, &T::SPEC.options);
        (first.cast(), Owners::new([std::ptr::null(); 2]))
    }

    #[inline(always)]
    unsafe fn holds((first, owners): Self::Fetch, row: usize) -> bool {
        // SAFETY: Who may write the row may read it.
        unsafe { <&T>::holds((first, 0, owners), row) }
    }

    #[inline(always)]
    unsafe fn item<'a>((first, owners): Self::Fetch, row: usize) -> ValueMut<'a, T> {
        // SAFETY: The row exists, and the caller may write it.
        unsafe { T::ColumnForm::write(first, index_of::<T>(row, 0, owners)) }
    }

    #[inline(always)]
    unsafe fn lend<'a>((first, owners): Self::Fetch, spot: Spot, room: *mut Room) -> &'a mut T {
        // SAFETY: The row exists and is the caller's, and `take_back` returns a value that is moved to the room.
        T::Kind::peel_mut(unsafe {
            match spot.copy_in::<T>(first, true, room) {
                true => &mut *room.cast(),
                false => &mut *first.add(index_of::<T>(spot.row, 0, owners)),
            }
        })
    }

    #[inline(always)]
    unsafe fn take_back((first, _): Self::Fetch, spot: Spot, room: *mut Room) {
        // SAFETY: These are the cases in which `copy_in` has moved the value to the room.
        unsafe {
            match spot.lane::<T>(first) {
                Some(lane) => scatter(room.cast(), words_in(size_of::<Stored<T>>()), lane),
                None if const { is_small::<T>() } => {
                    first.add(spot.row).write(room.cast::<Stored<T>>().read())
                }
                None => {}
            }
        }
    }

    #[inline(always)]
    unsafe fn first_id((first, owners): Self::Fetch, row: usize) -> Entity {
        // SAFETY: Who may write the row may read it.
        unsafe { <&T>::first_id((first, 0, owners), row) }
    }
}

/// `Lane` and `LaneMut` as other names for a reference.
macro_rules! by_another_name {
    ($($name:ty = $reference:ty;)*) => {$(
        // SAFETY: It only forwards.
        unsafe impl<T: AnyComponent<Kind = Plain, ColumnForm = Lanes> + Copy + Send + Sync> QueryData for $name {
            type Item<'a> = <$reference as QueryData>::Item<'a>;
            type ReadOnly = Lane<T>;
            type Fetch = <$reference as QueryData>::Fetch;
            type Flags = ();

            const TERM: Term = <$reference>::TERM;

            __lends_items!();

            #[inline(always)]
            unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch {
                // SAFETY: It has the term of the reference.
                unsafe { <$reference>::fetch(cursor) }
            }

            #[inline(always)]
            unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a> {
                // SAFETY: It has the term of the reference.
                unsafe { <$reference>::item(fetch, row) }
            }
        }
    )*};
}

by_another_name! {
    Lane<T> = &'static T;
    LaneMut<'_, T> = &'static mut T;
}

// SAFETY: It takes the flag, and then the inner sources only where the query state lists them.
unsafe impl<D: QueryData> QueryData for Option<D> {
    type Item<'a> = Option<D::Item<'a>>;
    type ReadOnly = Option<D::ReadOnly>;
    type Fetch = Option<D::Fetch>;
    type Lent<'a> = Option<D::Lent<'a>>;
    type Room = D::Room;
    type Flags = ();
    const TERM: Term = Term::Optional(&D::TERM);

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch {
        // SAFETY: The next source is the flag, and the inner sources follow if it is set.
        unsafe { if cursor.flag() { Some(D::fetch(cursor)) } else { None } }
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a> {
        // SAFETY: `TERM` has the access of `D`, and the table has its columns.
        unsafe { Some(D::item(fetch.filter(|&it| D::holds(it, row))?, row)) }
    }

    #[inline(always)]
    unsafe fn lend<'a>(fetch: Self::Fetch, spot: Spot, room: *mut D::Room) -> Self::Lent<'a> {
        // SAFETY: `TERM` has the access of `D`, and the table has its columns.
        unsafe { Some(D::lend(fetch.filter(|&it| D::holds(it, spot.row))?, spot, room)) }
    }

    #[inline(always)]
    unsafe fn take_back(fetch: Self::Fetch, spot: Spot, room: *mut D::Room) {
        // SAFETY: `lend` has lent it in the same case, since nothing that a join tests can be written meanwhile.
        unsafe {
            fetch
                .filter(|&it| D::holds(it, spot.row))
                .into_iter()
                .for_each(|it| D::take_back(it, spot, room))
        }
    }
}

/// # Safety
///
/// The cursor's next source must be the column of `T`.
#[inline(always)]
unsafe fn column_of<'w, T: AnyComponent>(cursor: &mut Cursor<'w>) -> &'w Column {
    // `Enableable` is a safe trait, so it does not prove that there are bits.
    assert!(
        ComponentType::of::<T>().options.enableable,
        "declare it with `#[component(enableable)]`"
    );
    // SAFETY: The next source is a column, as `TERM` names one.
    unsafe { cursor.column() }.0
}

// SAFETY: It takes one column, and reads the row's bit.
unsafe impl<T: AnyComponent + Enableable> QueryData for Enabled<T> {
    type Item<'a> = Self;
    type ReadOnly = Self;
    type Fetch = *const AtomicU64;
    type Flags = ();
    const TERM: Term = Term::Enabled(ComponentType::of::<T>());

    __lends_items!();

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch {
        // SAFETY: The next source is the column of `T`.
        unsafe { column_of::<T>(cursor) }.bits.words().as_ptr()
    }

    #[inline(always)]
    unsafe fn item<'a>(words: Self::Fetch, row: usize) -> Self::Item<'a> {
        // SAFETY: The row exists, and a column of an enableable type has a bit for each.
        Self(unsafe { &*words.add(row / 64) }.load(Relaxed) >> (row % 64) & 1 != 0, PhantomData)
    }
}

// SAFETY: It takes one column, and reaches only the row's bit.
unsafe impl<T: AnyComponent + Enableable> QueryData for EnabledMut<'_, T> {
    type Item<'a> = EnabledMut<'a, T>;
    type ReadOnly = Enabled<T>;
    type Fetch = BitsAt;
    type Flags = [bool; SHORT_ROWS];
    const TERM: Term = Term::EnabledMut(ComponentType::of::<T>());

    __lends_items!();

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch {
        // SAFETY: The next source is the column of `T`.
        let column = unsafe { column_of::<T>(cursor) };
        cursor.stamp_bits(column);
        BitsAt::Words(column.bits.words().as_ptr())
    }

    #[inline(always)]
    unsafe fn item<'a>(bits: BitsAt, row: usize) -> Self::Item<'a> {
        // SAFETY: The row exists, and has a bit or a flag.
        let place = unsafe {
            match bits {
                BitsAt::Words(words) => {
                    BitPlace::Packed { word: &*words.add(row / 64), bit: 1 << (row % 64) }
                }
                BitsAt::Flags(flags) => BitPlace::Unpacked(Cell::from_mut(&mut *flags.add(row))),
            }
        };
        EnabledMut { place, marker: PhantomData }
    }

    #[inline(always)]
    fn bits(fetch: &mut BitsAt) -> Option<&mut BitsAt> {
        Some(fetch)
    }
}

/// Whether the entity has `T`, enabled or not. It does not narrow the query.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Armour(u32);
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
/// # let mut world = World::new();
/// let [peasant, knight] = [world.spawn(Health(10)), world.spawn((Health(10), Armour(1)))];
/// for (health, armoured) in world.query::<(&mut Health, Has<Armour>), ()>() {
///     health.0 -= if armoured.get() { 1 } else { 4 };
/// }
/// assert_eq!([world.get(peasant), world.get(knight)], [Some(&Health(6)), Some(&Health(9))]);
/// ```
pub struct Has<T>(bool, PhantomData<fn() -> T>);

bool_like!(Has);

// SAFETY: It takes one flag unless the type is local, and reaches no value.
unsafe impl<T: AnyComponent> QueryData for Has<T> {
    type Item<'a> = Self;
    type ReadOnly = Self;
    type Fetch = (bool, OwnersOf<T>);
    type Flags = ();
    const TERM: Term = Term::Has(ComponentType::of::<T>());

    __lends_items!();

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch {
        if const { is_local::<T>() } {
            return (false, cursor.local::<T>().1);
        }
        // SAFETY: The next source is the flag.
        (unsafe { cursor.flag() }, Owners::new([std::ptr::null(); 2]))
    }

    #[inline(always)]
    unsafe fn item<'a>((has, owners): Self::Fetch, row: usize) -> Self::Item<'a> {
        // SAFETY: The row exists.
        Self(
            has || is_local::<T>() && unsafe { local_place::<T>(owners, row) }.is_some(),
            PhantomData,
        )
    }
}

/// Fetches `D`, usually an aspect, without write access. It yields [`ReadItem<D>`].
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Velocity(f32);
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
/// # let mut world = World::new();
/// use ecs_core::ReadOnly;
///
/// #[aspect]
/// struct Mover<'a> {
///     position: &'a mut Position,
///     velocity: &'a Velocity,
/// }
///
/// world.spawn((Position(2.0), Velocity(1.0)));
/// let movers = world.query_ref::<ReadOnly<Mover>, ()>();
/// assert!(movers.iter().map(|mover| mover.position.0 + mover.velocity.0).eq([3.0]));
/// ```
#[derive(Debug)]
pub struct ReadOnly<D>(PhantomData<fn() -> D>);

// SAFETY: It is `D::ReadOnly` by another name.
unsafe impl<D: QueryData> QueryData for ReadOnly<D> {
    type Item<'a> = ReadItem<'a, D>;
    type ReadOnly = Self;
    type Fetch = <D::ReadOnly as QueryData>::Fetch;
    type Flags = ();
    const TERM: Term = Term::ReadOnly(&D::TERM);

    __lends_items!();

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch {
        // SAFETY: It takes the same sources as `D`.
        unsafe { D::ReadOnly::fetch(cursor) }
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a> {
        // SAFETY: `TERM` has the access of `D::ReadOnly`, and the row exists.
        unsafe { D::ReadOnly::item(fetch, row) }
    }

    #[inline(always)]
    unsafe fn holds(fetch: Self::Fetch, row: usize) -> bool {
        // SAFETY: As in `item`.
        unsafe { D::ReadOnly::holds(fetch, row) }
    }
}

macro_rules! tuple {
    ($($ty:ident $var:ident)*) => {
        #[allow(unused_unsafe, clippy::unused_unit, reason = "for the empty tuple")]
        // SAFETY: The elements are fetched in the order of their terms.
        unsafe impl<$($ty: QueryData),*> QueryData for ($($ty,)*) {
            type Item<'a> = ($($ty::Item<'a>,)*);
            type ReadOnly = ($($ty::ReadOnly,)*);
            type Fetch = ($($ty::Fetch,)*);
            type Lent<'a> = ($($ty::Lent<'a>,)*);
            type Room = ($(MaybeUninit<$ty::Room>,)*);
            type Flags = ();
            const TERM: Term = Term::All(&[$($ty::TERM),*]);

            #[inline(always)]
            unsafe fn fetch(_cursor: &mut Cursor<'_>) -> Self::Fetch {
                // SAFETY: The query state lists the sources of the elements in this order.
                unsafe { ($($ty::fetch(_cursor),)*) }
            }

            #[inline(always)]
            unsafe fn item<'a>(($($var,)*): Self::Fetch, _row: usize) -> Self::Item<'a> {
                // SAFETY: `TERM` has the access of each element, and the check found no conflict among them.
                unsafe { ($($ty::item($var, _row),)*) }
            }

            #[inline(always)]
            unsafe fn holds(($($var,)*): Self::Fetch, _row: usize) -> bool {
                // SAFETY: As in `item`.
                unsafe { true $(&& $ty::holds($var, _row))* }
            }

            #[inline(always)]
            #[allow(non_snake_case, reason = "each room is named after its element")]
            unsafe fn lend<'a>(($($var,)*): Self::Fetch, _spot: Spot, room: *mut Self::Room) -> Self::Lent<'a> {
                // SAFETY: As in `item`, and each element has a room of its own, which needs no value.
                unsafe {
                    let ($($ty,)*) = &mut *room;
                    ($($ty::lend($var, _spot, $ty.as_mut_ptr()),)*)
                }
            }

            #[inline(always)]
            #[allow(non_snake_case, reason = "each room is named after its element")]
            unsafe fn take_back(($($var,)*): Self::Fetch, _spot: Spot, room: *mut Self::Room) {
                // SAFETY: `lend` has lent each element with this room.
                unsafe {
                    let ($($ty,)*) = &mut *room;
                    $($ty::take_back($var, _spot, $ty.as_mut_ptr());)*
                }
            }
        }
    };
}
for_tuples!(tuple);

impl<'w> Cursor<'w> {
    /// # Safety
    ///
    /// The query state must have another source for this table.
    #[inline(always)]
    pub(super) unsafe fn next(&mut self) -> Source {
        // SAFETY: The query state wrote a block with a source for each term, and one is left.
        unsafe {
            self.sources = self.sources.add(1);
            *self.sources.sub(1)
        }
    }

    /// # Safety
    ///
    /// The next source must be that of `Has` or `Option`.
    #[inline(always)]
    pub(crate) unsafe fn flag(&mut self) -> bool {
        // SAFETY: A flag is a source, so there is one more.
        unsafe { self.next() }.column != 0
    }

    /// The first value of the next column, which stays the next.
    ///
    /// # Safety
    /// The next source must be a column.
    #[inline(always)]
    pub(crate) unsafe fn peek(&self) -> *mut u8 {
        // SAFETY: The query state wrote a block with a source for each term, and one is left.
        unsafe { (*self.sources).data.0 }
    }

    /// The next column and its first value.
    ///
    /// # Safety
    ///
    /// The next source must be a column.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) unsafe fn column(&mut self) -> (&'w Column, *mut u8) {
        // SAFETY: A column is a source, and the query state took the index from this table's archetype.
        unsafe {
            let source = self.next();
            debug_assert!(
                self.table.columns.get(source.column).is_some_and(|it| it.data() == source.data.0)
            );
            std::hint::assert_unchecked(!source.data.0.is_null());
            (self.table.columns.get_unchecked(source.column), source.data.0)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn stamp_values(&self, column: &Column, options: &ComponentOptions) {
        let (versions, shift) = (&column.versions, self.table.shift);
        match self.touch {
            Touch::Rows(start, end) => {
                debug_assert!(start < end && start >> shift < versions.room());
                // SAFETY: A span has a row, and its table has a version for each chunk.
                unsafe { std::hint::assert_unchecked(start >> shift < versions.room()) };
                versions.write_chunks(start >> shift, (end - 1) >> shift, self.version, options)
            }
            Touch::Row(row) => versions.write_row(row, shift, self.version, options),
            Touch::Contended(row) => versions.write_contended(row >> shift, self.version, options),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn stamp_bits(&self, column: &Column) {
        let rows = self.touch.rows();
        self.table.chunks_of(rows).for_each(|chunk| column.stamp_bits(chunk, self.version));
    }
}
