//! A scene whose loaded copies follow newer bakes, and the value that carries such a bake to a world.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ecs_core::{Error, World};
use parking_lot::{Mutex, ReentrantMutex};

use super::shown::{SceneHandle, SharedBake, Shown};
use super::update::SceneChanges;
use crate::baked::{Baked, CopyId};

/// A scene that can be baked again while it is loaded. Its clones are the same scene.
///
/// Each world remembers which bake it shows and which copies it has, and a snapshot restores that with the entities.
///
/// ```
/// # use ecs_baking::prelude::*;
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Bake, Clone, serde::Deserialize)] struct Loot(u32);
/// # let mut world = World::new();
/// use ecs_baking::LiveScene;
///
/// # let bake = |gold| {
/// #     let mut tree = ecs_baking::Tree::new();
/// #     tree.add(ecs_baking::Node::new("Chest").with(Loot(gold)));
/// #     Bakery::new().bake_tree(&tree)
/// # };
/// let level = LiveScene::new(bake(50)?);
/// let copy = level.load(&mut world)?;
/// let chest = copy.get(&world).unwrap().find("Chest").unwrap();
///
/// let changes = level.rebake(bake(80)?).apply(&mut world)?; // a designer has raised it
/// assert_eq!((changes.changed, world.get::<Loot>(chest).unwrap().0), (1, 80));
/// copy.unload(&mut world);
/// assert!(!world.contains(chest));
/// # Ok::<(), BakeError>(())
/// ```
#[derive(Clone)]
pub struct LiveScene {
    latest: Arc<Mutex<Rebake>>,
}

impl LiveScene {
    /// A scene whose first bake is `baked`.
    pub fn new(baked: Baked) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let first = Rebake::new(NEXT.fetch_add(1, Ordering::Relaxed), baked);
        Self { latest: Arc::new(Mutex::new(first)) }
    }

    /// Loads a copy of the bake that `world` shows, or of the latest if it shows none yet.
    ///
    /// If the first load is in a frame that may be replayed, apply [`latest`](Self::latest) before the first
    /// snapshot. The replay then loads the same bake.
    ///
    /// # Errors
    ///
    /// As for [`Baked::load`].
    #[track_caller]
    pub fn load(&self, world: &mut World) -> Result<SceneHandle, Error> {
        let Rebake { source, bake } = self.latest();
        let bake = Shown::of(world, source).map_or(bake, |shown| shown.bake.clone());
        let mut scene = bake.lock().load(world)?;
        let shown = Shown::set(world, source, &bake);
        let id = CopyId { world: scene.world, source, number: shown.loads };
        scene.handle = Some(id);
        shown.copies.insert(id.number, scene);
        shown.loads += 1;
        Ok(SceneHandle(id))
    }

    /// Makes `baked` the latest bake. No world changes until the result is applied to it.
    pub fn rebake(&self, baked: Baked) -> Rebake {
        let mut latest = self.latest.lock();
        *latest = Rebake::new(latest.source, baked);
        latest.clone()
    }

    /// The latest bake. Applying it brings a world up to date, as after a rollback to before it was made.
    pub fn latest(&self) -> Rebake {
        self.latest.lock().clone()
    }
}

/// One bake of a [`LiveScene`], ready to be applied. It reads no file, and a clone shares it.
#[derive(Clone)]
#[must_use = "no world changes until it is applied"]
pub struct Rebake {
    source: u64,
    bake: SharedBake,
}

impl Rebake {
    fn new(source: u64, baked: Baked) -> Self {
        Self { source, bake: Arc::new(ReentrantMutex::new(baked)) }
    }

    /// Makes every copy of its scene in `world` show this bake, whichever they show now. Call it between frames.
    ///
    /// The result depends on nothing but this value and the world. So a world that is restored to the same moment
    /// gets the same changes and ids again.
    ///
    /// # Errors
    ///
    /// As for [`Baked::update_scenes`]. Nothing is changed then.
    #[track_caller]
    pub fn apply(&self, world: &mut World) -> Result<SceneChanges, Error> {
        let (old, mut scenes) = match Shown::of(world, self.source) {
            Some(shown) if Arc::ptr_eq(&shown.bake, &self.bake) => return Ok(Default::default()),
            Some(shown) => (shown.bake.clone(), Vec::from_iter(shown.copies.values().cloned())),
            None => (self.bake.clone(), Vec::new()),
        };
        // Threads that go opposite ways between two bakes must lock them in one order.
        let _first = std::cmp::min_by_key(&old, &self.bake, |bake| Arc::as_ptr(bake)).lock();
        self.bake.lock().patch(&old.lock(), &mut scenes, world, |world, scenes| {
            let shown = Shown::set(world, self.source, &self.bake);
            shown
                .copies
                .extend(scenes.iter().filter_map(|it| Some((it.handle?.number, it.clone()))));
        })
    }

    /// The bake, for its warnings, files and mesh names. Other threads that use it wait while this is held.
    pub fn baked(&self) -> impl Deref<Target = Baked> + '_ {
        self.bake.lock()
    }
}

impl fmt::Debug for LiveScene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LiveScene").field("latest", &self.latest()).finish()
    }
}

impl fmt::Debug for Rebake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rebake").field(&*self.baked()).finish()
    }
}
