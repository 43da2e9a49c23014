//! Gets rid of a panic that is not passed on, because another one is.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

/// It never unwinds, even if the payload's destructor does.
#[cold]
pub(crate) fn dispose(payload: Box<dyn Any + Send>) {
    if let Err(next) = panic::catch_unwind(AssertUnwindSafe(|| drop(payload))) {
        // Any payload but a message could go on like this for ever.
        if !next.is::<String>() && !next.is::<&str>() {
            std::mem::forget(next);
        }
    }
}
