//! All that a world keeps beside its tables and its clock, and the one trait that it implements.
//!
//! Snapshots, checksums, saves and `World::clear` are each a loop over [`WorldState`]s, so a new
//! piece of state needs no change to any of them.

mod copied;
mod erased;
mod resource;
mod saved;
mod value;
mod world_state;

pub(crate) use copied::not_clone;
pub use copied::{Copied, hash_with};
pub(crate) use erased::{AnyState, Image, StateKind};
pub use erased::{AsState, StateType};
pub use resource::Resource;
pub(crate) use resource::ResourceValue;
#[cfg(feature = "serde")]
pub(crate) use saved::{Encoded, SavedValue, StoredValues};
pub use saved::{NotSaved, SaveReader, SaveWriter, ValueCodec, refuse_to_save};
pub use value::ErasedValue;
pub use world_state::WorldState;
pub(crate) use world_state::keeps_nothing;
