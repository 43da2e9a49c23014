//! Query data for enabled bits.

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Cursor, QueryData};
use crate::access::Term;
use crate::component::{Component, ComponentType, Enableable};
use crate::storage::store_masked;

/// The enabled bit of `T`. It derefs to `bool`.
///
/// Like `&T`, it matches only enabled components unless the query has [`Present`](super::Present),
/// [`WithDisabled`](super::WithDisabled) or [`IgnoreEnabled`](super::IgnoreEnabled).
pub struct Enabled<T>(bool, PhantomData<fn() -> T>);

bool_like!(Enabled);

/// The enabled bit of `T`, for writing. It matches as [`Enabled`] does, so a loop that turns bits
/// on needs `Present<T>` or `WithDisabled<T>`.
pub struct EnabledMut<'a, T> {
    word: &'a AtomicU64,
    bit: u64,
    /// Not `Send`: one thread at a time writes a word.
    marker: PhantomData<*const T>,
}

impl<T> EnabledMut<'_, T> {
    /// Whether the component is enabled.
    #[inline(always)]
    pub fn get(&self) -> bool {
        self.word.load(Relaxed) & self.bit != 0
    }

    /// Enables or disables the component.
    #[inline(always)]
    pub fn set(&mut self, enabled: bool) {
        store_masked(self.word, self.bit, enabled);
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
/// `words` must be the bits of `T` in a table that has the row, and stay borrowed for `'a`.
#[inline(always)]
unsafe fn bit_of<'a, T: Component>(words: *const AtomicU64, row: usize) -> EnabledMut<'a, T> {
    // `Enableable` is a safe trait, so it does not prove that there are bits.
    assert!(
        ComponentType::of::<T>().facts.enableable,
        "declare it with `#[component(enableable)]`"
    );
    // SAFETY: A column of an enableable type has a bit for each row.
    EnabledMut { word: unsafe { &*words.add(row / 64) }, bit: 1 << (row % 64), marker: PhantomData }
}

// SAFETY: It takes one column, and reads the row's bit.
unsafe impl<T: Component + Enableable> QueryData for Enabled<T> {
    type Item<'a> = Self;
    type ReadOnly = Self;
    type Fetch = *const AtomicU64;
    type Written = ();
    const TERM: Term = Term::Enabled(ComponentType::of::<T>());

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch {
        // SAFETY: The next source is the column of `T`.
        unsafe { cursor.column() }.0.bits.words().as_ptr()
    }

    #[inline(always)]
    unsafe fn item<'a>(words: Self::Fetch, row: usize) -> Self::Item<'a> {
        // SAFETY: The row exists.
        Self(unsafe { bit_of::<T>(words, row) }.get(), PhantomData)
    }
}

// SAFETY: It takes one column, and reaches only the row's bit.
unsafe impl<T: Component + Enableable> QueryData for EnabledMut<'_, T> {
    type Item<'a> = EnabledMut<'a, T>;
    type ReadOnly = Enabled<T>;
    type Fetch = *const AtomicU64;
    type Written = ();
    const TERM: Term = Term::EnabledMut(ComponentType::of::<T>());

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>) -> Self::Fetch {
        // SAFETY: The next source is the column of `T`.
        let (column, _) = unsafe { cursor.column() };
        cursor.stamp_bits(column);
        column.bits.words().as_ptr()
    }

    #[inline(always)]
    unsafe fn item<'a>(words: Self::Fetch, row: usize) -> Self::Item<'a> {
        // SAFETY: The row exists.
        unsafe { bit_of(words, row) }
    }
}
