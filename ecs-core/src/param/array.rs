//! Output arrays: one vector per element type and world, which jobs hand to each other.

use std::any::TypeId;
use std::sync::Arc;

use super::cell::FencedCell;
use super::{Args, Param, Slot, misbound, or_default};
use crate::access::{Claim, Need, Resource};
use crate::name::Label;
use crate::world::World;

/// Reads the world's array of `T`, after the jobs that write it. It derefs to `[T]`.
///
/// A job fills the array through [`Fill<T>`](crate::Fill), or a system through [`ArrayMut<T>`].
/// Until then it is empty. Give each array an element type of its own.
pub struct Array<'w, T>(&'w [T]);

deref_to!(Array.0: [T]);

/// Changes the world's array of `T`. It derefs to `Vec<T>`.
pub struct ArrayMut<'w, T>(&'w mut Vec<T>);

deref_to!(mut ArrayMut.0: Vec<T>);

/// # Safety
///
/// Nobody may write the cell while the result is in use.
unsafe fn elements<T: Sync + 'static>(cell: &FencedCell) -> &[T] {
    // SAFETY: As the caller vouches.
    unsafe { cell.read::<Vec<T>>() }.map_or(&[], Vec::as_slice)
}

// SAFETY: It reads the array.
unsafe impl<T: Send + Sync + 'static> Param for Array<'_, T> {
    type Item<'w> = Array<'w, T>;
    const NEED: Need = Need::Array(Label::of::<T>());

    #[inline]
    unsafe fn get<'w>(args: &mut Args<'w>) -> Self::Item<'w> {
        let Slot::Cell(cell) = args.next_slot() else { misbound() };
        // SAFETY: The caller may read the array.
        Array(unsafe { elements(cell) })
    }

    #[inline(always)]
    unsafe fn lend<'a>(array: &'a mut Self::Item<'_>, _chunk: usize) -> Self::Item<'a> {
        Array(array.0)
    }
}

// SAFETY: It writes the array.
unsafe impl<T: Send + Sync + 'static> Param for ArrayMut<'_, T> {
    type Item<'w> = ArrayMut<'w, T>;
    const NEED: Need = Need::ArrayMut(Label::of::<T>());

    #[inline]
    unsafe fn get<'w>(args: &mut Args<'w>) -> Self::Item<'w> {
        let Slot::Cell(cell) = args.next_slot() else { misbound() };
        // SAFETY: The caller may write the array.
        ArrayMut(or_default(unsafe { cell.write() }))
    }

    #[inline(always)]
    unsafe fn lend<'a>(array: &'a mut Self::Item<'_>, _chunk: usize) -> Self::Item<'a> {
        ArrayMut(array.0)
    }
}

impl World {
    /// The array of `T`, once the jobs that write it have finished. See [`Array`].
    #[track_caller]
    pub fn array<T: Send + Sync + 'static>(&self) -> &[T] {
        self.kernel.wait_for_claim(Claim {
            label: Label::of::<T>(),
            resource: Resource::Array,
            write: false,
        });
        let cell = self.kernel.channel::<FencedCell>(TypeId::of::<T>());
        // SAFETY: The kernel keeps the cell alive. Its writers have finished, and it takes
        // `&mut self` to start another.
        unsafe { elements(&*Arc::as_ptr(&cell)) }
    }
}
