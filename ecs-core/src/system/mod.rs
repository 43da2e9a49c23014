//! Systems, the groups that order them, and the [`Schedule`] that runs them.
//!
//! Systems, groups and playback points all implement [`System`], and describe themselves with a
//! constant `SystemSpec`. A schedule sorts them into a tree, and walks it once per frame.

#[allow(unsafe_code)]
mod binding;
mod bootstrap;
#[allow(unsafe_code)]
mod bound;
mod clock;
mod derived;
mod explain;
mod frame;
mod inspect;
#[allow(unsafe_code)]
mod memory;
mod one_shot;
mod order;
#[allow(unsafe_code)]
mod params;
#[allow(unsafe_code)]
mod runner;
mod schedule;
mod setup;
mod spec;
mod standard;
mod update;

pub use binding::SystemArgs;
pub use bootstrap::{Constructible, NoBootstrap, Registration};
pub use clock::check_step;
pub use inspect::{MemberId, MemberInfo, MemberKind};
pub(crate) use memory::ScheduleMemory;
pub use params::{OneOf, SystemParam, SystemState};
pub use schedule::{Schedule, Systems};
pub use spec::{Band, Group, Pace, Requirement, Role, Stage, SystemSpec};
pub use standard::*;

use crate::error::Error;

/// A member of a [`Schedule`]: what [`#[system]`](macro@crate::system),
/// [`#[system_group]`](macro@crate::system_group) or
/// [`#[playback_point]`](macro@crate::playback_point) declares.
///
/// # Safety
///
/// Only the macros implement it. For each stage, `call` takes the parameters of that stage's
/// signature in order.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    label = "not a system, group or playback point",
    note = "`#[system] fn turn_cubes` declares the unit struct `TurnCubesSystem`; name that, not the function",
    note = "a tuple of systems, or a set such as `TransformSystems`, goes to `add_all`"
)]
#[allow(unsafe_code)]
pub unsafe trait System: Sized + 'static {
    #[doc(hidden)]
    const SPEC: &'static SystemSpec;
    #[doc(hidden)]
    const CLONE: Option<fn(&Self) -> Self> = None;

    #[doc(hidden)]
    const DERIVES: &'static [&'static crate::ComponentType] = &[];

    /// # Safety
    ///
    /// `args` must be bound for the signature of `stage`, and ready.
    #[doc(hidden)]
    unsafe fn call(&mut self, _stage: Stage, _args: &mut SystemArgs<'_>) -> Result<(), Error> {
        Ok(())
    }
}
