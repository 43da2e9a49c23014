//! Prefabs: bake an object once, then copy it by the hundred.
//!
//! The prefab is a cube with a child. Instantiating and despawning the root take the child along.

use std::process::ExitCode;

use ecs_baking::Node;
use ecs_baking::prelude::*;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

/// Drops a wave of cubes whenever the last one is gone.
#[derive(Component, Clone, Copy, Debug)]
pub struct Rain {
    /// What it drops.
    pub prefab: Entity,
    /// How many waves it has dropped.
    pub waves: u64,
}

struct RainAuthoring {
    prefab: PrefabRef,
}

impl Bake for RainAuthoring {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::NONE);
        let prefab = baker.prefab(&self.prefab)?;
        baker.insert(entity, Rain { prefab, waves: 0 });
        Ok(())
    }
}

#[system(require = Rain)]
fn spawn_wave(world: &mut World) -> Result<(), ecs_core::Error> {
    // The prefab has a `RotationSpeed` too, but queries pass over prefabs.
    if !world.query::<&RotationSpeed, ()>().is_empty() {
        return Ok(());
    }
    let rain = world.single_mut::<Rain>()?;
    rain.waves += 1;
    let (prefab, mut random) = (rain.prefab, Random::new(rain.waves));
    for cube in world.instantiate_batch(prefab, 500)? {
        let place = Vec3::new(random.f32() - 0.5, random.f32(), random.f32() - 0.5);
        world.set(cube, LocalTransform::from_position(20.0 * place))?;
    }
    Ok(())
}

#[system(parallel, after = SpawnWaveSystem)]
fn fall(
    cube: Entity,
    transform: &mut LocalTransform,
    speed: &RotationSpeed,
    time: Time,
    mut commands: Commands<BeginSimulation>,
) {
    *transform = transform.rotate_y(speed.radians_per_second * time.delta());
    transform.position.y -= 5.0 * time.delta();
    if transform.position.y < 0.0 {
        commands.despawn(cube);
    }
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, _: NoArgs) -> Outcome<App> {
    let mut scene = cubes::hello_cube();
    scene.add(Node::new("Rain").with(RainAuthoring { prefab: PrefabRef::node("Cube") }));
    cubes::load(&scene, &mut world)?;

    let mut schedule = Schedule::new();
    schedule.add_all((SpawnWaveSystem, FallSystem)).add_all(TransformSystems);
    Ok(App::new(world, schedule, |world| {
        let roots = world.query::<&RotationSpeed, ()>().count();
        let children = world.query::<&Parent, ()>().count();
        let wave = world.single::<Rain>()?.waves;
        Ok(format!("wave {wave} has {roots} cubes left, with {children} children"))
    }))
}

fn main() -> ExitCode {
    app::run(build)
}
