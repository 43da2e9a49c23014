//! Jobs: work over entities or chunks, or one call, that runs on the pool.
//!
//! A `JobSlot` is a job type bound to a world. Each scheduling takes an `Instance` of it, which is
//! a task of the pool. The instance cuts the matching rows into batches, and calls the loop that
//! `#[job]` generated for each.

#[allow(unsafe_code)]
mod chunk_param;
mod closure;
#[allow(unsafe_code)]
mod instance;
#[allow(unsafe_code)]
mod jobs;
#[allow(unsafe_code)]
mod memory;
#[allow(unsafe_code)]
mod row_param;
#[allow(unsafe_code)]
mod slot;
#[allow(unsafe_code)]
mod staging;

pub use chunk_param::ChunkParam;
pub use closure::ClosureJob;
pub use instance::Batch;
pub use jobs::Jobs;
pub(crate) use jobs::Launcher;
pub(crate) use memory::WorldJobs;
pub use row_param::{Fill, JobIndex, OnceParam, RowParam};
pub(crate) use slot::{Caller, JobSlot};

use crate::access::Signature;
use crate::isa::Isa;

/// A type with a [`#[job]`](macro@crate::job) block.
///
/// # Safety
///
/// Only the macro implements it. `work` takes the parameters of `SIGNATURE` in order, and writes
/// to the job only if the signature says so.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a job",
    note = "put `#[job]` on an `impl` block of it that has `fn execute(&self, ..)`"
)]
#[allow(unsafe_code)]
pub unsafe trait Job: Sized + 'static {
    #[doc(hidden)]
    const SIGNATURE: &'static Signature;
    #[doc(hidden)]
    const ISA: Isa;

    /// # Safety
    ///
    /// The batch must be bound for `SIGNATURE`, and `job` valid for the access that it declares.
    #[doc(hidden)]
    unsafe fn work(job: *mut Self, batch: &mut Batch<'_>);
}

/// A job that [`Jobs::parallel`] accepts: it takes `&self`, and writes only the entity that it visits.
///
/// The macro implements it. The same is checked again when the job is scheduled.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot run in parallel",
    note = "use `single` or `run`"
)]
pub trait ParallelJob: Job {
    #[doc(hidden)]
    const ONLY_A_MACRO_IMPLEMENTS_THIS: ();
}
