//! A baked prefab, for the samples that need many copies of one object.

use ecs_baking::prelude::*;
use ecs_baking::{Node, Tree};
use ecs_core::prelude::*;
use serde::Deserialize;

use crate::cli::Outcome;
use crate::cubes;

/// Names the prefab that a sample instantiates.
#[derive(Component, Clone, Copy, Debug)]
pub struct Spawner {
    /// Its root.
    pub prefab: Entity,
}

/// Bakes to [`Spawner`], and makes the object that it names a prefab.
#[derive(Deserialize, Clone, Debug)]
pub struct SpawnerAuthoring(pub PrefabRef);

impl Bake for SpawnerAuthoring {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let (entity, prefab) = (baker.entity(TransformUsage::NONE), baker.prefab(&self.0)?);
        baker.insert(entity, Spawner { prefab });
        Ok(())
    }
}

/// Loads a scene of one [`Spawner`] that has `prefab` as its prefab, and returns the prefab.
pub fn load(prefab: Node, world: &mut World) -> Outcome<Entity> {
    let mut scene = Tree::new();
    let prefab = scene.add(prefab);
    scene.add(Node::new("Spawner").with(SpawnerAuthoring(PrefabRef::node(prefab))));
    Ok(cubes::load(&scene, world)?.entity(prefab).expect("a prefab's root has an entity"))
}
