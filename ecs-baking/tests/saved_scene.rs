//! A baked scene as a save. Loading it also runs without the feature `bakery`, and so without glTF.

#![forbid(unsafe_code)]

use ecs_baking::prelude::*;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use serde::{Deserialize, Serialize};

/// A version 1 save, which every release must open. Never rewrite it.
const HARBOUR: &[u8] = include_bytes!("harbour.save");

#[derive(Component, Serialize, Deserialize, Clone)]
#[component(save = "test.shipyard")]
struct Shipyard(Entity);

/// Uses the scene, whose entities are given.
fn visit(world: &mut World, entities: &[Entity]) {
    let find = |name| {
        let is_named =
            |&&entity: &&Entity| world.get::<NodeName>(entity).is_some_and(|it| &**it == name);
        *entities.iter().find(is_named).unwrap()
    };
    let [pier, crane, hook, ship] = ["Pier", "Crane", "Hook", "Ship"].map(find);
    assert!(world.has::<Static>(pier) && world.has::<Prefab>(ship));
    assert_eq!(world.get(hook), Some(&NodeIndex { file: 0, node: 2 }));
    assert_eq!(world.get(pier), Some(&MeshIndex { file: 0, mesh: 1 }));

    assert_eq!(world.get::<Shipyard>(crane).unwrap().0, ship);
    let launched = world.instantiate(ship).unwrap();
    world.get_mut::<LocalTransform>(crane).unwrap().position.x = 20.0;
    Schedule::new().add_all(TransformSystems).update(world, 0.0).unwrap();
    let position = |entity| world.get::<LocalToWorld>(entity).unwrap().position();
    assert_eq!(position(hook), Vec3::new(20.0, 6.0, 0.0));
    let masts: Vec<_> = world.descendants(launched).map(position).collect();
    assert_eq!(masts, [Vec3::new(0.0, 5.0, 7.0)]);
}

#[test]
fn a_saved_scene_loads_and_works() {
    let mut world = World::with_threads(1);
    for _ in 0..2 {
        let loaded = world.load(HARBOUR).unwrap();
        visit(&mut world, loaded.entities());
    }
}

#[cfg(feature = "bakery")]
mod baking {
    use super::*;

    #[derive(Deserialize)]
    struct Builds {
        prefab: PrefabRef,
    }

    impl Bake for Builds {
        fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
            let (entity, prefab) =
                (baker.entity(TransformUsage::DYNAMIC), baker.prefab(&self.prefab)?);
            baker.insert(entity, Shipyard(prefab));
            Ok(())
        }
    }

    const GLTF: &[u8] = br#"{
        "asset": {"version": "2.0"},
        "meshes": [{}, {}],
        "nodes": [
            {"name": "Pier", "mesh": 1, "extras": {"Static": 1}},
            {"name": "Crane", "scale": [1, 2, 1], "children": [2], "extras": {"Builds": {"prefab": "Ship"}}},
            {"name": "Hook", "mesh": 0, "translation": [0, 3, 0]},
            {"name": "Ship", "translation": [0, 0, 7], "children": [4]},
            {"name": "Mast", "mesh": 0, "translation": [0, 5, 0]}
        ]
    }"#;

    #[test]
    fn loading_the_save_gives_what_loading_the_bake_gives() {
        let baked = Bakery::new().with::<Builds>().bake_bytes(GLTF).unwrap();
        let save = baked.save().unwrap();
        assert!(save.left_out().is_empty(), "{save:?}");

        let [mut direct, mut world] = [1; 2].map(World::with_threads);
        let (scene, loaded) =
            (baked.load(&mut direct).unwrap(), world.load(save.as_bytes()).unwrap());
        assert_eq!(loaded.entities(), scene.entities());
        for &entity in scene.entities() {
            assert_eq!(format!("{:?}", world.debug(entity)), format!("{:?}", direct.debug(entity)));
        }
        visit(&mut world, loaded.entities());
    }
}
