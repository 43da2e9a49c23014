//! Lets a value that is not `Send` travel, by keeping it out of reach on every other thread.

use std::mem::ManuallyDrop;
use std::thread::{self, ThreadId};

use crate::name::ShortName;

/// A value that panics when used on another thread than the one that wrapped it, and leaks when
/// dropped there.
pub struct ThreadBound<T> {
    value: ManuallyDrop<T>,
    /// `None` if `T` is known to be `Send`.
    thread: Option<ThreadId>,
}

// SAFETY: Every path to the value, `Drop` included, checks that it runs on the value's own
// thread, unless the caller of `unbound` vouched for the type. Thread ids are never reused.
unsafe impl<T> Send for ThreadBound<T> {}
// SAFETY: As for `Send`.
unsafe impl<T> Sync for ThreadBound<T> {}

impl<T> ThreadBound<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { value: ManuallyDrop::new(value), thread: Some(thread::current().id()) }
    }

    /// # Safety
    ///
    /// `value` must be safe to send to and share with other threads.
    #[inline]
    pub(crate) unsafe fn unbound(value: T) -> Self {
        Self { value: ManuallyDrop::new(value), thread: None }
    }

    #[inline]
    fn is_home(&self) -> bool {
        self.thread.is_none_or(|thread| thread == thread::current().id())
    }

    #[inline]
    fn check(&self) {
        assert!(
            self.is_home(),
            "`{}` is managed, so only the thread that made the value can use it",
            ShortName::of::<T>()
        );
    }

    pub(crate) fn get(&self) -> &T {
        self.check();
        &self.value
    }

    pub(crate) fn get_mut(&mut self) -> &mut T {
        self.check();
        &mut self.value
    }

    #[inline]
    pub(crate) fn into_inner(self) -> T {
        self.check();
        let mut this = ManuallyDrop::new(self);
        // SAFETY: `this` is never used or dropped again.
        unsafe { ManuallyDrop::take(&mut this.value) }
    }
}

impl<T> Drop for ThreadBound<T> {
    fn drop(&mut self) {
        if std::mem::needs_drop::<T>() && self.is_home() {
            // SAFETY: The value is still there, and this is the last use of it.
            unsafe { ManuallyDrop::drop(&mut self.value) }
        }
    }
}
