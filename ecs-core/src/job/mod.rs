//! Jobs: work over entities or chunks, or one call, that runs on the pool.
//!
//! A `JobSlot` is a job type bound to a world. Each scheduling takes an `Instance` of it, which is
//! a task of the pool. The instance cuts the matching rows into batches, and calls the loop that
//! `#[job]` generated for each.

#[allow(unsafe_code)]
mod args;
mod closure;
mod fills;
#[allow(unsafe_code)]
mod instance;
mod items;
#[allow(unsafe_code)]
mod jobs;
mod slot;
mod snapshot;
#[allow(unsafe_code)]
mod staging;

pub use args::{ChunkArg, FromRows, RowArg};
pub use closure::ClosureJob;
pub use instance::{Batch, Job};
pub use items::{Fill, JobIndex};
pub use jobs::{Jobs, ParallelJob};
pub(crate) use slot::JobSlot;
pub(crate) use snapshot::WorldJobs;
