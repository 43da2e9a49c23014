//! Lets a value that is not `Send` travel, by keeping it out of reach on every other thread.

use std::mem::ManuallyDrop;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, ThreadId};

use parking_lot::Mutex;

use crate::util::name::ShortName;
use crate::util::panics::Panics;

/// A value that panics when used on another thread than the one that wrapped it. Dropped there, it
/// is sent home, to be dropped by [`drop_returned`] or when its thread ends.
pub struct ThreadBound<T: 'static> {
    value: ManuallyDrop<T>,
    /// `None` if `T` is known to be `Send`.
    thread: Option<ThreadId>,
}

/// Values that other threads have let go of.
type Returned = Vec<Box<dyn Send>>;

/// Each thread that has made a value. Once it has ended no thread may drop its values, so they leak.
static HOMES: Mutex<Vec<(ThreadId, Returned)>> = Mutex::new(Vec::new());

/// Lists its thread in `HOMES`, and drops what has come back when that ends.
struct Resident(ThreadId);

impl Drop for Resident {
    fn drop(&mut self) {
        let home = HOMES.lock().extract_if(.., |(thread, _)| *thread == self.0).next();
        // The hook has printed it, and a panic from here would abort the process.
        drop_all(home.map(|(_, returned)| returned)).discard();
    }
}

thread_local! {
    static RESIDENT: Resident = Resident(HOMES.lock().push_mut((thread::current().id(), Vec::new())).0);
}

fn drop_all(returned: Option<Returned>) -> Panics {
    let (returned, mut panics) = (returned.unwrap_or_default(), Panics::default());
    WAITING.fetch_sub(returned.len(), Relaxed);
    returned.into_iter().for_each(|value| panics.hold(|| drop(value)));
    panics
}

/// Calls `visit` with what has come back to `thread`, unless that has ended.
fn at_home<R>(thread: ThreadId, visit: impl FnOnce(&mut Returned) -> R) -> Option<R> {
    HOMES.lock().iter_mut().find(|(other, _)| *other == thread).map(|(_, returned)| visit(returned))
}

/// How many values of all threads wait at home. It spares a frame the look at its own thread's.
static WAITING: AtomicUsize = AtomicUsize::new(0);

/// Drops this thread's values that other threads have let go of.
#[inline]
pub(crate) fn drop_returned() {
    if WAITING.load(Relaxed) > 0 {
        drop_all(at_home(thread::current().id(), std::mem::take)).resume();
    }
}

// SAFETY: Every path to the value, `Drop` included, checks that it runs on the value's own
// thread, unless the caller of `unbound` vouched for the type. Thread ids are never reused.
unsafe impl<T> Send for ThreadBound<T> {}
// SAFETY: As for `Send`.
unsafe impl<T> Sync for ThreadBound<T> {}

impl<T> ThreadBound<T> {
    pub(crate) fn new(value: T) -> Self {
        // A thread that is ending gets no home.
        _ = RESIDENT.try_with(|_| ());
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
        if !std::mem::needs_drop::<T>() {
            return;
        }
        if self.is_home() {
            // SAFETY: The value is still there, and this is the last use of it.
            unsafe { ManuallyDrop::drop(&mut self.value) }
        } else if let Some(thread) = self.thread {
            at_home(thread, |returned| {
                // SAFETY: This is the last use of the value. Moving the bytes runs none of the value's code, and only its own
                // thread empties `returned`.
                let value = ManuallyDrop::new(unsafe { ManuallyDrop::take(&mut self.value) });
                returned.push(Box::new(Self { value, thread: Some(thread) }));
                WAITING.fetch_add(1, Relaxed);
            });
        }
    }
}
