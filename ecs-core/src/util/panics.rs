//! Keeps a panicking destructor from interrupting a change.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use parking_lot::Mutex;

use crate::util::payload::dispose;

/// Holds back the first panic until the change is complete. The mutex only makes it `Sync`.
#[derive(Default)]
pub(crate) struct Panics(Mutex<Option<Box<dyn Any + Send>>>);

impl Panics {
    #[inline]
    pub(crate) fn hold(&mut self, dropping: impl FnOnce()) {
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(dropping)) {
            self.keep(payload);
        }
    }

    #[cold]
    pub(crate) fn keep(&mut self, payload: Box<dyn Any + Send>) {
        match self.0.get_mut() {
            Some(_) => dispose(payload),
            first => *first = Some(payload),
        }
    }

    #[inline(always)]
    pub(crate) fn is_holding(&mut self) -> bool {
        self.0.get_mut().is_some()
    }

    #[inline]
    pub(crate) fn resume(&mut self) {
        if self.0.get_mut().is_some() {
            panic::resume_unwind(self.0.get_mut().take().expect("just checked"));
        }
    }

    /// For a change that another panic cuts short: the one held back must not hit a later change.
    #[inline]
    pub(crate) fn discard(&mut self) {
        if let Some(payload) = self.0.get_mut().take() {
            dispose(payload);
        }
    }
}
