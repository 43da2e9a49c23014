//! The result of saving.

use std::fmt;
use std::path::Path;

use ecs_macros::{MapEntities, StateHash};

use super::file;
use crate::component::ComponentType;
use crate::entity::Entity;
use crate::error::Error;

/// Entities as bytes, for [`World::load`](crate::World::load).
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// # #[derive(Component, serde::Serialize, serde::Deserialize)]
/// # #[component(save = "upload.gold")] struct Gold(u32);
/// let purse = world.spawn(Gold(30));
/// let save = world.save()?;
/// assert_eq!(save.entities(), [purse]);
///
/// let upload: Vec<u8> = save.into_bytes();
/// assert_eq!(World::new().load(&upload)?.entities().len(), 1);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[derive(Clone, MapEntities, StateHash)]
#[must_use = "a save is only in memory until it is written"]
pub struct Save {
    pub(super) bytes: Vec<u8>,
    #[entities(skip)]
    pub(super) entities: Vec<Entity>,
    #[entities(skip)]
    pub(super) left_out: Vec<&'static ComponentType>,
}

impl Save {
    /// The whole save.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The whole save, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The ids that the saved entities had, by rising [`Entity::index`].
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The types that the entities had, and that [`World::leave_out_of_saves`](crate::World::leave_out_of_saves) kept out.
    pub fn left_out(&self) -> &[&'static ComponentType] {
        &self.left_out
    }

    /// Makes the save the content of a file. After a failure or a crash, the file is either wholly
    /// the old one or wholly the new one, and the next call removes the temporary file. A symbolic link
    /// is followed.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// # #[derive(Component, serde::Serialize, serde::Deserialize)]
    /// # #[component(save = "slot.gold")] struct Gold(u32);
    /// # let path = std::env::temp_dir().join(format!("slot-{}.save", std::process::id()));
    /// world.spawn(Gold(30));
    /// world.save()?.write_file(&path)?;
    ///
    /// let mut next_day = World::new();
    /// next_day.load_file(&path)?;
    /// assert_eq!(next_day.single::<Gold>()?.0, 30);
    /// # std::fs::remove_file(path).unwrap();
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the file cannot be written, as when its folder does not exist.
    pub fn write_file(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        file::replace(path, &self.bytes)
            .map_err(|error| error.within(&format_args!("cannot write {}", path.display())))
    }
}

impl AsRef<[u8]> for Save {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl fmt::Debug for Save {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Save")
            .field("bytes", &self.bytes.len())
            .field("entities", &self.entities.len())
            .field("left_out", &self.left_out)
            .finish()
    }
}
