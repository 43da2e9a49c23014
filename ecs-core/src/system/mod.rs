//! One system: its description, its conditions, and its calls.
//!
//! Systems, groups and playback points all implement [`System`], and describe themselves with a
//! constant `SystemSpec`. A `SystemRunner` binds one to a world.

pub(crate) mod condition;
mod group;
mod one_shot;
#[allow(unsafe_code)]
mod runner;
mod spec;

pub use group::Group;
pub(crate) use one_shot::did_not_run;
pub use runner::System;
pub(crate) use runner::{AnySystem, SystemRunner};
pub use spec::{Band, Pace, Requirement, Role, RunIf, Stage, SystemSpec, Transition};
