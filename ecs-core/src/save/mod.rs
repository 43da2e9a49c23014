//! Saves: entities as bytes that later builds of a program can load. `docs/saves.md` has the format.
//!
//! A save numbers its entities from 1 and has one section per component type, so it says nothing of
//! ids, archetypes or chunk sizes.
//!
//! Loading has two steps. The first checks and decodes everything, with the ids that the world will
//! hand out next, and only reads the world. The second moves the values in, and cannot be refused.
//! Saving ends by running the first step on its own output, and comparing the result with the
//! world, so what it accepts will load as it was.

mod body;
mod bounded;
mod canonical;
mod codec;
mod column;
mod decode;
mod depth;
mod encode;
mod envelope;
mod file;
mod fingerprint;
mod ids;
mod links;
mod load;
mod migration;
mod output;
mod place;
mod registry;
mod renames;
#[cfg(not(target_os = "unknown"))]
mod replace;
mod round_trip;
mod saved;
mod saving;
mod states;

pub use links::{DroppedLink, SavedLink};
pub use load::{Loaded, Loader};
pub use migration::{Migrate, OldValue, migrate};
pub use output::Save;
pub use registry::SavedType;
pub use saved::{AfterLoad, Saved, Serde};
pub use states::{SavedResource, load_state, save_state};
