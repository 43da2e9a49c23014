//! Chunks, and their columns as slices.

use std::any::TypeId;
use std::fmt;
use std::ops::{Deref, DerefMut, Range};

use super::{Changes, Cursor, Has, QueryData, RowSet, Span, View};
use crate::component::kind::{Guarded, Kind, PerChunk, Plain, Shared};
use crate::component::{AnyComponent, Component, ComponentType};
use crate::entity::Entity;
use crate::storage::{Column, Table, low_bits};
use crate::util::sealed::Seal;

/// Up to 128 neighbouring entities that have the same components and shared values.
///
/// The slices of a chunk hold all its rows. Where enabled bits rule some out,
/// [`enabled`](Self::enabled) lists the rest.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Armour(u32);
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
/// # let mut world = World::new();
/// let knight = world.spawn((Health(10), Armour(1)));
/// let units = world.query::<&Health, ()>();
/// let (chunk, healths) = units.chunks().next().unwrap();
/// assert_eq!((chunk.index(), chunk.len()), (0, healths.len()));
/// assert_eq!(chunk.entities(), [knight]);
/// assert!(chunk.has::<Armour>()); // one test for all its rows
/// ```
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub(super) table: &'a Table,
    view: View<'a>,
    /// Within the table.
    chunk: usize,
    index: usize,
    matching: u128,
}

impl<'a> Chunk<'a> {
    /// `span` must be one whole chunk of `view`.
    #[inline(always)]
    pub(crate) fn new(view: &View<'a>, span: &Span<'a>) -> Self {
        let chunk = span.rows.start >> span.table.shift;
        let matching = if span.mask == 0 { low_bits(span.rows.len()) } else { span.mask };
        Self { table: span.table, view: *view, chunk, index: span.chunks_before + chunk, matching }
    }

    /// The number of rows, matching or not. It is never zero.
    #[inline]
    #[allow(clippy::len_without_is_empty, reason = "no chunk is empty")]
    pub fn len(&self) -> usize {
        self.table.rows_of(self.chunk).len()
    }

    /// How many of the query's chunks come before it, counting those that filters and bits rule out.
    #[inline]
    pub fn index(&self) -> usize {
        if !self.view.filters.is_active() {
            return self.index;
        }
        // A shared filter has not walked the tables that it rules out.
        let tables = self.view.without_filters().tables();
        let before = tables.take_while(|table| !std::ptr::eq(*table, self.table));
        before.map(Table::chunk_count).sum::<usize>() + self.chunk
    }

