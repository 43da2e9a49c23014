//! Transform hierarchies across a restore.

use ecs_core::Snapshot;
use ecs_core::prelude::*;
use ecs_tests::scaled;
use ecs_transforms::prelude::*;

use crate::rollback::common::*;

fn node(x: f32) -> (LocalTransform, LocalToWorld) {
    (LocalTransform::from_position(Vec3::X * x), LocalToWorld::IDENTITY)
}

#[test]
fn a_chain_100_000_deep_comes_back_and_follows_its_root() {
    let (mut world, mut schedule) = start();
    schedule.add_all(TransformSystems);
    let root = world.spawn(node(0.0));
    let depth = scaled(100_000, 2_000);
    let leaf = (0..depth).fold(root, |parent, _| world.spawn((node(1.0), Parent(parent))));
    run(&mut world, &mut schedule, 1);
    let snapshot = schedule.snapshot(&mut world).unwrap();
    world.despawn_tree(root).unwrap();
    run(&mut world, &mut schedule, 1);
    assert!(world.is_empty());

    schedule.restore(&mut world, &snapshot).unwrap();
    world.set(root, node(5.0).0).unwrap();
    run(&mut world, &mut schedule, 1);
    assert_eq!(world.get::<LocalToWorld>(leaf).unwrap().position().x, depth as f32 + 5.0);
}

#[test]
fn random_edits_of_discarded_frames_leave_no_trace() {
    #[system(after = Transform)]
    fn count_moved(moved: Query<&LocalToWorld>, mut count: Single<&mut Health>) {
        let touched = moved.chunks().flat_map(|(chunk, _)| chunk.touched::<LocalToWorld>());
        count.0 += touched.count() as u32;
    }
    fn frame((world, schedule): &mut (World, Schedule), seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..random.usize(..4) {
            let nodes: Vec<_> = world.query::<Entity, With<LocalTransform>>().iter().collect();
            let mut pair = [(); 2].map(|()| *random.choice(&nodes).unwrap());
            // A parent has the lower id, so there is no cycle.
            pair.sort();
            match (random.u8(..8), pair) {
                (0, [a, _]) => world.despawn(a).unwrap(),
                (1, [a, _]) => world.remove::<Parent>(a).unwrap(),
                (2..5, [a, b]) if a != b => world.insert(b, Parent(a)).unwrap(),
                (_, [a, _]) => world.set(a, node(random.f32()).0).unwrap(),
            }
        }
        run(world, schedule, 1);
    }
    let [mut game, mut straight] = [(); 2].map(|()| {
        let (mut world, mut schedule) = start();
        schedule.add_all(TransformSystems).add(CountMovedSystem);
        world.spawn_batch((0..300).map(|_| node(1.0)));
        world.spawn(Health(0));
        (world, schedule)
    });
    let mut snapshot = Snapshot::default();
    for seed in 0..scaled(150, 30) {
        game.1.snapshot_into(&mut game.0, &mut snapshot).unwrap();
        (0..seed % 4).for_each(|wrong| frame(&mut game, 1000 * seed + wrong + 500));
        game.1.restore(&mut game.0, &snapshot).unwrap();
        frame(&mut game, seed);
        frame(&mut straight, seed);
        assert_eq!(game.0.checksum(), straight.0.checksum(), "frame {seed}");
    }
}
