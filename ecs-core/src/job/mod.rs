//! Jobs: work over entities or chunks, or one call, that runs on the pool.
//!
//! A `JobState` is a job type bound to a world. Each scheduling takes a `JobRun` of it, which is
//! a task of the pool. The run cuts the matching rows into batches, and calls the loop that
//! `#[job]` generated for each.

#[allow(unsafe_code)]
mod args;
mod closure;
mod cost;
mod fills;
mod foresight;
mod items;
#[allow(unsafe_code)]
mod jobs;
#[allow(unsafe_code)]
mod run;
mod snapshot;
#[allow(unsafe_code)]
mod staging;
mod state;
mod tiles;
mod times;
#[allow(unsafe_code)]
mod transpose;

pub use args::{ChunkArg, FromRows, RowArg};
pub use closure::ClosureJob;
pub use items::{Fill, JobIndex};
pub use jobs::{Jobs, ParallelJob};
pub use run::{Batch, Job};
pub(crate) use snapshot::WorldJobs;
pub(crate) use state::JobState;
pub use tiles::Tiles;
pub use transpose::TileScratch;
