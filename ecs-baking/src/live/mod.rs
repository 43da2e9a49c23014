//! Live baking: a newer bake changes the scenes that are loaded, and the game keeps its state.
//!
//! `update` applies the difference between two bakes to some scenes. `scene` keeps in the world which bake those
//! show, so that it rolls back with them, and `watcher` makes the newer bakes when files change.

#[cfg(feature = "watch")]
mod files;
mod scene;
mod shown;
mod update;
#[cfg(feature = "watch")]
mod watcher;

pub use scene::{LiveScene, Rebake};
pub use shown::SceneHandle;
pub use update::SceneChanges;
#[cfg(feature = "watch")]
pub use watcher::SceneWatcher;
