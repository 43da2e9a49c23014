//! The two ways in which a column lays out its values, and the copies that stand in for a reference into lanes.
//!
//! A *tile* holds the values of 128 rows word by word: first the first four bytes of each, then the next four. A
//! row's place in those arrays is its *lane*. A loop over the lanes reads each array in order, and so vectorises.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

use super::kind::{Kind, Plain};
use crate::util::sealed::Seal;

/// The rows of a tile.
pub(crate) const LANES: usize = 128;

/// Four bytes of a value. They may be padding, or part of a pointer.
pub(crate) type Word = MaybeUninit<u32>;

/// How many words a value of `bytes` bytes takes in a tile.
#[inline(always)]
pub(crate) const fn words_in(bytes: usize) -> usize {
    bytes.div_ceil(size_of::<Word>())
}

/// The words from one tile of a column to the next. A cache line lies between them, or a loop that uses only some
/// arrays would use only some sets of each cache.
#[inline(always)]
pub(crate) const fn tile_words(words: usize) -> usize {
    words * LANES + 16
}

/// The first word of a row, in a column of tiles that starts at `first`.
#[inline(always)]
pub(crate) fn lane_of(first: *mut u8, words: usize, row: usize) -> *mut Word {
    first.cast::<Word>().wrapping_add(row / LANES * tile_words(words)).wrapping_add(row % LANES)
}

/// A place for the copy of one value, with its last word whole.
#[repr(C, align(64))]
pub struct Room([Word; 64]);

impl Room {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self([Word::uninit(); 64])
    }

    pub(crate) const fn fits<T>() -> bool {
        0 < size_of::<T>()
            && size_of::<T>() <= size_of::<Self>()
            && align_of::<T>() <= align_of::<Self>()
    }

    #[inline(always)]
    pub(crate) fn words(&mut self) -> *mut Word {
        self.0.as_mut_ptr()
    }
}

/// Fails the build unless `T` can be stored in lanes.
pub const fn check_lanes<T>() {
    assert!(
        Room::fits::<T>(),
        "a `lanes` component takes 1 to 256 bytes, and is aligned to at most 64; split it, or remove `lanes`"
    );
}

/// Copies a value out of a tile.
///
/// # Safety
/// `lane` is in a tile of values with this many words, and `value` has room for them.
#[inline(always)]
pub(crate) unsafe fn gather(lane: *const Word, words: usize, value: *mut Word) {
    for word in 0..words {
        // SAFETY: The tile has an array for each word.
        unsafe { value.add(word).write(lane.add(word * LANES).read()) };
    }
}

/// Copies a value into a tile.
///
/// # Safety
/// As for `gather`, and nothing else uses the lane.
#[inline(always)]
pub(crate) unsafe fn scatter(value: *const Word, words: usize, lane: *mut Word) {
    for word in 0..words {
        // SAFETY: The tile has an array for each word.
        unsafe { lane.add(word * LANES).write(value.add(word).read()) };
    }
}

/// A value that takes up whole words.
#[derive(Clone, Copy)]
#[repr(C)]
struct Padded<T>(T, [Word; 0]);

/// Writes the value of a row to a column of tiles.
///
/// # Safety
/// The column is of `T`, has room for the row, and nothing else uses that.
#[inline(always)]
pub(crate) unsafe fn write_lane<T>(first: *mut u8, row: usize, value: T) {
    let (value, words) = (MaybeUninit::new(Padded(value, [])), words_in(size_of::<T>()));
    // SAFETY: `Padded` has all the words, and the lane is the caller's.
    unsafe { scatter(value.as_ptr().cast(), words, lane_of(first, words, row)) }
}

/// Each value in one piece, as in a `Vec`. It is the form of every [`Component`](super::Component).
#[derive(Debug)]
pub enum Rows {}

/// The values of 128 entities word by word: `#[component(lanes)]`.
#[derive(Debug)]
pub enum Lanes {}

/// A layout that a `T` of the kind `K` can have. Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "a `lanes` component must be `Copy`, and `{T}` is not",
    note = "its values are taken apart, and are copied whenever they are borrowed; derive `Clone` and `Copy`"
)]
pub trait Form<T: 'static, K: 'static>: 'static {
    /// What stands for `&T`.
    type Ref<'a>: Deref<Target = T> + Copy;
    /// What stands for `&mut T`.
    type Mut<'a>: DerefMut<Target = T>;

    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    const IS_LANES: bool;

    /// # Safety
    /// The column at `first` has this form and a value at `index`, which the caller may read for `'a`.
    #[doc(hidden)]
    unsafe fn read<'a>(first: *const K::Stored, index: usize) -> Self::Ref<'a>
    where
        K: Kind<T>;

    /// # Safety
    /// As for `read`, and only the caller uses the value.
    #[doc(hidden)]
    unsafe fn write<'a>(first: *mut K::Stored, index: usize) -> Self::Mut<'a>
    where
        K: Kind<T>;
}

