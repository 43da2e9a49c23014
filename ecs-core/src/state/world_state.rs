//! The trait itself.

use super::saved::{SaveReader, SaveWriter};
use crate::component::StateHasher;
use crate::error::Error;

/// State that lasts from frame to frame, and so has to follow snapshots, checksums and saves.
///
/// [`#[derive(Resource)]`](macro@crate::Resource) and [`#[derive(WorldState)]`](macro@crate::WorldState)
/// implement it for plain data. Write it by hand where a clone is the wrong way to keep the state, or
/// where it has to act on [`World::clear`](crate::World::clear). No method has a default, so none can
/// be forgotten.
///
/// A restore or a load first makes an image of every state, which may fail, and only then swaps them
/// all in. So it happens in full or not at all.
///
/// ```
/// use ecs_core::prelude::*;
/// use ecs_core::{Error, SaveReader, SaveWriter, StateHasher, WorldState};
///
/// /// Who stands on each tile. It empties when the entities go.
/// #[derive(Resource, Default)]
/// #[resource(custom_state)]
/// struct Tiles(Vec<Entity>);
///
/// impl WorldState for Tiles {
///     type Image = Vec<Entity>;
///
///     fn snapshot(&self) -> Result<Vec<Entity>, Error> {
///         Ok(self.0.clone())
///     }
///     fn restore(&mut self, image: &mut Vec<Entity>) {
///         std::mem::swap(&mut self.0, image);
///     }
///     fn checksum(&self, hasher: &mut StateHasher) {
///         self.0.state_hash(hasher);
///     }
///     // A system fills it in again from the entities, so saves leave it out.
///     fn save(&self, _: &mut SaveWriter) -> Result<(), Error> {
///         Ok(())
///     }
///     fn load(_: &SaveReader<'_>) -> Result<Option<Vec<Entity>>, Error> {
///         Ok(None)
///     }
///     fn clear(&mut self) {
///         self.0.clear();
///     }
/// }
///
/// let mut world = World::new();
/// let orc = world.spawn(());
/// world.insert_resource(Tiles(vec![orc]));
/// world.clear();
/// assert!(world.resource::<Tiles>()?.0.is_empty());
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "snapshots, checksums and saves cannot follow `{Self}`",
    label = "not `WorldState`",
    note = "add `#[derive(WorldState)]` to it"
)]
pub trait WorldState: 'static {
    /// What a snapshot holds of it. Each restore takes a clone.
    type Image: Clone + 'static;

    /// Copies the state.
    ///
    /// # Errors
    ///
    /// If it cannot be copied. No snapshot is taken then.
    fn snapshot(&self) -> Result<Self::Image, Error>;

    /// Takes the state from `image`. It should run no code that can panic, so leave the old values
    /// in `image`, which is dropped once the world is whole.
    fn restore(&mut self, image: &mut Self::Image);

    /// Shows `hasher` all that two runs must agree on.
    fn checksum(&self, hasher: &mut StateHasher);

    /// Writes the state to a save, or nothing to stay out of it.
    ///
    /// # Errors
    ///
    /// If it cannot be written. No save is made then.
    fn save(&self, to: &mut SaveWriter) -> Result<(), Error>;

    /// The image for [`restore`](Self::restore), or `None` if the save holds nothing of this state.
    ///
    /// # Errors
    ///
    /// If what it holds does not fit. Nothing is loaded then.
    fn load(from: &SaveReader<'_>) -> Result<Option<Self::Image>, Error>;

    /// Called by [`World::clear`](crate::World::clear), when every entity goes.
    fn clear(&mut self);
}

/// Implements `WorldState` for types in which nothing outlasts a run.
macro_rules! keeps_nothing {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<$($generics)*> $crate::WorldState for $ty {
            type Image = ();

            fn snapshot(&self) -> Result<(), $crate::Error> {
                Ok(())
            }
            fn restore(&mut self, (): &mut ()) {}
            fn checksum(&self, _: &mut $crate::StateHasher) {}
            fn save(&self, _: &mut $crate::SaveWriter) -> Result<(), $crate::Error> {
                Ok(())
            }
            fn load(_: &$crate::SaveReader<'_>) -> Result<Option<()>, $crate::Error> {
                Ok(None)
            }
            fn clear(&mut self) {}
        }
    )*};
}
pub(crate) use keeps_nothing;

keeps_nothing!([]());
