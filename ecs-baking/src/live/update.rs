//! Applies the difference between two bakes to the scenes that were loaded from the older.

use std::fmt;
use std::sync::Arc;

use ecs_core::{Entity, Error, Patch, Patched, World};

use crate::baked::{Baked, Scene};
use crate::components::NodeIndex;

/// How many entities a re-bake has touched, in all copies together. It prints as one line.
///
/// See [`LiveScene`](crate::LiveScene) for an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SceneChanges {
    /// The new ones.
    pub spawned: usize,
    /// Those that are no longer in the file, and what the game had attached to them.
    pub despawned: usize,
    /// The others of which a component, an enabled bit or the order of children was written.
    pub changed: usize,
}

impl SceneChanges {
    /// Whether the world is as it was.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl fmt::Display for SceneChanges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} spawned, {} despawned, {} changed",
            self.spawned, self.despawned, self.changed
        )
    }
}

impl Baked {
    /// Makes `scenes`, which show `old`, show this bake. Only what differs between the two is written, so the rest
    /// stays as the game has left it. `docs/authoring.md` has the rules.
    ///
    /// The scenes are yours to keep, so a rollback does not restore them. A [`LiveScene`](crate::LiveScene) keeps
    /// them in the world.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Bake, Clone, serde::Deserialize)] struct Loot(u32);
    /// # let mut world = World::new();
    /// # let bake = |gold| {
    /// #     let mut tree = ecs_baking::Tree::new();
    /// #     tree.add(ecs_baking::Node::new("Chest").with(Loot(gold)));
    /// #     Bakery::new().bake_tree(&tree)
    /// # };
    /// let (old, new) = (bake(50)?, bake(80)?);
    /// let mut scenes = [old.load(&mut world)?];
    /// new.update_scenes(&old, &mut scenes, &mut world)?;
    /// assert_eq!(world.single::<Loot>()?.0, 80);
    /// # Ok::<(), BakeError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a scene is of another world or bake, or is listed twice; if a component cannot be compared; or if the
    /// result would have a unique key twice, or a cycle of parents. Neither the world nor a scene is changed then.
    #[track_caller]
    pub fn update_scenes(
        &self,
        old: &Self,
        scenes: &mut [Scene],
        world: &mut World,
    ) -> Result<SceneChanges, Error> {
        for (index, scene) in scenes.iter().enumerate() {
            let cause = if scene.world != world.id() {
                "it was loaded into another world"
            } else if scene.handle.is_some() {
                "it belongs to a `LiveScene`; apply a `Rebake` of that instead"
            } else if !Arc::ptr_eq(&scene.directory, &old.directory) {
                "it does not show the bake that is given as the old one"
            } else {
                continue;
            };
            return Err(Error::other(format!("cannot update scene {index}: {cause}")));
        }
        self.patch(old, scenes, world, |_, _| {})
    }

    /// As `update_scenes`, for scenes that are known to show `old` in `world`.
    #[track_caller]
    pub(super) fn patch(
        &self,
        old: &Self,
        scenes: &mut [Scene],
        world: &mut World,
        note: impl FnOnce(&mut World, &[Scene]),
    ) -> Result<SceneChanges, Error> {
        if scenes.is_empty() {
            note(world, scenes);
            return Ok(SceneChanges::default());
        }
        let origins = self.outline.origins(&old.outline, self.len());
        let name = |position| match self.file(0) {
            Some(file) => format!("{}: {}", file.display(), self.outline.describe(position)),
            None => self.outline.describe(position),
        };
        let versions = [old, self].map(|baked| (&baked.world, &baked.entities[..]));
        let patch = Patch::between(versions[0], versions[1], &origins, &name)?;
        let copies = Vec::from_iter(scenes.iter().map(|scene| old.own_entities(scene, world)));
        let copies = Vec::from_iter(copies.iter().map(Vec::as_slice));
        let Patched { spawned, despawned, changed, .. } =
            world.apply_patch_noting(&patch, &copies, |world, patched| {
                for (scene, entities) in scenes.iter_mut().zip(&patched.copies) {
                    (scene.entities, scene.directory) = (entities.clone(), self.directory.clone());
                }
                note(world, scenes);
            })?;
        Ok(SceneChanges { spawned, despawned, changed })
    }

    /// The entities of a scene, with null for each id that has gone to a stranger, as resuming a saved game can
    /// have it.
    fn own_entities(&self, scene: &Scene, world: &World) -> Vec<Entity> {
        let own = scene.entities.iter().zip(&self.entities).map(|(&entity, &original)| {
            let is_stranger = world.is_living(entity)
                && self
                    .world
                    .get::<NodeIndex>(original)
                    .is_some_and(|it| world.get(entity) != Some(it));
            if is_stranger { Entity::NULL } else { entity }
        });
        own.collect()
    }
}
