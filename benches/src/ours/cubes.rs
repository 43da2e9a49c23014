//! Falling cubes, instantiated from a prefab.

use ecs_core::Error;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use super::common::{Game, entry};
use super::forest;
use crate::contestant::Contestant;
use crate::work::components::RotationSpeed;
use crate::work::cubes::{self, CHILD, DROP, SPEED};

#[derive(Clone)]
struct Spawner {
    prefab: Entity,
    size: usize,
    waves: usize,
}

#[system]
impl Spawner {
    fn update(&mut self, world: &mut World) -> Result<(), Error> {
        if world.query::<(), With<RotationSpeed>>().is_empty() {
            let wave = world.instantiate_batch(self.prefab, self.size)?;
            for (cube, position) in wave.into_iter().zip(cubes::wave(self.waves, self.size)) {
                world.set(cube, LocalTransform::from_position(position))?;
            }
            self.waves += 1;
        }
        Ok(())
    }
}

#[system(parallel, after = Spawner)]
fn fall(
    cube: Entity,
    transform: &mut LocalTransform,
    speed: &RotationSpeed,
    time: Time,
    mut commands: Commands<BeginSimulation>,
) {
    *transform = transform.rotate_y(speed.0 * time.delta());
    transform.position.y -= DROP;
    if transform.position.y < 0.0 {
        commands.despawn(cube);
    }
}

pub fn game(threads: usize, size: usize) -> Game {
    let mut game = Game::new(threads).with(FallSystem);
    let world = &mut game.world;
    let prefab = world.spawn((Prefab, LocalTransform::IDENTITY, LocalToWorld::IDENTITY, SPEED));
    world.spawn((Prefab, CHILD, LocalToWorld::IDENTITY, Parent(prefab)));
    game.schedule.add(Spawner { prefab, size, waves: 0 }).add_all(TransformSystems);
    game
}

pub fn frame(threads: usize, size: usize) -> Contestant {
    entry("prefab", game(threads, size))
        .run(Game::frame)
        .checksum(|game| forest::checksum(&mut game.world))
}
