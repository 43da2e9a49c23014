//! The ways to load a save, and what a load reports.

use std::fmt;
use std::path::Path;

use ecs_macros::{MapEntities, StateHash};

use super::decode::{Decoded, Unknown};
use super::file;
use super::ids::Numbering;
use super::links::DroppedLink;
use super::states::stage_states;
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::state::SaveReader;
use crate::util::panics::Panics;
use crate::world::World;

impl World {
    /// Adds the entities of a [`Save`](crate::Save) to those of this world, under new ids. Its resources
    /// take the place of the world's own.
    ///
    /// Where a component named a saved entity it names the new one, and any other id is null. Of the
    /// entries of a map whose keys become null, one stays.
    ///
    /// # Errors
    ///
    /// If the bytes are no whole save, or hold a component that is unknown or no longer fits its
    /// type, as when a field has a new name and no alias. Also if a unique key is taken. The world is untouched then.
    ///
    /// # Panics
    ///
    /// If `after_load` or a trait method of a component does. No loaded entity remains then.
    #[track_caller]
    pub fn load(&mut self, bytes: &[u8]) -> Result<Loaded, Error> {
        Loader::new().load(self, bytes)
    }

    /// As [`load`](Self::load), from a file.
    ///
    /// # Errors
    ///
    /// As for `load`, and if the file cannot be read.
    #[track_caller]
    pub fn load_file(&mut self, path: impl AsRef<Path>) -> Result<Loaded, Error> {
        Loader::new().load_file(self, path)
    }
}

/// Loads saves with other options than those of [`World::load`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Loader {
    unknown: Unknown,
}

impl Loader {
    /// The options of [`World::load`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves out components whose name no type has, and lists them in [`Loaded::skipped`].
    pub fn skip_unknown(mut self) -> Self {
        self.unknown = Unknown::Skip;
        self
    }

    /// As [`World::load`].
    ///
    /// # Errors
    ///
    /// As for `World::load`.
    #[track_caller]
    pub fn load(&self, world: &mut World, bytes: &[u8]) -> Result<Loaded, Error> {
        world.core.settle();
        let mut decoded = Decoded::new(bytes, self.unknown, |count| {
            let upcoming = world.core.storage().slots().upcoming(count).ok_or_else(|| {
                let message = format!("the world has no room for the save's {count} entities");
                Error::new(ErrorKind::SaveLimit, message)
            })?;
            Ok(Numbering::new(upcoming))
        })?;
        let reader = SaveReader::new(&decoded.resources);
        let mut states = decoded.ids.apply(|| stage_states(world, &reader))?;
        if let (Some(name), Unknown::Refuse) = (reader.unread().next(), self.unknown) {
            let message = format!(
                "the save holds {:?}, and no resource of this program has that name\nhelp: link the crate \
                 that declares it with its feature for saves, or use `Loader::skip_unknown`",
                format!("{name:.200}")
            );
            return Err(Error::new(ErrorKind::UnknownComponent, message));
        }
        decoded.skipped.extend(reader.unread().map(str::to_owned));
        decoded.skipped.sort();
        decoded.check_rules(world)?;
        let (entities, dropped_links) = decoded.place(world, |world| {
            let mut panics = Panics::default();
            states.commit(world, &mut panics);
            panics
        });
        Ok(Loaded { entities, skipped: decoded.skipped, dropped_links })
    }

    /// As [`World::load_file`].
    ///
    /// # Errors
    ///
    /// As for `World::load_file`.
    #[track_caller]
    pub fn load_file(&self, world: &mut World, path: impl AsRef<Path>) -> Result<Loaded, Error> {
        let path = path.as_ref();
        let within = |error: Error| error.within(&format_args!("cannot load {}", path.display()));
        self.load(world, &file::read(path).map_err(within)?).map_err(within)
    }
}

/// What a load added to a world. Dropping it leaves the entities there.
#[derive(Clone, MapEntities, StateHash)]
pub struct Loaded {
    entities: Vec<Entity>,
    skipped: Vec<String>,
    dropped_links: Vec<DroppedLink>,
}

impl Loaded {
    /// The new ids, in the order of [`Save::entities`](crate::Save::entities).
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The names that [`Loader::skip_unknown`] left out, sorted.
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }

    /// The edges that were left out since they closed a cycle.
    pub fn dropped_links(&self) -> &[DroppedLink] {
        &self.dropped_links
    }
}

impl fmt::Debug for Loaded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loaded")
            .field("entities", &self.entities.len())
            .field("skipped", &self.skipped)
            .finish()
    }
}
