//! Systems, the groups that order them, and the [`Schedule`] that runs them.
//!
//! Systems, groups and playback points all implement [`System`], and describe themselves with a
//! constant `SystemSpec`. A schedule sorts them into a tree, and walks it once per frame.

mod bootstrap;
mod clock;
mod condition;
mod derived;
mod explain;
mod frame;
mod group;
mod inspect;
mod memory;
mod one_shot;
mod order;
mod overstep;
#[allow(unsafe_code)]
mod runner;
mod schedule;
mod setup;
mod spec;
mod standard;
mod update;

pub use bootstrap::{Constructible, NoBootstrap, Registration};
pub use clock::check_step;
pub use group::Group;
pub use inspect::{MemberId, MemberInfo, MemberKind};
pub(crate) use memory::ScheduleMemory;
pub use overstep::Overstep;
pub use runner::System;
pub use schedule::{Schedule, Systems};
pub use spec::{Band, Pace, Requirement, Role, Stage, SystemSpec};
pub use standard::*;
