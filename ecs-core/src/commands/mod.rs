//! Structural changes that are recorded now and made later.
//!
//! Each batch of a job records into a [`CommandList`] of its own, so recording takes no lock. The
//! lists of one system run or job form a `Recording`, and recordings wait in a `Queue`: that of a
//! playback point, or that of a [`CommandBuffer`].

mod backlog;
mod buffer;
mod cargo;
mod doomed;
mod kinds;
mod list;
mod narrow;
mod playback;
mod point;
mod queue;
mod record;
#[cfg(test)]
mod tests;

pub(crate) use backlog::Backlog;
pub use buffer::CommandBuffer;
pub use list::CommandList;
pub use point::PlaybackPoint;
pub(crate) use point::Point;
pub(crate) use queue::{Origin, Pending, Recording, Recordings};
pub use record::DeferredSelection;
