//! Resources, and what users can add from outside the crate: groups and kinds of parameter, and state.

#![forbid(unsafe_code)]

mod dice;
mod failures;
mod groups;
mod kept_ids;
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

/// Declares a parameter that lends its batch, and a state without fields for it.
macro_rules! gathers {
    ($param:ident, $state:ident: $batch:ty => $output:ty; $($methods:tt)*) => {
        struct $param<'w>(&'w mut $batch);

        #[derive(ecs_core::WorldState)]
        struct $state;

        impl Param for $param<'_> {
            type Source = ();
            type State = $state;
            type Item<'w> = $param<'w>;

            fn get<'w>((): (), _: &'w $state, batch: &'w mut $batch, _: ecs_core::CallInfo) -> $param<'w> {
                $param(batch)
            }
        }

        impl ecs_core::ParamState for $state {
            type Batch = $batch;
            type Output = $output;

            fn new(_: &mut ecs_core::Setup<'_>) -> Self {
                Self
            }

            $($methods)*
        }
    };
}
use gathers;
