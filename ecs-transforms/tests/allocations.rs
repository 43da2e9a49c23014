//! Propagation allocates nothing in a steady frame. The count is for the whole process, so this
//! binary has one test.

use std::alloc::System;

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[derive(Component)]
#[write_group(LocalToWorld)]
struct Height(f32);

impl LocalMatrix for Height {
    fn local_matrix(&self) -> Mat4 {
        Mat4::from_translation(self.0 * Vec3::Y)
    }
}

#[derive(Component)]
#[component(enableable)]
#[write_group(LocalToWorld)]
struct Ragdoll;

/// One tree that is wide, bushy and deep, with a few nodes of other kinds, and some lone entities.
fn spawn_nodes(world: &mut World) -> Vec<Entity> {
    let nodes =
        world.spawn_batch((0..6000).map(|_| (LocalTransform::IDENTITY, LocalToWorld::IDENTITY)));
    for index in 1..5000 {
        let parent = match index {
            ..600 => 0,
            600..4800 => index / 3,
            _ => index - 1,
        };
        world.insert(nodes[index], Parent(nodes[parent])).unwrap();
    }
    for index in [300, 3000, 5500] {
        world.insert(nodes[index], Height(1.0)).unwrap();
        world.insert(nodes[index + 1], Ragdoll).unwrap();
    }
    nodes
}

#[test]
fn a_steady_frame_allocates_nothing() {
    for threads in [1, 4] {
        let (mut world, mut schedule) = (World::with_threads(threads), Schedule::new());
        schedule.add_all(TransformSystems).add(CustomTransformSystem::<Height>::default());
        let nodes = spawn_nodes(&mut world);
        let scattered: Vec<_> = nodes.iter().copied().skip(7).step_by(13).collect();
        let cases =
            [("all", &nodes[..]), ("the root", &nodes[..1]), ("some", &scattered), ("none", &[])];
        for (name, movers) in cases {
            let mut frame = || {
                for &mover in movers {
                    world.get_mut::<LocalTransform>(mover).unwrap().position.x += 1.0;
                }
                world.get_mut::<Height>(nodes[300]).unwrap().0 += 1.0;
                schedule.update(&mut world, 1.0 / 60.0).unwrap();
            };
            (0..5).for_each(|_| frame());
            let region = Region::new(ALLOCATOR);
            (0..5).for_each(|_| frame());
            let change = region.change();
            let count = change.allocations + change.reallocations;
            assert_eq!(count, 0, "moving {name} on {threads} threads");
        }
        assert_eq!(world.get::<LocalToWorld>(nodes[1]).unwrap().position().x, 30.0);
    }
}
