//! The ways to load a save, and what a load reports.

use std::fmt;
use std::path::Path;

use ecs_macros::{MapEntities, StateHash};

use super::body::Body;
use super::decode::{Decoded, Unknown};
use super::file;
use super::ids::Numbering;
use super::links::DroppedLink;
use super::sequel::Sequel;
use crate::entity::Entity;
use crate::error::{Error, ErrorKind};
use crate::world::World;

impl World {
    /// Adds the entities of a [`Save`](crate::Save) to those of this world, under new ids. Its resources
    /// take the place of the world's own.
    ///
    /// Where a component named a saved entity it names the new one. Any other id [is null](Entity::is_null), and no
    /// entry of a map or set is lost for that.
    ///
    /// A world without a living entity also takes from a whole save the clocks, the order of queries and the unread events,
    /// and if it has never had an entity, the ids. For the state of systems too, use [`Schedule::resume`](crate::Schedule::resume).
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// use serde::{Deserialize, Serialize};
    ///
    /// #[derive(Component, Serialize, Deserialize)]
    /// #[component(save = "farm.herds")]
    /// struct Herds(Entity);
    ///
    /// let sheep = world.spawn(());
    /// world.spawn(Herds(sheep));
    /// let save = world.save()?;
    ///
    /// let loaded = world.load(save.as_bytes())?; // adds a second pair
    /// let [new_sheep, new_dog] = loaded.entities().try_into().unwrap();
    /// assert_eq!(world.get::<Herds>(new_dog).unwrap().0, new_sheep);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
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
    /// See [`Save::write_file`](crate::Save::write_file) for an example.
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
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// use ecs_core::Loader;
///
/// # #[derive(Component, serde::Serialize, serde::Deserialize)]
/// # #[component(save = "modded.gold")] struct Gold(u32);
/// # let mut modded = World::new();
/// # modded.spawn(Gold(30));
/// # let bytes = modded.save()?.into_bytes();
/// // The save may hold components of a mod that is no longer installed.
/// let loaded = Loader::new().skip_unknown().load(&mut world, &bytes)?;
/// for name in loaded.skipped() {
///     eprintln!("`{name}` was left out");
/// }
/// assert_eq!(world.single::<Gold>()?.0, 30);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Loader {
    pub(super) unknown: Unknown,
}

impl Loader {
    /// The options of [`World::load`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves out what has a name that no type or system has, and lists them in [`Loaded::skipped`].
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
        let (mut body, storage) = (Body::parse(bytes)?, world.core.storage());
        let (count, mut tables) = (body.layout.order.len(), storage.tables_in_order());
        let whole = body
            .whole
            .take()
            .filter(|_| tables.all(|(_, it)| it.flags.local || it.flags.awaits_cleanup));
        drop(tables);
        let (own_ids, slots) =
            whole.as_ref().map(|whole| whole.own_ids(count)).transpose()?.unzip();
        let own_ids = own_ids.filter(|_| storage.slots().index_bound() == 0);
        let keeps_ids = own_ids.is_some();
        let new_ids = || storage.slots().upcoming(count).map(|ids| Numbering::new(ids, |_| false));
        let ids = own_ids.or_else(new_ids).ok_or_else(|| {
            Error::new(
                ErrorKind::SaveLimit,
                format!("the world has no room for the save's {count} entities"),
            )
        })?;
        let mut decoded = Decoded::new(world, body, self.unknown, ids)?;
        let sequel = whole
            .zip(slots.as_ref())
            .map(|(whole, slots)| Sequel::new(&whole, slots, &mut decoded, false))
            .transpose()?;
        decoded.check_rules(world)?;

        if sequel.is_some() && world.may_order_archetypes() {
            world.with_local_hidden(|world| {
                world.core.storage_mut().order_archetypes(decoded.archetypes(false))
            });
        }
        world
            .core
            .storage_mut()
            .reserve_for_load(slots.filter(|_| keeps_ids), &decoded.ids.entities);
        let mut states = std::mem::take(&mut decoded.states);
        let dropped_links = decoded.place(world, true, |world, panics| {
            states.commit(world, panics);
            sequel.into_iter().for_each(|(sequel, _)| _ = sequel.commit(world, panics));
        });
        Ok(Loaded::of(decoded, dropped_links))
    }

    /// As [`World::load_file`].
    ///
    /// # Errors
    ///
    /// As for `World::load_file`.
    #[track_caller]
    pub fn load_file(&self, world: &mut World, path: impl AsRef<Path>) -> Result<Loaded, Error> {
        file::with_bytes(path.as_ref(), |bytes| self.load(world, bytes))
    }
}

/// What a load added to a world. Dropping it leaves the entities there.
///
/// See [`World::load`](crate::World::load) for an example.
#[derive(Clone, MapEntities, StateHash)]
pub struct Loaded {
    entities: Vec<Entity>,
    skipped: Vec<String>,
    dropped_links: Vec<DroppedLink>,
}

impl Loaded {
    pub(super) fn of(decoded: Decoded<'_>, dropped_links: Vec<DroppedLink>) -> Self {
        let entities = decoded.ids.entities.clone();
        Self { entities, skipped: decoded.skipped, dropped_links }
    }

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
