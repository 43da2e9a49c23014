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
            let mut allocations = || {
                let region = Region::new(ALLOCATOR);
                (0..5).for_each(|_| frame());
                region.change().allocations + region.change().reallocations
            };
            allocations();
            // With workers, timing decides how jobs are cut, and a new cut may grow a buffer once.
            let tries = if threads == 1 { 2 } else { 20 };
            assert!((0..tries).any(|_| allocations() == 0), "moving {name} on {threads} threads");
        }
        let [root, child] = [0, 1].map(|node| *world.get::<LocalTransform>(nodes[node]).unwrap());
        let placed = world.get::<LocalToWorld>(nodes[1]).unwrap().position();
        assert!(placed == root.position + child.position && placed.x >= 30.0, "{placed}");
    }
}
