//! The payload of a panic: reading it, and getting rid of one that is not passed on.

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

/// What `panic!` was given to print.
pub(crate) fn message_of(payload: &(dyn Any + Send)) -> Option<&str> {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| payload.downcast_ref::<&str>().copied())
}