    /// The entity of each row.
    #[inline]
    pub fn entities(&self) -> &'a [Entity] {
        &self.table.entities()[self.table.rows_of(self.chunk)]
    }

    /// The rows that match the query.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(enableable)]
    /// struct Shield;
    ///
    /// let knights = world.spawn_batch([Shield, Shield, Shield]);
    /// world.set_enabled::<Shield>(knights[1], false)?;
    /// let guarded = world.query::<Entity, With<Shield>>();
    /// let (chunk, _) = guarded.chunks().next().unwrap();
    /// assert!(!chunk.all_enabled());
    /// assert!(chunk.enabled().eq([0, 2]));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    #[inline]
    pub fn enabled(&self) -> RowSet {
        RowSet(self.matching)
    }

    /// Whether every row matches, so that a loop may take whole slices.
    ///
    /// See [`enabled`](Self::enabled) for an example.
    #[inline]
    pub fn all_enabled(&self) -> bool {
        self.matching == low_bits(self.len())
    }

    /// Whether the entities have `T`.
    #[inline]
    pub fn has<T: AnyComponent>(&self) -> bool {
        const { check_in_chunks::<T>() };
        self.table.column(TypeId::of::<T>()).is_some()
    }

    #[inline]
    #[track_caller]
    fn watched<T: AnyComponent>(&self) -> Option<&Column> {
        self.view.query_state.check_watched(ComponentType::of::<T>());
        self.table.column(TypeId::of::<T>())
    }

    /// Whether it passes [`Changed<T>`](super::Changed). False without `T`.
    ///
    /// Taking `&mut [T]` counts at once, so test a column that is taken as [`ChunkMut`].
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn((Position(0.0), Health(10)));
    /// let uploaded = world.checkpoint();
    /// world.set(orc, Position(1.0))?;
    ///
    /// let mut units = world.query::<(&Position, &Health), ()>();
    /// let (chunk, _) = units.set_since(uploaded).chunks().next().unwrap();
    /// assert!(chunk.changed::<Position>()); // upload only this column
    /// assert!(!chunk.changed::<Health>() && !chunk.order_changed());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If the query or job does not read or write `T`.
    #[inline]
    #[track_caller]
    pub fn changed<T: AnyComponent>(&self) -> bool {
        const { check_in_chunks::<T>() };
        let changes = self.view.changes_in(self.table, self.chunk);
        self.watched::<T>().is_some_and(|column| changes.column(column) != 0)
    }

    /// Whether an entity entered or left since the system last ran.
    ///
    /// See [`changed`](Self::changed) for an example.
    #[inline]
    pub fn order_changed(&self) -> bool {
        self.table.order.version(self.chunk) > self.view.since
    }

    /// At least the matching rows whose `T` or its bit was written, or that came here or began to match,
    /// since the system last ran. It is all or none of them, unless `T` has `#[component(track_rows)]`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// #[derive(Component)]
    /// #[component(track_rows)]
    /// struct Tile(u8);
    ///
    /// let tiles = world.spawn_batch((0..100).map(|_| Tile(0)));
    /// let drawn = world.checkpoint();
    /// world.set(tiles[42], Tile(1))?;
    /// let mut map = world.query::<&Tile, ()>();
    /// let (chunk, _) = map.set_since(drawn).chunks().next().unwrap();
    /// assert!(chunk.touched::<Tile>().eq([42]));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If the query or job does not read or write `T`.
    #[inline(always)]
    #[track_caller]
    pub fn touched<T: AnyComponent>(&self) -> RowSet {
        const { check_in_chunks::<T>() };
        let (chunk, since) = (self.chunk, self.view.since);
        let Some(column) = self.watched::<T>() else { return RowSet(0) };
        let all_if = |holds: bool| if holds { u128::MAX } else { 0 };
        let rows = match column.versions.marked(chunk, self.table.shift, since) {
            _ if self.table.flags.enableable && self.has_flipped(column) => u128::MAX,
            Some(marked) => marked,
            None => all_if(column.versions.version(chunk) > since || self.order_changed()),
        };
        RowSet(rows & self.matching)
    }

    /// Whether a bit of `column`, or one that the query tests, was set.
    #[inline(never)]
    fn has_flipped(&self, column: &Column) -> bool {
        column.flips.as_ref().is_some_and(|flips| flips.version(self.chunk) > self.view.since)
            || self.view.changes_in(self.table, self.chunk).flips() != 0
    }
}

impl fmt::Debug for Chunk<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunk")
            .field("index", &self.index)
            .field("entities", &self.entities())
            .finish()
    }
}

/// A column of a chunk that counts as changed only once it is written. It derefs to `[T]`.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
/// # let mut world = World::new();
/// struct Cap(u32);
///
/// #[job(chunk)]
/// impl Cap {
///     fn execute(&self, mut healths: ChunkMut<Health>) {
///         if healths.iter().any(|health| health.0 > self.0) {
///             healths.iter_mut().for_each(|health| health.0 = health.0.min(self.0));
///         }
///     }
/// }
///
/// world.spawn(Health(10));
/// let before = world.checkpoint();
/// world.jobs().run(Cap(100));
/// assert!(world.query::<Entity, Changed<Health>>().set_since(before).is_empty());
/// ```
pub struct ChunkMut<'a, T: Component> {
    values: &'a mut [T],
    column: &'a Column,
    chunk: usize,
    version: u64,
}

