//! Moved entities that the first walk does not reach.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use ecs_transforms::{LocalToWorldSystem, ParentSystem};

use crate::scene::*;

#[test]
fn many_moved_twigs_under_one_long_still_stem_are_all_placed() {
    let mut scene = Scene::with_threads(4);
    let mut stem = vec![scene.root(1.0)];
    (1..5_000).for_each(|depth| stem.push(scene.child(stem[depth - 1], 1.0)));
    let twigs: Vec<_> = (0..5_000).map(|_| scene.child(stem[4_999], 0.0)).collect();
    let tips: Vec<_> = twigs.iter().map(|&twig| scene.child(twig, 0.5)).collect();
    scene.settle();
    // The second time they also lie under a moved joint, far above.
    for (joint, twig, tip) in [(None, 1.0, 5_001.5), (Some(stem[10]), 2.0, 5_004.5)] {
        joint.into_iter().for_each(|joint| scene.set(joint, along_x(3.0)).unwrap());
        twigs.iter().for_each(|&entity| scene.set(entity, along_x(twig)).unwrap());
        scene.update();
        assert!(tips.iter().all(|&entity| scene.x(entity) == tip));
    }
}

#[derive(Component)]
struct Relink(Vec<(Entity, Entity)>);

#[system(group = Transform, after = ParentSystem, before = LocalToWorldSystem)]
fn relink_late(world: &mut World) {
    let orders = world.single_mut::<Relink>().map(|orders| std::mem::take(&mut orders.0));
    for (child, parent) in orders.unwrap_or_default() {
        world.set(child, Parent(parent)).unwrap();
    }
}

#[test]
fn a_link_written_between_the_two_systems_counts_at_once() {
    let mut scene = Scene::new();
    scene.schedule.add(RelinkLateSystem);
    let [_, old, joint, tip] = scene.chain([1.0, 2.0, 4.0, 8.0]);
    let (leaf, new) = (scene.child(old, 0.5), scene.root(100.0));
    scene.settle();
    scene.set(old, along_x(3.0)).unwrap();
    scene.spawn(Relink(vec![(joint, new), (leaf, new)]));
    scene.update();
    assert_eq!([tip, leaf].map(|entity| scene.x(entity)), [112.0, 100.5]);
}

#[test]
fn moved_entities_on_both_sides_of_one_without_a_matrix_are_both_placed() {
    let mut scene = Scene::new();
    let [_, upper, gap, lower, tip] = scene.chain([1.0; 5]);
    scene.remove::<(LocalTransform, LocalToWorld)>(gap).unwrap();
    scene.settle();
    [upper, lower].into_iter().for_each(|moved| scene.set(moved, along_x(10.0)).unwrap());
    scene.update();
    assert_eq!([upper, tip].map(|entity| scene.x(entity)), [11.0, 22.0]);
}
