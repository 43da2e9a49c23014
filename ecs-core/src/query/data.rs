//! What a query can fetch for each entity.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::cursor::{Cursor, Source, Touch};
use super::enabled::{BitPlace, BitsAt, Enabled, EnabledMut, SHORT_ROWS};
use crate::access::Term;
use crate::component::kind::{Kind, PerEntity};
use crate::component::{Component, ComponentOptions, ComponentType, Enableable, Place, Stored};
use crate::entity::Entity;
use crate::storage::Column;

/// What a query yields for each entity: `&T`, `&mut T`, `Option<_>`, [`Entity`], [`Has`],
/// [`Enabled`], [`EnabledMut`], an [aspect](crate::aspect),
/// [`ReadOnly`], or a tuple of these.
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
    /// The value that a job may copy in and back, for `&mut T`.
    #[doc(hidden)]
    type Written;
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

    /// The pointer to the first `Written`, if there is one.
    #[doc(hidden)]
    #[inline(always)]
    fn written(_fetch: &mut Self::Fetch) -> Option<&mut *mut Self::Written> {
        None
    }

    /// Where the bits are, if `Flags` has room for them.
    #[doc(hidden)]
    #[inline(always)]
    fn bits(_fetch: &mut Self::Fetch) -> Option<&mut BitsAt> {
        None
    }
}

/// What `D` yields through a shared borrow of a query.
pub type ReadItem<'a, D> = <<D as QueryData>::ReadOnly as QueryData>::Item<'a>;

// SAFETY: It takes no source, and ids never change while rows are borrowed.
unsafe impl QueryData for Entity {
    type Item<'a> = Self;
    type ReadOnly = Self;
    type Fetch = *const Self;
    type Written = ();
    type Flags = ();
    const TERM: Term = Term::Entity;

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

// SAFETY: It takes one column, and reads the value that the row sees.
unsafe impl<T: Component> QueryData for &T {
    type Item<'a> = &'a T;
    type ReadOnly = Self;
    type Fetch = (*const Stored<T>, u32);
    type Written = ();
    type Flags = ();
    const TERM: Term = Term::Read(ComponentType::of::<T>());

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch {
        // SAFETY: The next source is the column of `T`.
        (unsafe { cursor.column() }.1.cast(), cursor.table.shift)
    }

    #[inline(always)]
    unsafe fn item<'a>((first, shift): Self::Fetch, row: usize) -> &'a T {
        let index = match T::Kind::PLACE {
            Place::Row => row,
            Place::Chunk => row >> shift,
            Place::Table => 0,
        };
        // SAFETY: The row exists, so its value does, and the caller may read it.
        T::Kind::peel(unsafe { &*first.add(index) })
    }
}

// SAFETY: It takes one column, in which each row has a value of its own.
unsafe impl<'r, T: Component<Kind: PerEntity<T>>> QueryData for &'r mut T {
    type Item<'a> = &'a mut T;
    type ReadOnly = &'r T;
    type Fetch = *mut Stored<T>;
    type Written = Stored<T>;
    type Flags = ();
    const TERM: Term = Term::Write(ComponentType::of::<T>());

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch {
        // SAFETY: The next source is the column of `T`.
        let (column, first) = unsafe { cursor.column() };
        cursor.stamp_values(column, &T::SPEC.options);
        first.cast()
    }

    #[inline(always)]
    unsafe fn item<'a>(first: Self::Fetch, row: usize) -> &'a mut T {
        // SAFETY: The row exists, and the caller may write it.
        T::Kind::peel_mut(unsafe { &mut *first.add(row) })
    }

    #[inline(always)]
    fn written(fetch: &mut Self::Fetch) -> Option<&mut *mut Stored<T>> {
        Some(fetch)
    }
}

// SAFETY: It takes the flag, and then the inner sources only where the query state lists them.
unsafe impl<D: QueryData> QueryData for Option<D> {
    type Item<'a> = Option<D::Item<'a>>;
    type ReadOnly = Option<D::ReadOnly>;
    type Fetch = Option<D::Fetch>;
    type Written = ();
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
        Some(unsafe { D::item(fetch?, row) })
    }
}

