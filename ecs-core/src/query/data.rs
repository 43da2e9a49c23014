//! What a query can fetch for each entity.

use std::marker::PhantomData;

use super::{BitsAt, Cursor};
use crate::access::Term;
use crate::component::kind::{Kind, PerEntity};
use crate::component::{Component, ComponentType, Place, Stored};
use crate::entity::Entity;

/// What a query yields for each entity: `&T`, `&mut T`, `Option<_>`, [`Entity`], [`Has`],
/// [`Enabled`](super::Enabled), [`EnabledMut`](super::EnabledMut), an [aspect](crate::aspect),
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
        cursor.stamp_values(column, &T::SPEC.facts);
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

// SAFETY: It takes the flag, and then the inner sources only where the plan lists them.
unsafe impl<D: QueryData> QueryData for Option<D> {
    type Item<'a> = Option<D::Item<'a>>;
    type ReadOnly = Option<D::ReadOnly>;
    type Fetch = Option<D::Fetch>;
    type Written = ();
    type Flags = ();
    const TERM: Term = Term::Optional(&D::TERM);

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch {
        // SAFETY: As above.
        unsafe { if cursor.flag() { Some(D::fetch(cursor)) } else { None } }
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: Self::Fetch, row: usize) -> Self::Item<'a> {
        // SAFETY: The caller's word covers the inner data.
        Some(unsafe { D::item(fetch?, row) })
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
        // SAFETY: As the caller vouches.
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
                // SAFETY: As above.
                unsafe { ($($ty::fetch(_cursor),)*) }
            }

            #[inline(always)]
            unsafe fn item<'a>(($($var,)*): Self::Fetch, _row: usize) -> Self::Item<'a> {
                // SAFETY: The caller's word covers every element.
                unsafe { ($($ty::item($var, _row),)*) }
            }
        }
    };
}
for_tuples!(tuple);