#[diagnostic::do_not_recommend]
impl<T: 'static, K: 'static> Form<T, K> for Rows {
    type Ref<'a> = &'a T;
    type Mut<'a> = &'a mut T;

    const SEAL: Seal = Seal;
    const IS_LANES: bool = false;

    #[inline(always)]
    unsafe fn read<'a>(first: *const K::Stored, index: usize) -> &'a T
    where
        K: Kind<T>,
    {
        // SAFETY: The value exists, and the caller may read it.
        K::peel(unsafe { &*first.add(index) })
    }

    #[inline(always)]
    unsafe fn write<'a>(first: *mut K::Stored, index: usize) -> &'a mut T
    where
        K: Kind<T>,
    {
        // SAFETY: The value exists, and only the caller uses it.
        K::peel_mut(unsafe { &mut *first.add(index) })
    }
}

#[diagnostic::do_not_recommend]
impl<T: Copy + 'static> Form<T, Plain> for Lanes {
    type Ref<'a> = Lane<T>;
    type Mut<'a> = LaneMut<'a, T>;

    const SEAL: Seal = Seal;
    const IS_LANES: bool = true;

    #[inline(always)]
    unsafe fn read<'a>(first: *const <Plain as Kind<T>>::Stored, index: usize) -> Self::Ref<'a>
    where
        Plain: Kind<T>,
    {
        let (mut value, words) = (MaybeUninit::<Padded<T>>::uninit(), words_in(size_of::<T>()));
        // SAFETY: The lane holds a `T`, which is `Copy`, and `Padded` has room for its words.
        unsafe {
            gather(
                lane_of(first.cast_mut().cast(), words, index),
                words,
                value.as_mut_ptr().cast(),
            );
            Lane(value.assume_init().0)
        }
    }

    #[inline(always)]
    unsafe fn write<'a>(first: *mut <Plain as Kind<T>>::Stored, index: usize) -> Self::Mut<'a>
    where
        Plain: Kind<T>,
    {
        // SAFETY: Who may write the value may read it.
        let Lane(value) = unsafe { Self::read(first, index) };
        LaneMut { value, first: first.cast(), row: index, marker: PhantomData }
    }
}

/// A copy of a `lanes` component, which a query yields for `&T`. It derefs to `T`.
///
/// As query data it is the same as `&T`, so an [aspect](crate::aspect) can have it as a field.
///
/// See [`LaneMut`](crate::LaneMut) for an example.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Lane<T>(T);

impl<T> Deref for Lane<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: fmt::Debug> fmt::Debug for Lane<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A copy of a `lanes` component that is written back when it is dropped. A query yields it for `&mut T`, and it
/// derefs to `T`.
///
/// As query data it is the same as `&mut T`, so an [aspect](crate::aspect) can have it as a field.
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// use ecs_core::Lane;
///
/// #[derive(Component, Clone, Copy)]
/// #[component(lanes)]
/// struct Spark { height: f32, heat: f32 }
///
/// let spark = world.spawn(Spark { height: 0.0, heat: 1.0 });
/// for mut spark in world.query::<&mut Spark, ()>() {
///     spark.height += spark.heat;
/// }
/// let copy: Lane<Spark> = world.value::<Spark>(spark).unwrap();
/// assert_eq!(copy.height, 1.0);
/// ```
pub struct LaneMut<'a, T: Copy> {
    value: T,
    first: *mut u8,
    row: usize,
    marker: PhantomData<&'a mut T>,
}

// SAFETY: It stands for a `&mut T`.
unsafe impl<T: Copy + Send> Send for LaneMut<'_, T> {}
// SAFETY: A shared borrow of it reaches only the copy.
unsafe impl<T: Copy + Sync> Sync for LaneMut<'_, T> {}

impl<T: Copy> Deref for LaneMut<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Copy> DerefMut for LaneMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T: Copy> Drop for LaneMut<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `Lanes::write` was given the row to itself for `'a`, which has not ended.
        unsafe { write_lane(self.first, self.row, self.value) }
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for LaneMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}
