//! The plugin, and the sample's scene at a small size.

use ecs_core::Error;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use physics_plugin::{Motion, Physics, PhysicsPlugin, RigidBody};
use samples::frames::DELTA;

#[allow(dead_code, reason = "it is a program")]
#[path = "../src/main.rs"]
mod sample;

fn bodies(world: &World) -> usize {
    world.resource::<Physics>().unwrap().body_count()
}

fn crate_at(height: f32) -> (RigidBody, LocalTransform) {
    (RigidBody::cuboid(Motion::Dynamic, Vec3::ONE), LocalTransform::from_xyz(0.0, height, 0.0))
}

#[test]
fn a_box_falls_and_comes_to_rest_on_the_ground() -> Result<(), Error> {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    schedule.add_plugin(&mut world, PhysicsPlugin::default())?;
    world.spawn(RigidBody::cuboid(Motion::Fixed, Vec3::new(9.0, 1.0, 9.0)));
    let falling = world.spawn(crate_at(6.0));
    let mut height_after = |frames| {
        (0..frames).for_each(|_| schedule.update(&mut world, DELTA).unwrap());
        world.get::<LocalToWorld>(falling).unwrap().position().y
    };
    assert!((height_after(30) - (6.0 - 0.5 * 9.81 * 0.25)).abs() < 0.05);
    assert!((height_after(120) - 1.0).abs() < 0.01);
    Ok(())
}

#[test]
fn the_engine_has_one_body_for_each_component_however_it_comes_and_goes() -> Result<(), Error> {
    let mut world = World::new();
    Schedule::new().add_plugin(&mut world, PhysicsPlugin::default())?;
    let prefab = world.spawn((crate_at(0.0), Prefab));
    let copies = world.instantiate_batch(prefab, 3)?;
    let twin = world.instantiate(copies[0])?;
    assert_eq!(bodies(&world), 4);
    world.insert(twin, crate_at(5.0))?;
    let body = world.resource::<Physics>()?.body(world.get(twin).unwrap());
    assert_eq!((body.unwrap().translation().y, bodies(&world)), (5.0, 4));
    world.despawn(copies[0])?;
    world.remove::<RigidBody>(copies[1])?;
    assert_eq!(bodies(&world), 2);
    world.clear();
    assert_eq!(bodies(&world), 0);
    Ok(())
}

#[test]
fn the_scene_has_one_history_on_any_threads_and_through_rollbacks() -> Result<(), Error> {
    let play = |threads, rolls_back| -> Result<Vec<u64>, Error> {
        let app = sample::build(World::with_threads(threads), sample::Options { boxes: 60 });
        let samples::app::App { mut world, mut schedule, .. } = app.unwrap();
        let mut checksums = Vec::new();
        for frame in 0..75 {
            if rolls_back && frame % 15 == 10 {
                let snapshot = schedule.snapshot(&mut world)?;
                let victim = world.query::<Entity, With<RigidBody>>().iter().last();
                world.despawn(victim.unwrap())?;
                world.spawn(crate_at(1.0));
                (0..3).try_for_each(|_| schedule.update(&mut world, DELTA))?;
                schedule.restore(&mut world, &snapshot)?;
            }
            if frame == 50 {
                world.spawn(crate_at(-9.9));
            }
            schedule.update(&mut world, DELTA)?;
            checksums.push(world.checksum());
        }
        assert_eq!(bodies(&world), 61, "the box under the table is cleared away");
        Ok(checksums)
    };
    assert_eq!(play(1, false)?, play(8, true)?);
    Ok(())
}
