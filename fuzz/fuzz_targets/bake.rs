//! Bakes any bytes. What is accepted must load, run, save and unload.

#![no_main]

use std::collections::BTreeMap;

use ecs_baking::Limits;
use ecs_baking::prelude::*;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use serde::Deserialize;

#[derive(Component, Bake, Deserialize, Clone)]
#[component(no_save)]
struct Health {
    points: u32,
    #[serde(default)]
    regenerates: bool,
}

/// Its variants take every path of the reader of values, and two of them recurse.
#[derive(Component, Bake, Deserialize, Clone)]
#[component(no_save)]
enum Plan {
    Rest,
    Walk(f32, i8, char),
    Sign { words: BTreeMap<u8, String> },
    All(Vec<Plan>),
    Wait(Chain),
    Go(Vec3),
    Watch(Vec<Watch>),
}

/// Serde reads this one from a copy, which is probed.
#[derive(Deserialize, Clone)]
#[serde(tag = "kind")]
#[expect(dead_code, reason = "it is only read in")]
enum Watch {
    Idle,
    Guard {
        radius: f32,
        #[serde(flatten)]
        health: Option<Health>,
    },
}

#[derive(Deserialize, Clone)]
#[expect(dead_code, reason = "it is only read in")]
struct Chain(Option<Box<Chain>>);

#[derive(Component, Clone)]
#[component(no_save)]
struct Turret(Entity, Entity);

#[derive(Deserialize)]
struct TurretAuthoring {
    target: NodeRef,
    shell: PrefabRef,
}

impl Bake for TurretAuthoring {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::DYNAMIC);
        let target = baker.entity_of(&self.target, TransformUsage::RENDERABLE)?;
        let shell = baker.prefab(&self.shell)?;
        baker.insert(entity, Turret(target, shell));
        baker.link_descendants();
        Ok(())
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Without a prefab folder, the bytes can name no file.
    let bakery = Bakery::new().with::<Health>().with::<Plan>().with::<TurretAuthoring>();
    // A few bytes can ask for millions of instances.
    let mut limits = Limits::default();
    limits.nodes = 10_000;
    let bakery = bakery.with_limits(limits);
    let baked = match bakery.bake_bytes(bytes) {
        Ok(baked) => baked,
        Err(error) => return assert!(error.to_string().len() < 2000),
    };
    let (mut world, mut schedule) = (World::with_threads(1), Schedule::new());
    let scene = baked.load(&mut world).expect("a baked scene loads");
    assert_eq!(world.len(), baked.len());
    assert!(world.query::<&LocalToWorld, ()>().iter().all(|matrix| matrix.0.is_finite()));
    schedule.add_all(TransformSystems).update(&mut world, 0.1).expect("it has no cycle");
    for Turret(target, shell) in world.query::<&Turret, ()>().iter().cloned().collect::<Vec<_>>() {
        assert!(target.is_null() || world.contains(target));
        assert!(shell.is_null() || world.has::<Prefab>(shell));
    }
    ecs_core::__private::check_invariants(&world);

    let save = baked.save().expect("a baked scene can be saved");
    assert_eq!(World::with_threads(1).load(save.as_bytes()).unwrap().entities().len(), baked.len());
    scene.unload(&mut world);
    schedule.update(&mut world, 0.1).unwrap();
    assert!(world.is_empty(), "{world:?}");
});
