//! Gets rid of a panic that is not passed on, because another one is.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

/// A payload's destructor can panic in turn. The payload of that one leaks, so that this ends.
#[cold]
pub(crate) fn dispose(payload: Box<dyn Any + Send>) {
    if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| drop(payload))) {
        std::mem::forget(payload);
    }
}
