//! The parameters of systems and jobs.
//!
//! A parameter type declares a constant `Access`. Binding turns that into *slots* of a `ParamList`,
//! with no generic code. For each call, the type fetches its item from its slots.
//!
//! [`SystemParam`] is unsafe, and is implemented for the few kinds that reach the world. All others
//! are safe [`Param`]s on top of those: ours in `commands`, `events` and `scratch`, and the user's.

mod bind;
mod clone_probe;
#[allow(unsafe_code)]
mod commands;
mod custom;
mod events;
#[allow(unsafe_code)]
mod fetch;
mod index;
mod items;
#[allow(unsafe_code)]
mod kinds;
mod list;
mod locality;
mod per_thread;
mod reactions;
mod run;
#[cfg(feature = "serde")]
pub(crate) mod saved;
mod scratch;
mod snapshot;
mod status;
mod tasks;

pub(crate) use bind::BindJob;
pub(crate) use clone_probe::KeepsValue;
pub use commands::{Commands, Destination};
pub use custom::{Batches, CallInfo, Param, ParamState};
pub use events::{Emit, EventIter, Events};
pub(crate) use fetch::SystemCall;
pub use fetch::{Args, ItemOf, SystemParam};
pub use index::{Index, Matches};
pub use items::{Array, ArrayMut, Local, Res, ResMut, Single};
pub use kinds::OneOf;
pub(crate) use list::{AnyJob, BatchParams, ParamList, Readiness, Slot, misbound};
pub(crate) use locality::local_read;
pub use per_thread::PerThread;
pub use reactions::{ByEdge, Exited, Removable, Removal, Removals, Removed};
pub(crate) use run::Redirect;
pub use run::{RunSetup, Sender, Setup};
pub use scratch::Scratch;
pub(crate) use snapshot::ParamImages;
pub use status::SystemState;
pub(crate) use status::{Switch, SystemStatus};
pub use tasks::Tasks;
