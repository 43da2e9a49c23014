//! The [`World`], and the structural changes to single entities.

mod activity;
mod attachments;
#[allow(unsafe_code)]
mod cell;
mod clocks;
mod components;
mod core;
#[allow(unsafe_code)]
mod direct;
mod entered;
mod family;
mod image;
mod inspect;
mod invariants;
mod lineage;
mod links;
mod local;
mod next_ids;
mod patch;
mod prefab;
mod resources;
mod rules;
mod scratch;
mod singleton;
mod spares;
mod states;
mod time;
mod values;
mod version;
mod walk;
mod witness;

pub(crate) use self::core::{FaultLog, WorldCore};
pub(crate) use activity::{DespawnMark, Sharing, UnreadFill};
pub(crate) use attachments::Attachments;
pub(crate) use cell::{SharedStorage, StateCell, WorldCell};
pub(crate) use clocks::{Declared, GroupClock, GroupClocks};
pub use components::ComponentInfo;
pub(crate) use direct::{Beside, ErasedValues};
pub(crate) use entered::Entered;
pub(crate) use family::Kin;
pub(crate) use image::WorldImage;
pub use inspect::ArchetypeInfo;
pub use invariants::check_invariants;
pub(crate) use lineage::{Lineage, Moment};
pub(crate) use next_ids::NextIds;
pub use patch::{Patch, Patched};
#[cfg(feature = "serde")]
pub(crate) use rules::Claims;
pub use rules::Rules;
#[cfg(feature = "reflect")]
pub use rules::{Dynamic, DynamicFns, DynamicValue};
pub(crate) use rules::{EndsFn, Occasion};
pub(crate) use spares::{Release, ReturnTo, Spares};
pub(crate) use states::StateImages;
pub use time::Time;
pub use version::Version;
pub(crate) use walk::walk;
pub use witness::By;
pub(crate) use witness::{Act, Witness};

use std::any::TypeId;
use std::cell::RefCell;
use std::marker::PhantomData;

use rustc_hash::FxHashSet;

use crate::component::{Bundle, FromUser, Part};
use crate::entity::{Entities, Entity, Location};
use crate::error::{Error, ErrorKind};
use crate::pool::Workers;
use crate::storage::operations::{Insert, Remove, Spawn, SpawnBatch};
use crate::storage::{Change, Ids, RowTarget};
use crate::util::name::ShortName;

/// How many bundles a batch that claims to be too long has to yield before it is refused.
const PROBED: usize = 1024;

/// Entities, their components, a clock, and the threads that jobs run on.
///
/// Every method waits for the jobs that it conflicts with, and a structural change waits for all of
/// them. If such a job has panicked, the wait resumes the panic.
///
/// ```
/// use ecs_core::prelude::*;
///
/// #[derive(Component, Debug, PartialEq)]
/// struct Health(u32);
///
/// let mut world = World::new();
/// let orc = world.spawn(Health(10));
/// world.get_mut::<Health>(orc).unwrap().0 -= 3;
/// assert_eq!(world.get(orc), Some(&Health(7)));
///
/// world.despawn(orc)?;
/// assert!(!world.contains(orc));
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct World {
    pub(crate) core: WorldCore,
    /// What only saves time, and may be dropped whenever the world is borrowed exclusively.
    pub(crate) caches: RefCell<Attachments>,
    /// The bound jobs of [`World::jobs`].
    pub(crate) jobs: Attachments,
    pub(crate) left_out: LeftOut,
    pub(crate) rules: rules::RuleState,
    #[expect(clippy::vec_box, reason = "each is lent out often, and is large")]
    scratch: RefCell<Vec<Box<scratch::Scratch>>>,
}

/// The types that the program has asked to leave out.
#[derive(Default)]
pub(crate) struct LeftOut {
    pub(crate) of_checksums: FxHashSet<TypeId>,
    #[cfg(feature = "serde")]
    pub(crate) of_saves: FxHashSet<TypeId>,
}

/// The identity of a [`World`], for state that belongs to one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct WorldId(u64);

impl std::fmt::Debug for WorldId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "WorldId({:#010x})", self.0)
    }
}

impl World {
    /// The most threads that a world can have.
    pub const MAX_THREADS: usize = 1024;

