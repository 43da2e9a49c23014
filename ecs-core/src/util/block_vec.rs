//! A list that grows as a column does: when it is large, without being copied.

use std::alloc::Layout;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{ptr, slice};

use super::block::Block;

/// As a `Vec`. `T` has a size.
pub(crate) struct BlockVec<T: Copy> {
    block: Block,
    /// So many values have been written.
    len: usize,
    capacity: usize,
    values: PhantomData<T>,
}

impl<T: Copy> BlockVec<T> {
    #[inline(always)]
    fn start(&self) -> *mut T {
        self.block.data().cast()
    }

    #[cold]
    fn set_capacity(&mut self, capacity: usize) {
        let bytes = capacity.checked_mul(size_of::<T>()).expect("a list is too long");
        self.block.resize(bytes, self.len * size_of::<T>());
        self.capacity = capacity;
    }

    /// Makes room for `count` more values, and returns where they will go.
    #[inline(always)]
    pub(crate) fn reserve(&mut self, count: usize) -> *const [T] {
        if count > self.capacity - self.len {
            self.set_capacity(self.len.saturating_add(count).max(2 * self.capacity));
        }
        ptr::slice_from_raw_parts(self.start().wrapping_add(self.len), count)
    }

    /// Appends `value(0)`, `value(1)` and so on.
    #[inline(always)]
    pub(crate) fn extend_with(&mut self, count: usize, mut value: impl FnMut(usize) -> T) {
        let room = self.reserve(count).cast::<T>().cast_mut();
        // SAFETY: `reserve` has made room for `count` values there.
        (0..count).for_each(|nth| unsafe { room.add(nth).write(value(nth)) });
        self.len += count;
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, value: T) {
        self.extend_with(1, |_| value);
    }

    pub(crate) fn extend_from_slice(&mut self, values: &[T]) {
        self.extend_with(values.len(), |nth| values[nth]);
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.set_capacity(self.len);
    }
}

impl<T: Copy> Default for BlockVec<T> {
    fn default() -> Self {
        Self { block: Block::new(Layout::new::<T>()), len: 0, capacity: 0, values: PhantomData }
    }
}

impl<T: Copy> Clone for BlockVec<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.len = 0;
        self.extend_from_slice(source);
    }
}

impl<T: Copy> Deref for BlockVec<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: The block is aligned for `T`, and `extend_with` has written its first `len` values.
        unsafe { slice::from_raw_parts(self.start(), self.len) }
    }
}

impl<T: Copy> DerefMut for BlockVec<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: As for `deref`, and the list owns the block.
        unsafe { slice::from_raw_parts_mut(self.start(), self.len) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_what_a_vec_would_through_any_sizes() {
        let (mut random, mut list, mut model) =
            (fastrand::Rng::with_seed(1), BlockVec::default(), Vec::new());
        for step in 0..60_u32 {
            let count = random.usize(..if cfg!(miri) { 50 } else { 60_000 });
            match random.u8(..6) {
                0 => _ = (list.truncate(count), model.truncate(count)),
                1 => list.shrink_to_fit(),
                2 => list = list.clone(),
                _ => {
                    list.extend_with(count, |nth| [step, nth as u32, 7]);
                    model.extend((0..count).map(|nth| [step, nth as u32, 7]));
                }
            }
            assert!(*list == *model, "step {step}");
        }
    }
}
