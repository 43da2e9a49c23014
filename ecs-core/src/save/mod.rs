//! Saves: a world, or some of its entities, as bytes that later builds of a program can load. `docs/save-format.md` has the
//! formats.
//!
//! A save numbers its entities from 1, and has one section of values per component type.
//!
//! Loading has two steps. The first checks and decodes everything, with the ids that the entities will
//! have, and only reads the world. The second moves the values in, and cannot be refused.
//! Saving decodes its own output and compares that with the world, so what it accepts will load as it was.

mod body;
mod bounded;
mod canonical;
mod codec;
mod column;
mod decode;
mod depth;
mod encode;
mod envelope;
mod events;
mod file;
mod fingerprint;
mod format_1;
mod format_2;
mod game;
mod game_states;
mod ids;
mod links;
mod load;
mod migration;
mod output;
mod packed;
mod place;
mod reactions;
#[cfg(feature = "reflect")]
mod reflected;
mod registry;
mod renames;
#[cfg(not(target_os = "unknown"))]
mod replace;
mod resume;
mod round_trip;
mod rows;
mod saved;
mod saving;
mod sequel;
mod states;

pub use encode::PendingSave;
pub use events::SavedEvent;
pub use game_states::{SavedStates, load_game_state, save_game_state};
pub use links::{DroppedLink, SavedLink};
pub use load::{Loaded, Loader};
pub use migration::{Migrate, OldValue, migrate};
pub use output::Save;
#[cfg(feature = "reflect")]
pub use reflected::{Reflected, ReflectedResource, boxed_default};
pub use registry::SavedType;
pub use saved::{AfterLoad, Saved, Serde};
pub use states::{SavedResource, load_state, save_state};