    /// An empty world with a thread for each core.
    pub fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self::with_threads(cores.min(Self::MAX_THREADS))
    }

    /// An empty world whose jobs run on `threads` threads, the calling one included. With 1, no
    /// thread is started.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// // A server with many matches gives each one thread.
    /// let world = World::with_threads(1);
    /// assert_eq!(world.workers().threads(), 1);
    /// ```
    ///
    /// # Panics
    ///
    /// If `threads` is zero or above [`MAX_THREADS`](Self::MAX_THREADS), or one cannot be started.
    #[track_caller]
    pub fn with_threads(threads: usize) -> Self {
        assert!(
            (1..=Self::MAX_THREADS).contains(&threads),
            "a world cannot have {threads} threads: the range is 1 to {}, the calling one included",
            Self::MAX_THREADS
        );
        Self {
            core: WorldCore::new(threads),
            caches: RefCell::default(),
            jobs: Attachments::default(),
            left_out: LeftOut::default(),
            rules: Default::default(),
            scratch: Default::default(),
        }
    }

    /// Tells this world from every other of the process. It differs from run to run.
    pub fn id(&self) -> WorldId {
        WorldId(self.core.id)
    }

    /// The world's threads, for parallel loops over other things than entities.
    ///
    /// See [`Workers`](crate::Workers) for an example.
    pub fn workers(&self) -> Workers<'_> {
        self.core.pool().workers()
    }

    /// The clock, as the last frame left it.
    ///
    /// See [`Time`](crate::Time) for an example.
    pub fn time(&self) -> Time {
        self.core.time
    }

    /// Waits for every job.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Gold(u32);
    /// # let mut world = World::new();
    /// use ecs_core::Error;
    ///
    /// struct Pay(u32);
    ///
    /// #[job]
    /// impl Pay {
    ///     fn execute(&self, gold: &mut Gold) -> Result<(), Error> {
    ///         gold.0 = gold.0.checked_sub(self.0).ok_or_else(|| Error::other("too poor"))?;
    ///         Ok(())
    ///     }
    /// }
    ///
    /// world.spawn(Gold(3));
    /// world.jobs().parallel(Pay(5));
    /// assert!(world.complete_jobs().unwrap_err().to_string().contains("too poor"));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The errors of jobs that were scheduled outside a [`Schedule`](crate::Schedule), unless an update
    /// has returned them already.
    #[track_caller]
    pub fn complete_jobs(&mut self) -> Result<(), Error> {
        self.core.wait_all();
        self.core.faults.take(0)
    }

    /// The number of entities, with prefabs, disabled ones and those that await cleanup.
    ///
    /// See [`spawn_batch`](Self::spawn_batch) for an example.
    pub fn len(&self) -> usize {
        self.core.storage().slots().len()
    }

    /// Whether there are no entities.
    ///
    /// See [`spawn_batch`](Self::spawn_batch) for an example.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the entity exists. A despawned one does for as long as it has cleanup components.
    ///
    /// See [`despawn`](Self::despawn) for an example.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.core.storage().slots().locate(entity).is_some()
    }

    /// Creates an entity with a component or a bundle of them.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn((Health(10), Enemy));
    /// let rock = world.spawn(Position(4.0));
    /// assert!(world.has::<Enemy>(orc) && !world.has::<Enemy>(rock));
    /// ```
    ///
    /// # Panics
    ///
    /// If the bundle holds a type twice or two members of one set, or its unique key is taken.
    #[inline]
    #[track_caller]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let () = FromUser::<B>::CHECK;
        expect_bundle::<B, _>(self.try_spawn(bundle))
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn try_spawn<B: Bundle>(&mut self, bundle: B) -> Result<Entity, Error> {
        if const { B::TYPES.has_local() } {
            let (rest, local) = Part::split(bundle);
            self.spawn_row(rest).inspect(|&entity| self.insert_local_part(entity, local))
        } else {
            self.spawn_row(bundle)
        }
    }

    #[inline(always)]
    #[track_caller]
    fn spawn_row<B: Bundle>(&mut self, bundle: B) -> Result<Entity, Error> {
        if !self.is_ruled_spawn::<B>() {
            return self.core.apply(Spawn(bundle));
        }
        self.with_scratch(|world, scratch| {
            world
                .spawn_ruled(&mut [Some(bundle)], Ids::New(&mut scratch.lists[0]))
                .map(|()| scratch.lists[0][0])
        })
    }

    #[inline(always)]
    fn spawn_all<B: Bundle>(
        &mut self,
        bundles: impl Iterator<Item = B>,
        ids: &mut Vec<Entity>,
    ) -> Result<(), Error> {
        if const { B::TYPES.has_local() } {
            let (rest, local): (Vec<_>, Vec<_>) = bundles.map(Part::split).unzip();
            self.spawn_rows(rest.into_iter(), ids)?;
            ids.iter()
                .zip(local)
                .for_each(|(&entity, local)| self.insert_local_part(entity, local));
            Ok(())
        } else {
            self.spawn_rows(bundles, ids)
        }
    }

    #[inline(always)]
    fn spawn_rows<B: Bundle>(
        &mut self,
        bundles: impl Iterator<Item = B>,
        ids: &mut Vec<Entity>,
    ) -> Result<(), Error> {
        match self.is_ruled_spawn::<B>() {
            true => self.spawn_ruled(&mut Vec::from_iter(bundles.map(Some)), Ids::New(ids)),
            false => self.core.apply(SpawnBatch(bundles, Ids::New(ids))),
        }
    }

    /// Creates an entity for each bundle, and returns their ids in order.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
    /// # let mut world = World::new();
    /// let posts = world.spawn_batch((0..100).map(|i| Position(i as f32)));
    /// assert_eq!(world.get(posts[7]), Some(&Position(7.0)));
    /// assert_eq!(world.len(), 100);
    /// assert!(!world.is_empty());
    /// ```
    ///
    /// # Panics
    ///
    /// As for [`spawn`](Self::spawn), or if the world cannot hold that many entities.
    #[track_caller]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Vec<Entity> {
        let () = FromUser::<B>::CHECK;
        let (mut bundles, mut ids) = (bundles.into_iter(), Vec::new());
        let promised = bundles.size_hint().0;
        let spawned = if promised <= Entities::LIMIT - self.len() {
            self.spawn_all(bundles, &mut ids)
        } else {
            // A hint is only a hint, so it is believed once the first bundles bear it out.
            let first: Vec<_> = bundles.by_ref().take(PROBED).collect();
            assert!(
                first.len() < PROBED,
                "cannot spawn {promised} more entities: a world holds at most {}",
                Entities::LIMIT
            );
            self.spawn_all(first.into_iter(), &mut ids)
        };
        expect_bundle::<B, _>(spawned);
        ids
    }

    /// Makes the archetype of `B` ahead of time, with room for `additional` more entities.
    ///
    /// A bundle with a shared component has no table until it has a value, so only ids are
    /// reserved for it.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Position(f32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// // Allocate behind the loading screen, and not in the first battle.
    /// world.reserve::<(Position, Health)>(10_000);
    /// let reserved = world.allocated_bytes();
    /// world.spawn_batch((0..10_000).map(|_| (Position(0.0), Health(10))));
    /// assert_eq!(world.allocated_bytes(), reserved);
    ///
    /// world.clear();
    /// world.shrink_to_fit();
    /// assert!(world.allocated_bytes() < reserved);
    /// ```
    ///
    /// # Panics
    ///
    /// If the bundle holds a type twice.
    #[track_caller]
    pub fn reserve<B: Bundle>(&mut self, additional: usize) {
        let storage = self.core.storage_mut();
        expect_bundle::<B, _>(match const { B::TYPES.has_local() } {
            true => storage.reserve::<Part<B, false>>(additional),
            false => storage.reserve::<B>(additional),
        });
    }

    /// Gives unused memory back to the allocator: that of tables and cached queries, and that which
    /// commands, events, arrays and `Scratch` keep from their largest frame. Each slot ever used keeps
    /// 12 to 16 bytes.
    ///
    /// See [`reserve`](Self::reserve) for an example.
    #[track_caller]
    pub fn shrink_to_fit(&mut self) {
        self.core.storage_mut().shrink_to_fit();
        self.core.next_ids.shrink_to_fit();
        self.shrink_arrays();
        (self.caches, self.scratch) = Default::default();
        self.core.spares.get_mut().release();
    }

    /// Adds components to an entity, and overwrites those that it has. What they require is added too, and a member
    /// of a set takes the place of any other.
    ///
    /// This is also how an entity is given another value of a shared component.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn(Health(10));
    /// world.insert(orc, (Burning, Health(8)))?; // adds one, and overwrites the other
    /// assert!(world.has::<Burning>(orc));
    /// assert_eq!(world.get(orc), Some(&Health(8)));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the entity does not exist, or the bundle holds a type twice. Also if the entity was despawned
    /// and awaits cleanup, unless the bundle is all cleanup components; if a link would close a cycle; and if a
    /// unique key is taken.
    #[inline]
    #[track_caller]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Error> {
        let () = FromUser::<B>::CHECK;
        if const { B::TYPES.has_local() } {
            let refusal = || format!("insert `{}` into", ShortName::of::<B>());
            if !self.is_living(entity) {
                return self.no_such_entity(&refusal(), entity).refusing(bundle);
            }
            let (rest, local) = Part::split(bundle);
            if const { !B::TYPES.is_all_local() } {
                self.insert_into_row::<B, _>(entity, rest)?;
            }
            self.insert_local_part(entity, local);
            Ok(())
        } else {
            self.insert_into_row::<B, B>(entity, bundle)
        }
    }

    /// `B` is all or part of the bundle `Named`.
    #[inline(always)]
    #[track_caller]
    fn insert_into_row<Named, B: Bundle>(
        &mut self,
        entity: Entity,
        bundle: B,
    ) -> Result<(), Error> {
        let refusal = || format!("insert `{}` into", ShortName::of::<Named>());
        let location = match self.locate(entity, refusal) {
            Ok(location) => location,
            Err(error) => return error.refusing(bundle),
        };
        match self.is_ruled::<B>(location.table, Change::Insert) {
            true => self.insert_ruled(&[entity], &mut [Some(bundle)]),
            false => self.core.apply(Insert((entity, location), bundle)),
        }
        .map_err(|error| refused(error, &refusal(), entity))
    }

    /// Removes those components of `B` that the entity has.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Poisoned;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Burning;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
    /// # let mut world = World::new();
    /// let orc = world.spawn((Health(10), Burning));
    /// world.remove::<(Burning, Poisoned)>(orc)?; // cures whichever it has
    /// assert!(world.has::<Health>(orc) && !world.has::<Burning>(orc));
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the entity does not exist, the bundle holds a type twice, or a component that stays requires one of them.
    #[inline]
    #[track_caller]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<(), Error> {
        let () = FromUser::<B>::CHECK;
        if const { B::TYPES.has_local() } {
            self.remove_from_row::<B, Part<B, false>>(entity)?;
            self.remove_local_part(&[entity], Part::<B, true>::TYPES);
            Ok(())
        } else {
            self.remove_from_row::<B, B>(entity)
        }
    }

    #[inline(always)]
    #[track_caller]
    fn remove_from_row<Named, B: Bundle>(&mut self, entity: Entity) -> Result<(), Error> {
        let refusal = || format!("remove `{}` from", ShortName::of::<Named>());
        let location = self.locate(entity, refusal)?;
        match self.is_ruled::<B>(location.table, Change::Remove) {
            _ if const { B::TYPES.len() == 0 } => Ok(()),
            true => self.remove_ruled::<B>(&[entity]),
            false => self.core.apply(Remove::<B>(RowTarget::One((entity, location)), PhantomData)),
        }
        .map_err(|error| refused(error, &refusal(), entity))
    }

    #[inline(always)]
    fn locate(&self, entity: Entity, action: impl FnOnce() -> String) -> Result<Location, Error> {
        let location = self.core.storage().slots().locate(entity);
        location.ok_or_else(|| self.no_such_entity(&action(), entity))
    }

    /// `action` completes "cannot …", as in "insert `Health` into".
    #[cold]
    pub(crate) fn no_such_entity(&self, action: &str, entity: Entity) -> Error {
        if !self.core.is_reserved(entity) {
            return Error::no_such_entity(action, entity);
        }
        let message = format!(
            "cannot {action} {entity}: the command that spawns it has not played yet\nhelp: record this after that command, for the same point or a later one"
        );
        Error::new(ErrorKind::NoSuchEntity, message)
    }
}

#[cold]
fn refused(error: Error, action: &str, entity: Entity) -> Error {
    error.within(&format_args!("cannot {action} {entity}"))
}

#[inline(always)]
#[track_caller]
fn expect_bundle<B, T>(result: Result<T, Error>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("cannot spawn `{}`: {error}", ShortName::of::<B>()),
    }
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}
