//! Lets a value that is not `Send` travel, by keeping it out of reach on every other thread.

use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, ThreadId};

use parking_lot::Mutex;

use crate::name::ShortName;
use crate::panics::Panics;

/// A value that panics when used on another thread than the one that wrapped it. Dropped there, it
/// is sent home, to be dropped by [`drop_returned`] or when its thread ends.
pub struct ThreadBound<T: 'static> {
    value: ManuallyDrop<T>,
    /// `None` if `T` is known to be `Send`.
    home: Option<Arc<Home>>,
}

struct Home {
    thread: ThreadId,
    /// `None` once the thread has ended. No thread may drop its values then, so they leak.
    returned: Mutex<Option<Vec<Box<dyn Send>>>>,
}

impl Home {
    fn new(returned: Option<Vec<Box<dyn Send>>>) -> Arc<Self> {
        Arc::new(Self { thread: thread::current().id(), returned: Mutex::new(returned) })
    }
}

/// Drops what has come back when its thread ends.
struct Resident(Arc<Home>);

impl Drop for Resident {
    fn drop(&mut self) {
        let (returned, mut panics) = (self.0.returned.lock().take(), Panics::default());
        WAITING.fetch_sub(returned.as_ref().map_or(0, Vec::len), Relaxed);
        returned.into_iter().flatten().for_each(|value| panics.hold(|| drop(value)));
        // The hook has printed it, and a panic from here would abort the process.
        panics.discard();
    }
}

thread_local!(static RESIDENT: Resident = Resident(Home::new(Some(Vec::new()))));

/// How many values of all threads wait at home. It spares a frame the look at its own thread's.
static WAITING: AtomicUsize = AtomicUsize::new(0);

/// Drops this thread's values that other threads have let go of.
#[inline]
pub(crate) fn drop_returned() {
    #[cold]
    fn drop_now() {
        let returned = RESIDENT.try_with(|it| it.0.returned.lock().as_mut().map(std::mem::take));
        let (returned, mut panics) =
            (returned.ok().flatten().unwrap_or_default(), Panics::default());
        WAITING.fetch_sub(returned.len(), Relaxed);
        returned.into_iter().for_each(|value| panics.hold(|| drop(value)));
        panics.resume();
    }
    if WAITING.load(Relaxed) > 0 {
        drop_now();
    }
}

// SAFETY: Every path to the value, `Drop` included, checks that it runs on the value's own
// thread, unless the caller of `unbound` vouched for the type. Thread ids are never reused.
unsafe impl<T> Send for ThreadBound<T> {}
// SAFETY: As for `Send`.
unsafe impl<T> Sync for ThreadBound<T> {}

impl<T> ThreadBound<T> {
    pub(crate) fn new(value: T) -> Self {
        let home = RESIDENT.try_with(|it| Arc::clone(&it.0)).unwrap_or_else(|_| Home::new(None));
        Self { value: ManuallyDrop::new(value), home: Some(home) }
    }

    /// # Safety
    ///
    /// `value` must be safe to send to and share with other threads.
    #[inline]
    pub(crate) unsafe fn unbound(value: T) -> Self {
        Self { value: ManuallyDrop::new(value), home: None }
    }

    #[inline]
    fn is_home(&self) -> bool {
        self.home.as_ref().is_none_or(|home| home.thread == thread::current().id())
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
        this.home = None;
        // SAFETY: `this` is never used or dropped again.
        unsafe { ManuallyDrop::take(&mut this.value) }
    }
}

impl<T> Drop for ThreadBound<T> {
    fn drop(&mut self) {
        if !std::mem::needs_drop::<T>() {
            return;
        }
        if self.is_home() {
            // SAFETY: The value is still there, and this is the last use of it.
            unsafe { ManuallyDrop::drop(&mut self.value) }
        } else if let Some(home) = &self.home
            && let Some(returned) = &mut *home.returned.lock()
        {
            // SAFETY: As above. Moving the bytes runs none of the value's code, and only its own
            // thread empties `returned`.
            let value = ManuallyDrop::new(unsafe { ManuallyDrop::take(&mut self.value) });
            returned.push(Box::new(Self { value, home: Some(Arc::clone(home)) }));
            WAITING.fetch_add(1, Relaxed);
        }
    }
}
