//! A value of any type that fences guard: an output array, or a job's `Local`.

use std::any::Any;
use std::cell::UnsafeCell;
use std::sync::OnceLock;

use crate::component::Keeper;
use crate::name::Label;

pub(crate) type Contents = Option<Box<dyn Any + Send>>;

#[derive(Default)]
pub(crate) struct FencedCell {
    contents: UnsafeCell<Contents>,
    /// What the parameters that name an array have found out about it.
    pub(super) element: OnceLock<Label>,
    pub(super) keeper: OnceLock<Keeper>,
    pub(super) shrink: OnceLock<fn(&mut Contents)>,
}

// SAFETY: The contents are `Send`, and the callers of `read` and `write` keep threads apart.
unsafe impl Sync for FencedCell {}

impl FencedCell {
    /// # Safety
    ///
    /// Nobody may write the cell while the result is in use.
    pub(crate) unsafe fn read<T: Sync + 'static>(&self) -> Option<&T> {
        // SAFETY: As the caller vouches.
        unsafe { &*self.contents.get() }.as_ref()?.downcast_ref()
    }

    /// # Safety
    ///
    /// Nobody else may use the cell while the result is in use.
    #[allow(clippy::mut_from_ref, reason = "the caller vouches for exclusive access")]
    #[inline]
    pub(crate) unsafe fn write(&self) -> &mut Contents {
        // SAFETY: As the caller vouches.
        unsafe { &mut *self.contents.get() }
    }
}

/// The `T` in `contents`, which is made if there is none.
#[inline]
pub(crate) fn or_default<T: Default + Send + 'static>(contents: &mut Contents) -> &mut T {
    contents.get_or_insert_with(|| Box::<T>::default()).downcast_mut().expect("a cell has one type")
}
