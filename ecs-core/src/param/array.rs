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
        cell.note_elements::<T>();
        // SAFETY: The caller may write the array.
        ArrayMut(or_default(unsafe { cell.write() }))
    }

    #[inline(always)]
    unsafe fn lend<'a>(array: &'a mut Self::Item<'_>, _chunk: usize) -> Self::Item<'a> {
        ArrayMut(array.0)
    }
}

impl FencedCell {
    /// Notes that it holds an array of `T`.
    #[inline]
    pub(crate) fn note_elements<T: 'static>(&self) {
        self.shrink.get_or_init(|| {
            |contents| {
                let array = contents.as_mut().and_then(|array| array.downcast_mut::<Vec<T>>());
                array.into_iter().for_each(Vec::shrink_to_fit);
            }
        });
    }

    #[track_caller]
    pub(crate) fn shrink_arrays(world: &mut World) {
        world.kernel.wait_all();
        for (_, cell) in world.kernel.channels::<Self>() {
            // SAFETY: Every job has finished, and `&mut World` rules out any other borrow of an array.
            cell.shrink.get().into_iter().for_each(|shrink| shrink(unsafe { cell.write() }));
        }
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
        self.kernel.activity.note_array_read(TypeId::of::<T>());
        let cell = self.kernel.channel::<FencedCell>(TypeId::of::<T>());
        // SAFETY: The kernel keeps the cell alive. Its writers have finished, and it takes
        // `&mut self` to start another.
        unsafe { elements(&*Arc::as_ptr(&cell)) }
    }
}