impl<'a, T: Component<Kind = Plain>> ChunkMut<'a, T>
where
    Plain: Kind<T, Stored = T>,
{
    /// # Safety
    ///
    /// The next source must be the column of `T`, and `rows` a chunk that the caller may write.
    #[inline(always)]
    pub(crate) unsafe fn take(cursor: &mut Cursor<'a>, rows: Range<usize>) -> Self {
        // SAFETY: The column is of `T`, and the rows are a chunk that only the caller writes.
        let (column, values) = unsafe {
            let (column, first) = cursor.column();
            (column, std::slice::from_raw_parts_mut(first.cast::<T>().add(rows.start), rows.len()))
        };
        Self { values, column, chunk: rows.start >> cursor.table.shift, version: cursor.version }
    }
}

impl<T: Component> Deref for ChunkMut<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.values
    }
}

impl<T: Component> DerefMut for ChunkMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        self.column.versions.write_contended(self.chunk, self.version, &T::SPEC.options);
        self.values
    }
}

impl<T: Component + fmt::Debug> fmt::Debug for ChunkMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.values.fmt(f)
    }
}

/// Takes the one value of a chunk component for writing.
///
/// # Safety
///
/// The next source must be the column of `T`, and `row` lie in a chunk that the caller may write.
#[inline(always)]
pub(crate) unsafe fn take_chunk_value<'a, T: Component<Kind = PerChunk>>(
    cursor: &mut Cursor<'a>,
    row: usize,
) -> &'a mut T
where
    PerChunk: Kind<T, Stored = T>,
{
    // SAFETY: The column is of `T`, the caller may write the chunk, and each chunk that has rows has a value.
    unsafe {
        let (column, first) = cursor.column();
        cursor.stamp_values(column, &T::SPEC.options);
        &mut *first.cast::<T>().add(row >> cursor.table.shift)
    }
}

/// Query data that can be had a chunk at a time: a slice for `&T`, `&mut T` and [`Entity`], one
/// value for a shared or chunk component and for [`Has`], and options and tuples of these.
///
/// # Safety
///
/// Only this crate implements it. The columns reach only what the items of those rows would.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be fetched a chunk at a time",
    note = "chunks give slices of plain components and of `Entity`, and shared and chunk values",
    note = "use `iter` for aspects, enabled bits and managed components"
)]
pub unsafe trait ChunkData: QueryData {
    /// What one chunk yields.
    type Columns<'a>;
    #[doc(hidden)]
    const SEAL: Seal;

    /// # Safety
    ///
    /// `rows` must be a chunk to which the caller has the access of `TERM` for `'a`.
    #[doc(hidden)]
    unsafe fn columns<'a>(fetch: Self::Fetch, rows: Range<usize>) -> Self::Columns<'a>;
}

/// Fails the build for a local component.
pub(super) const fn check_in_chunks<T: AnyComponent>() {
    assert!(
        !ComponentType::of::<T>().is_local(),
        "a local component lies in no chunk, so a chunk has no one answer for it\nhelp: name it in the filter, as `With<T>` or `Changed<T>`"
    );
}

/// How a kind of component is read a chunk at a time.
pub trait ChunkKind<T>: Kind<T, Stored = T> {
    /// A slice, or the one value.
    type Read<'a>
    where
        T: 'a;

    /// # Safety
    ///
    /// As for `ChunkData::columns`.
    unsafe fn read<'a>(fetch: (*const T, u32, Self::Owners), rows: Range<usize>) -> Self::Read<'a>;
}

macro_rules! slices {
    ($($kind:ty),*) => {$(
        impl<T> ChunkKind<T> for $kind where Self: Kind<T, Stored = T> {
            type Read<'a> = &'a [T] where T: 'a;

            #[inline(always)]
            unsafe fn read<'a>((first, ..): (*const T, u32, Self::Owners), rows: Range<usize>) -> &'a [T] {
                // SAFETY: The rows exist, and the caller may read them.
                unsafe { std::slice::from_raw_parts(first.add(rows.start), rows.len()) }
            }
        }
    )*};
}
slices!(Plain, Guarded);

