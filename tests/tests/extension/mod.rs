//! Resources, and what users can add from outside the crate: groups and kinds of parameter, and state.

#![forbid(unsafe_code)]

mod dice;
mod groups;
mod kinds;
mod resources;
mod saved_resources;
mod shared_queries;
mod states;
mod tally;

use std::panic::{self, AssertUnwindSafe};

/// The message of the panic that `work` must end in.
#[track_caller]
fn panic_of(work: impl FnOnce()) -> String {
    let payload = panic::catch_unwind(AssertUnwindSafe(work)).expect_err("it must panic");
    payload
        .downcast()
        .map_or_else(|other| (*other.downcast::<&str>().unwrap()).to_owned(), |it| *it)
}
