//! What is said about the loop of a job, by its user and by the macro.

use std::fmt;

use crate::isa::Isa;

/// How the loop of an entity job goes over the rows. Both give the same results.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Velocity(f32);
/// # let mut schedule = Schedule::new();
/// #[system(parallel, variant = tiles)]
/// fn drag(velocity: &mut Velocity) {
///     velocity.0 = velocity.0.sqrt();
/// }
///
/// assert!(schedule.add(DragSystem).explain().contains("runs in tiles"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Variant {
    /// One after another, each where it is stored.
    Rows,
    /// 128 at a time, with each word of a component in an array of its own. Components that are not stored that way
    /// are transposed if that pays.
    Tiles,
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Rows => "rows",
            Self::Tiles => "tiles",
        })
    }
}

/// What the macro makes of a body. A wrong guess costs time and no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maths {
    /// A few operations.
    Light,
    /// Many, all of which vectorise.
    Heavy,
    /// It calls a function that the macro does not know.
    Opaque,
    /// It has something that keeps a loop from vectorising.
    Scalar,
}

/// What the macro and the user say about a job's loop.
#[derive(Clone, Copy, Debug)]
pub struct LoopHints {
    /// `None` if the job has no loop over tiles.
    pub maths: Option<Maths>,
    /// The user's choice.
    pub variant: Option<Variant>,
    /// The user's choice.
    pub isa: Option<Isa>,
    /// Whether the threads may share a chunk.
    pub splits: bool,
    /// False with debug assertions, under which little is inlined and nothing vectorises.
    pub is_optimised: bool,
}

impl LoopHints {
    /// For what is no job.
    pub const NONE: Self =
        Self { maths: None, variant: None, isa: None, splits: false, is_optimised: false };
}