/// # Safety
///
/// The cursor's next source must be the column of `T`.
#[inline(always)]
unsafe fn column_of<'w, T: Component>(cursor: &mut Cursor<'w>) -> &'w Column {
    // `Enableable` is a safe trait, so it does not prove that there are bits.
    assert!(
        ComponentType::of::<T>().options.enableable,
        "declare it with `#[component(enableable)]`"
    );
    // SAFETY: The next source is a column, as `TERM` names one.
    unsafe { cursor.column() }.0
}

// SAFETY: It takes one column, and reads the row's bit.
unsafe impl<T: Component + Enableable> QueryData for Enabled<T> {
    type Item<'a> = Self;
    type ReadOnly = Self;
    type Fetch = *const AtomicU64;
    type Written = ();
    type Flags = ();
    const TERM: Term = Term::Enabled(ComponentType::of::<T>());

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
unsafe impl<T: Component + Enableable> QueryData for EnabledMut<'_, T> {
    type Item<'a> = EnabledMut<'a, T>;
    type ReadOnly = Enabled<T>;
    type Fetch = BitsAt;
    type Written = ();
    type Flags = [bool; SHORT_ROWS];
    const TERM: Term = Term::EnabledMut(ComponentType::of::<T>());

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
pub struct Has<T>(bool, PhantomData<fn() -> T>);

bool_like!(Has);

// SAFETY: It takes one flag, and reaches nothing.
unsafe impl<T: Component> QueryData for Has<T> {
    type Item<'a> = Self;
    type ReadOnly = Self;
    type Fetch = bool;
    type Written = ();
    type Flags = ();
    const TERM: Term = Term::Has(ComponentType::of::<T>());

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> bool {
        // SAFETY: The next source is the flag.
        unsafe { cursor.flag() }
    }

    #[inline(always)]
    unsafe fn item<'a>(has: bool, _row: usize) -> Self::Item<'a> {
        Self(has, PhantomData)
    }
}

/// Fetches `D`, usually an aspect, without write access. It yields [`ReadItem<D>`].
#[derive(Debug)]
pub struct ReadOnly<D>(PhantomData<fn() -> D>);

// SAFETY: It is `D::ReadOnly` by another name.
unsafe impl<D: QueryData> QueryData for ReadOnly<D> {
    type Item<'a> = ReadItem<'a, D>;
    type ReadOnly = Self;
    type Fetch = <D::ReadOnly as QueryData>::Fetch;
    type Written = ();
    type Flags = ();
    const TERM: Term = Term::ReadOnly(&D::TERM);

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
}

macro_rules! tuple {
    ($($ty:ident $var:ident)*) => {
        #[allow(unused_unsafe, clippy::unused_unit, reason = "for the empty tuple")]
        // SAFETY: The elements are fetched in the order of their terms.
        unsafe impl<$($ty: QueryData),*> QueryData for ($($ty,)*) {
            type Item<'a> = ($($ty::Item<'a>,)*);
            type ReadOnly = ($($ty::ReadOnly,)*);
            type Fetch = ($($ty::Fetch,)*);
            type Written = ();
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
        }
    };
}
for_tuples!(tuple);

impl<'w> Cursor<'w> {
    /// # Safety
    ///
    /// The query state must have another source for this table.
    #[inline(always)]
    unsafe fn next(&mut self) -> Source {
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
        let rows = match self.touch {
            Touch::Rows(start, end) => start..end,
            Touch::Row(row) | Touch::Contended(row) => row..row + 1,
        };
        self.table.chunks_of(rows).for_each(|chunk| column.stamp_bits(chunk, self.version));
    }
}
