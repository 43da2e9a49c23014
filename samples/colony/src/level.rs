//! The level, which is a file from Blender, and what its custom properties bake to.

use ecs_baking::prelude::*;

use crate::halls::{Hall, Store};
use crate::prelude::*;
use crate::work::Patch;

/// The file, which a renderer reads too.
pub const FILE: &[u8] = include_bytes!("../../scenes/colony.glb");

/// Loads the level, and makes the [`Terrain`] from it.
#[derive(PartialEq)]
pub struct Level;

impl Plugin for Level {
    fn dependencies(&self, plugins: &mut Plugins) {
        plugins.add(TransformSystems);
    }

    fn set_up(&self, world: &mut World) -> Result<(), Error> {
        let bakery = Bakery::new()
            .with::<Obstacle>()
            .with::<Patch>()
            .with::<HallAuthoring>()
            .with::<PrefabsAuthoring>();
        bakery.bake_bytes(FILE)?.load(world)?;
        let obstacles = world.query::<&LocalToWorld, With<Obstacle>>();
        let terrain = Terrain::around(
            obstacles.iter().map(|it| (it.position().xz(), it.0.x_axis.truncate().length())),
        );
        world.insert_resource(terrain);
        Ok(())
    }
}

/// A disc that nobody can cross. Its radius is the object's scale.
#[derive(Component, Bake, Clone, Copy, Serialize, Deserialize)]
#[component(save = "colony.obstacle")]
#[bake(usage = RENDERABLE)]
struct Obstacle {}

#[derive(Deserialize)]
struct HallAuthoring {
    team: Team,
}

impl Bake for HallAuthoring {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let hall = baker.entity(TransformUsage::DYNAMIC);
        baker.insert(hall, (Hall::default(), Store, self.team));
        Ok(())
    }
}

/// What the game makes copies of.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(save = "colony.prefabs")]
pub struct Prefabs {
    pub worker: Entity,
    pub soldier: Entity,
    pub banner: Entity,
    pub log: Entity,
    pub berries: Entity,
    pub store: Entity,
    pub spark: Entity,
    pub ring: Entity,
    pub sign: Entity,
}

#[derive(Deserialize)]
struct PrefabsAuthoring {
    worker: PrefabRef,
    soldier: PrefabRef,
    banner: PrefabRef,
    log: PrefabRef,
    berries: PrefabRef,
    store: PrefabRef,
    spark: PrefabRef,
    ring: PrefabRef,
    sign: PrefabRef,
}

impl Bake for PrefabsAuthoring {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let prefabs = Prefabs {
            worker: baker.prefab(&self.worker)?,
            soldier: baker.prefab(&self.soldier)?,
            banner: baker.prefab(&self.banner)?,
            log: baker.prefab(&self.log)?,
            berries: baker.prefab(&self.berries)?,
            store: baker.prefab(&self.store)?,
            spark: baker.prefab(&self.spark)?,
            ring: baker.prefab(&self.ring)?,
            sign: baker.prefab(&self.sign)?,
        };
        let entity = baker.entity(TransformUsage::NONE);
        baker.insert(entity, prefabs);
        Ok(())
    }
}
