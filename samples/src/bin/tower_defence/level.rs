//! The level: the authoring components in its glTF file, and what they bake to.

use ecs_baking::Baked;
use ecs_baking::prelude::*;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;
use samples::spawner::SpawnerAuthoring;
use serde::Deserialize;

/// Bakes the level that is built into the program.
pub fn bake() -> Result<Baked, BakeError> {
    Bakery::new()
        .with::<Color>()
        .with::<RouteAuthoring>()
        .with::<GateAuthoring>()
        .with::<TowerAuthoring>()
        .with::<Keep>()
        .with::<SpawnerAuthoring>()
        .bake_bytes(include_bytes!("../../../scenes/meadow.gltf"))
}

/// The corners of the road, from the gate to the keep.
#[derive(Component, Clone, Debug)]
pub struct Route(pub Vec<Vec3>);

/// The node's children are the corners. They need no entities of their own.
#[derive(Deserialize)]
struct RouteAuthoring {}

impl Bake for RouteAuthoring {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let (tree, origin) = (baker.tree(), baker.node().matrix());
        let corner = |&child: &usize| (origin * tree[child].matrix()).w_axis.truncate();
        let corners: Vec<_> = tree.children(baker.index()).iter().map(corner).collect();
        if corners.len() < 2 {
            return Err(BakeError::new("a route needs at least two children"));
        }
        let entity = baker.entity(TransformUsage::NONE);
        baker.insert(entity, Route(corners));
        Ok(())
    }
}

/// Enemies of one kind, which leave the gate one after another.
#[derive(Deserialize, StateHash, Clone, Copy, Debug)]
pub struct Wave {
    pub count: u32,
    pub health: u32,
    pub speed: f32,
}

/// Where the enemies come from.
#[derive(Component, Clone, Debug)]
pub struct Gate {
    pub enemy: Entity,
    /// What is still to come, with the next wave last.
    pub waves: Vec<Wave>,
    pub wait: f32,
}

#[derive(Deserialize)]
struct GateAuthoring {
    enemy: PrefabRef,
    waves: Vec<Wave>,
}

impl Bake for GateAuthoring {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let (entity, enemy) = (baker.entity(TransformUsage::NONE), baker.prefab(&self.enemy)?);
        let waves = self.waves.iter().rev().filter(|wave| wave.count > 0).copied().collect();
        baker.insert(entity, Gate { enemy, waves, wait: 0.0 });
        Ok(())
    }
}

/// Shoots at the enemy in its range that has come farthest.
#[derive(Component, Clone, Copy, Debug)]
pub struct Tower {
    pub shot: Entity,
    pub range: f32,
    pub reload: f32,
    pub damage: u32,
    pub wait: f32,
}

#[derive(Deserialize)]
struct TowerAuthoring {
    shot: PrefabRef,
    range: f32,
    reload: f32,
}

impl Bake for TowerAuthoring {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let (entity, shot) = (baker.entity(TransformUsage::DYNAMIC), baker.prefab(&self.shot)?);
        let Self { range, reload, .. } = *self;
        baker.insert(entity, Tower { shot, range, reload, damage: 1, wait: 0.0 });
        Ok(())
    }
}

/// Loses a life to each enemy that reaches it.
#[derive(Component, Bake, Deserialize, Clone, Copy, Debug)]
#[bake(usage = NONE)]
pub struct Keep {
    pub lives: usize,
}
