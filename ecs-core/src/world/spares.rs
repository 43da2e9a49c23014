//! Values that are kept only for their memory, and that `World::shrink_to_fit` can take away.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

/// A stack of emptied values that belongs to one user, so that their sizes suit it. Its clones
/// share the stack.
pub(crate) struct Spares<T>(Arc<Mutex<Vec<T>>>);

/// The way back to some [`Spares`], which does not keep them alive.
pub(crate) struct ReturnTo<T>(Weak<Mutex<Vec<T>>>);

impl<T> Spares<T> {
    pub(crate) fn pop(&self) -> Option<T> {
        self.0.lock().pop()
    }

    /// The newest that is `wanted`.
    pub(crate) fn take(&self, wanted: impl FnMut(&T) -> bool) -> Option<T> {
        let mut spares = self.0.lock();
        spares.iter().rposition(wanted).map(|index| spares.remove(index))
    }

    pub(crate) fn push(&self, spare: T) {
        self.0.lock().push(spare);
    }

    pub(crate) fn return_to(&self) -> ReturnTo<T> {
        ReturnTo(Arc::downgrade(&self.0))
    }
}

impl<T> ReturnTo<T> {
    /// For a value that nobody will use again.
    pub(crate) const NOBODY: Self = Self(Weak::new());

    pub(crate) fn give(&self, spare: T) {
        if let Some(spares) = self.0.upgrade() {
            spares.lock().push(spare);
        }
    }
}

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for Spares<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

/// Holds memory that it can do without.
pub(crate) trait Release: Send + Sync {
    fn release(&self);
}

impl<T: Send> Release for Mutex<Vec<T>> {
    fn release(&self) {
        let spares = std::mem::take(&mut *self.lock());
        drop(spares);
    }
}

/// All the spares of a world's systems and jobs.
#[derive(Default)]
pub(crate) struct AllSpares(Vec<Weak<dyn Release>>);

impl AllSpares {
    pub(crate) fn add<T: Send + 'static>(&mut self) -> Spares<T> {
        let spares = Spares::default();
        self.watch(Arc::downgrade(&spares.0) as _);
        spares
    }

    pub(crate) fn watch(&mut self, holder: Weak<dyn Release>) {
        // Tidying only before the list grows keeps this constant on average.
        if self.0.len() == self.0.capacity() {
            self.0.retain(|spares| spares.strong_count() > 0);
            self.0.reserve(self.0.len());
        }
        self.0.push(holder);
    }

    pub(crate) fn release(&mut self) {
        // From the newest to the oldest and back, since one may return memory to another.
        self.0.iter().rev().filter_map(Weak::upgrade).for_each(|spares| spares.release());
        self.0.retain(|spares| spares.upgrade().inspect(|spares| spares.release()).is_some());
        self.0.shrink_to_fit();
    }
}
