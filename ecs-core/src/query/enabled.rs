//! Query data for enabled bits.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Cursor, QueryData, SHORT_ROWS};
use crate::access::Term;
use crate::component::{Component, ComponentType, Enableable};
use crate::storage::{Column, store_masked};

/// The enabled bit of `T`.
///
/// Like `&T`, it matches only enabled components unless the query has [`Present`](super::Present),
/// [`WithDisabled`](super::WithDisabled) or [`IgnoreEnabled`](super::IgnoreEnabled).
pub struct Enabled<T>(bool, PhantomData<fn() -> T>);

bool_like!(Enabled);

/// The enabled bit of `T`, for writing. It matches as [`Enabled`] does, so it finds no disabled
/// `T` to enable without `Present<T>` or `WithDisabled<T>`.
pub struct EnabledMut<'a, T> {
    place: Place<'a>,
    /// Not `Send`: one thread at a time writes a word.
    marker: PhantomData<*const T>,
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Packed { word: &'a AtomicU64, bit: u64 },
    Unpacked(&'a Cell<bool>),
}

/// The enabled bits of a column.
#[derive(Clone, Copy, Debug)]
pub enum BitsAt {
    /// The first word.
    Words(*const AtomicU64),
    /// The first of the flags that a job has unpacked them into.
    Flags(*mut bool),
}

impl<T> EnabledMut<'_, T> {
    /// Whether the component is enabled.
    #[inline(always)]
    pub fn get(&self) -> bool {
        match self.place {
            Place::Packed { word, bit } => word.load(Relaxed) & bit != 0,
            Place::Unpacked(flag) => flag.get(),
        }
    }

    /// Enables or disables the component.
    #[inline(always)]
    pub fn set(&mut self, enabled: bool) {
        match self.place {
            Place::Packed { word, bit } => store_masked(word, bit, enabled),
            Place::Unpacked(flag) => flag.set(enabled),
        }
    }

    /// Flips the bit.
    #[inline(always)]
    pub fn toggle(&mut self) {
        self.set(!self.get());
    }
}

impl<T> fmt::Debug for EnabledMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// # Safety
///
/// The cursor's next source must be the column of `T`.
#[inline(always)]
unsafe fn column_of<'w, T: Component>(cursor: &mut Cursor<'w>) -> &'w Column {
    // `Enableable` is a safe trait, so it does not prove that there are bits.
    assert!(
        ComponentType::of::<T>().facts.enableable,
        "declare it with `#[component(enableable)]`"
    );
    // SAFETY: As the caller vouches.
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
                    Place::Packed { word: &*words.add(row / 64), bit: 1 << (row % 64) }
                }
                BitsAt::Flags(flags) => Place::Unpacked(Cell::from_mut(&mut *flags.add(row))),
            }
        };
        EnabledMut { place, marker: PhantomData }
    }

    #[inline(always)]
    fn bits(fetch: &mut BitsAt) -> Option<&mut BitsAt> {
        Some(fetch)
    }
}
