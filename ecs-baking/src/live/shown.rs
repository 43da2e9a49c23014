//! What a world shows of each live scene: the bake, and the entities of each copy.
//!
//! It is a resource, so snapshots carry it. It is in no checksum and no save, and a world gets it only when a live
//! scene is first used there.

use std::collections::BTreeMap;
use std::sync::Arc;

use ecs_core::{
    Error, Resource, SaveReader, SaveWriter, StateHash, StateHasher, World, WorldState,
};
use parking_lot::ReentrantMutex;

use crate::baked::{Baked, CopyId, Scene};

/// A bake that any thread can hold. The lock is there because a world is not `Sync`; nothing is written under it.
pub(super) type SharedBake = Arc<ReentrantMutex<Baked>>;

/// By the id of the live scene. A snapshot shares each entry until it changes.
#[derive(Resource, Clone, Default)]
#[resource(custom_state)]
struct LiveScenes(BTreeMap<u64, Arc<Shown>>);

#[derive(Clone)]
pub(super) struct Shown {
    pub(super) bake: SharedBake,
    /// By their numbers.
    pub(super) copies: BTreeMap<u64, Scene>,
    /// How many have been loaded, which is the next number.
    pub(super) loads: u64,
}

impl Shown {
    pub(super) fn of(world: &World, source: u64) -> Option<&Self> {
        world.resource::<LiveScenes>().ok()?.0.get(&source).map(Arc::as_ref)
    }

    /// The entry of `source`, which from now on shows `bake`.
    pub(super) fn set<'w>(world: &'w mut World, source: u64, bake: &SharedBake) -> &'w mut Self {
        world.leave_out_of_checksums::<LiveScenes>().init_resource::<LiveScenes>();
        let LiveScenes(all) = world.resource_mut().expect("it was just inserted");
        let new = || Arc::new(Self { bake: bake.clone(), copies: BTreeMap::new(), loads: 0 });
        let shown = Arc::make_mut(all.entry(source).or_insert_with(new));
        shown.bake = bake.clone();
        shown
    }
}

impl WorldState for LiveScenes {
    type Image = Self;

    fn snapshot(&self) -> Result<Self, Error> {
        Ok(self.clone())
    }

    fn restore(&mut self, image: &mut Self) {
        std::mem::swap(self, image);
    }

    fn checksum(&self, _: &mut StateHasher) {}

    fn save(&self, _: &mut SaveWriter) -> Result<(), Error> {
        Ok(())
    }

    fn load(_: &SaveReader<'_>) -> Result<Option<Self>, Error> {
        Ok(None)
    }

    fn clear(&mut self) {
        self.0.values_mut().for_each(|shown| Arc::make_mut(shown).copies.clear());
    }
}

/// One loaded copy of a [`LiveScene`](crate::LiveScene). It stays good across re-bakes and rollbacks, since the
/// world keeps the [`Scene`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SceneHandle(pub(super) CopyId);

impl SceneHandle {
    /// The copy as it is now. `None` if it is not loaded in this world.
    pub fn get(self, world: &World) -> Option<&Scene> {
        let CopyId { source, number, .. } = self.0;
        Shown::of(world, source)?.copies.get(&number).filter(|scene| scene.handle == Some(self.0))
    }

    /// As [`Scene::unload`]. It does nothing if the copy is not loaded in this world.
    pub fn unload(self, world: &mut World) {
        if self.get(world).is_some() {
            let LiveScenes(all) = world.resource_mut().expect("it has the copy");
            let shown = all.get_mut(&self.0.source).map(Arc::make_mut);
            let scene = shown.and_then(|shown| shown.copies.remove(&self.0.number));
            scene.expect("it was just found").despawn(world);
        }
    }
}

/// The rest differs between processes.
impl StateHash for SceneHandle {
    fn state_hash(&self, hasher: &mut StateHasher) {
        self.0.number.state_hash(hasher);
    }

    fn is_frozen(&self) -> bool {
        true
    }
}

impl Scene {
    /// Despawns those of its entities that are left. Instances made from its prefabs stay.
    ///
    /// For a copy of a [`LiveScene`](crate::LiveScene), that includes what re-bakes have added.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Bake, Clone, serde::Deserialize)] struct Loot(u32);
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Player;
    /// # let mut world = World::new();
    /// use ecs_baking::{Node, Tree};
    ///
    /// # let mut tree = Tree::new();
    /// # tree.add(Node::new("Chest").with(Loot(50)));
    /// # let dungeon = Bakery::new().bake_tree(&tree)?;
    /// let hero = world.spawn(Player);
    /// let scene = dungeon.load(&mut world)?;
    /// scene.unload(&mut world);
    /// assert!(world.entities().eq([hero]));
    /// # Ok::<(), BakeError>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If it was loaded into another world, where its ids mean other entities.
    #[track_caller]
    pub fn unload(self, world: &mut World) {
        assert!(
            world.id() == self.world,
            "cannot unload a scene from a world that it was not loaded into"
        );
        match self.handle {
            Some(id) => SceneHandle(id).unload(world),
            None => self.despawn(world),
        }
    }

    fn despawn(self, world: &mut World) {
        for entity in self.entities {
            if world.is_living(entity) {
                world.despawn(entity).expect("it is alive");
            }
        }
    }
}
