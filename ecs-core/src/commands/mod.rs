//! Structural changes that are recorded now and made later.
//!
//! Each batch of a job records into a [`CommandList`] of its own, so recording takes no lock. The
//! lists of one system run or job form a `Recording`, and recordings wait in a `Queue`: that of a
//! playback point, or that of a [`CommandBuffer`].

mod backlog;
mod buffer;
mod clear;
mod data;
mod filter;
mod ids;
mod kinds;
mod links;
mod list;
mod playback;
mod point;
mod queue;
mod record;
mod targets;
#[cfg(test)]
mod tests;

pub use buffer::CommandBuffer;
pub(crate) use data::{CommandData, Obstacle};
pub(crate) use ids::{IdSource, Lease};
pub use list::CommandList;
pub(crate) use list::Standing;
#[cfg(feature = "serde")]
pub(crate) use point::AllPoints;
pub(crate) use point::Point;
pub use point::{EndOfTick, EndSimulation, PlaybackPoint};
pub(crate) use queue::{Pending, Recording};
pub use record::DeferredSelection;
