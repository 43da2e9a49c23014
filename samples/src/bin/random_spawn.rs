//! Random numbers in a parallel job that come out the same on any number of threads.
//!
//! Each entity seeds a generator of its own from its index in the query, so no state is shared.

use std::f32::consts::TAU;
use std::process::ExitCode;

use ecs_baking::prelude::*;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use samples::prelude::*;

const BATCH: usize = 200;

/// Marks the latest batch. The prefab has it, so every copy starts with it.
#[derive(Component, Bake, Clone, Copy, Debug)]
pub struct NewSpawn;

struct PlaceOnCircle {
    first_seed: usize,
}

#[job(filter = With<NewSpawn>)]
impl PlaceOnCircle {
    fn execute(&self, transform: &mut LocalTransform, index: JobIndex) {
        let mut random = Random::new((self.first_seed + index.in_query) as u64);
        let (sin, cos) = math::sin_cos(TAU * random.f32());
        transform.position = 50.0 * Vec3::new(cos, 1.0, sin);
    }
}

#[derive(Default)]
struct SpawnBatch {
    timer: f32,
    spawned: usize,
}

#[system(require = Spawner)]
impl SpawnBatch {
    fn update(&mut self, world: &mut World) -> Result<(), ecs_core::Error> {
        self.timer -= world.time().delta();
        if self.timer <= 0.0 {
            self.timer = 0.05;
            world.select::<With<NewSpawn>>().remove::<NewSpawn>()?;
            world.instantiate_batch(world.single::<Spawner>()?.prefab, BATCH)?;
            world.jobs().parallel(PlaceOnCircle { first_seed: self.spawned });
            self.spawned += BATCH;
        }
        Ok(())
    }
}

#[system(parallel, after = SpawnBatch)]
fn fall(cube: Entity, transform: &mut LocalTransform, time: Time, mut commands: Commands) {
    transform.position.y -= 20.0 * time.delta();
    if transform.position.y < 0.0 {
        commands.despawn(cube);
    }
}

/// Loads the scene and lists the systems.
pub fn build(mut world: World, _: NoArgs) -> Outcome<App> {
    spawner::load(cubes::cube("Drop").with(NewSpawn).with(Color::BLUE), &mut world)?;
    let mut schedule = Schedule::new();
    schedule.add_all((SpawnBatch::default(), FallSystem)).add_all(TransformSystems);
    Ok(App::new(world, schedule, |world| {
        Ok(format!("{} cubes are falling", world.query::<&LocalTransform, ()>().count()))
    }))
}

fn main() -> ExitCode {
    app::run(build)
}
