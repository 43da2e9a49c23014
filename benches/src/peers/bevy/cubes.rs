//! Falling cubes. bevy has no prefabs, so a wave is two batches.

use std::mem;
use std::sync::Mutex;

use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;

use super::common::{parallel_entry, serial_schedule};
use super::forest;
use crate::contestant::Contestant;
use crate::work::DT;
use crate::work::components::RotationSpeed;
use crate::work::cubes::{self, CHILD, DROP, SPEED};

#[derive(Resource)]
struct Spawner {
    size: usize,
    waves: usize,
}

/// Few cubes land in a frame, so the lock is hardly ever contended.
#[derive(Default, Resource)]
struct Landed(Mutex<Vec<Entity>>);

pub fn frame(size: usize) -> Vec<Contestant> {
    let variant = |(name, mut world): (&str, World)| {
        world.insert_resource(Spawner { size, waves: 0 });
        world.init_resource::<Landed>();
        let mut schedule = serial_schedule();
        schedule.add_systems((despawn_landed, spawn_wave, fall, forest::propagation()).chain());
        parallel_entry(name, (world, schedule))
            .run(|(world, schedule)| {
                schedule.run(world);
                world.clear_trackers();
            })
            .checksum(|(world, _)| forest::checksum(world))
    };
    forest::worlds().map(variant).into()
}

fn despawn_landed(world: &mut World) {
    let landed = mem::take(world.resource_mut::<Landed>().0.get_mut().unwrap());
    for cube in landed {
        world.despawn(cube);
    }
}

fn spawn_wave(world: &mut World, cubes: &mut QueryState<(), With<RotationSpeed>>) {
    if !cubes.query(world).is_empty() {
        return;
    }
    let mut spawner = world.resource_mut::<Spawner>();
    let positions = cubes::wave(spawner.waves, spawner.size);
    spawner.waves += 1;
    let roots = positions.map(|at| (Transform::from_xyz(at.x, at.y, at.z), SPEED));
    let roots: Vec<_> = world.spawn_batch(roots).collect();
    world.spawn_batch(roots.into_iter().map(|root| (forest::convert(CHILD), ChildOf(root))));
}

fn fall(mut cubes: Query<(Entity, &mut Transform, &RotationSpeed)>, landed: Res<Landed>) {
    cubes.par_iter_mut().for_each(|(cube, mut transform, speed)| {
        transform.rotate_local_y(speed.0 * DT);
        transform.translation.y -= DROP;
        if transform.translation.y < 0.0 {
            landed.0.lock().unwrap().push(cube);
        }
    });
}