macro_rules! one_value {
    ($($kind:ty),*) => {$(
        impl<T: Component<Kind = Self>> ChunkKind<T> for $kind where Self: Kind<T, Stored = T> {
            type Read<'a> = &'a T;

            #[inline(always)]
            unsafe fn read<'a>(fetch: (*const T, u32, Self::Owners), rows: Range<usize>) -> &'a T {
                // SAFETY: A chunk has a first row, and all its rows see this value.
                unsafe { <&T>::item(fetch, rows.start) }
            }
        }
    )*};
}
one_value!(Shared, PerChunk);

// SAFETY: It reads what the rows see.
unsafe impl<T: Component<Kind: ChunkKind<T>>> ChunkData for &T {
    type Columns<'a> = <T::Kind as ChunkKind<T>>::Read<'a>;
    const SEAL: Seal = Seal;

    #[inline(always)]
    unsafe fn columns<'a>(fetch: Self::Fetch, rows: Range<usize>) -> Self::Columns<'a> {
        // SAFETY: The rows are a chunk of this column, which the caller may read.
        unsafe { T::Kind::read(fetch, rows) }
    }
}

// SAFETY: It covers the values of the rows.
unsafe impl<T: Component<Kind = Plain>> ChunkData for &mut T
where
    Plain: Kind<T, Stored = T>,
{
    type Columns<'a> = &'a mut [T];
    const SEAL: Seal = Seal;

    #[inline(always)]
    unsafe fn columns<'a>((first, _): Self::Fetch, rows: Range<usize>) -> &'a mut [T] {
        // SAFETY: The rows exist, and the caller may write them.
        unsafe { std::slice::from_raw_parts_mut(first.add(rows.start), rows.len()) }
    }
}

// SAFETY: It covers the ids of the rows.
unsafe impl ChunkData for Entity {
    type Columns<'a> = &'a [Self];
    const SEAL: Seal = Seal;

    #[inline(always)]
    unsafe fn columns<'a>(first: *const Self, rows: Range<usize>) -> &'a [Self] {
        // SAFETY: The rows exist.
        unsafe { std::slice::from_raw_parts(first.add(rows.start), rows.len()) }
    }
}

// SAFETY: It reaches nothing.
unsafe impl<T: AnyComponent> ChunkData for Has<T> {
    type Columns<'a> = Self;
    const SEAL: Seal = Seal;

    #[inline(always)]
    unsafe fn columns<'a>(fetch: Self::Fetch, rows: Range<usize>) -> Self::Columns<'a> {
        const { check_in_chunks::<T>() };
        // SAFETY: A chunk has a first row.
        unsafe { Self::item(fetch, rows.start) }
    }
}

// SAFETY: It reaches what the inner data does.
unsafe impl<D: ChunkData> ChunkData for Option<D> {
    type Columns<'a> = Option<D::Columns<'a>>;
    const SEAL: Seal = Seal;

    #[inline(always)]
    unsafe fn columns<'a>(fetch: Self::Fetch, rows: Range<usize>) -> Self::Columns<'a> {
        // SAFETY: `TERM` has the access of `D`, and the table has its columns.
        Some(unsafe { D::columns(fetch?, rows) })
    }
}

macro_rules! tuple {
    ($($ty:ident $var:ident)*) => {
        #[allow(unused_unsafe, clippy::unused_unit, reason = "for the empty tuple")]
        // SAFETY: It reaches what the elements do.
        unsafe impl<$($ty: ChunkData),*> ChunkData for ($($ty,)*) {
            type Columns<'a> = ($($ty::Columns<'a>,)*);
            const SEAL: Seal = Seal;

            #[inline(always)]
            unsafe fn columns<'a>(($($var,)*): Self::Fetch, _rows: Range<usize>) -> Self::Columns<'a> {
                // SAFETY: `TERM` has the access of each element, and the check found no conflict among them.
                unsafe { ($($ty::columns($var, _rows.clone()),)*) }
            }
        }
    };
}
for_tuples!(tuple);
