//! Only what changed is recomputed.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use crate::scene::*;

/// Three chains of three and two lone entities, which all hold the planted matrix.
fn planted_forest() -> (Scene, [[Entity; 3]; 3], [Entity; 2]) {
    let mut scene = Scene::new();
    let trees = [100.0, 200.0, 300.0].map(|x| scene.chain([x, 10.0, 1.0]));
    let alone = [0.0; 2].map(|x| scene.root(x));
    scene.settle();
    world_matrices(&mut scene).into_iter().for_each(|entity| scene.set(entity, PLANTED).unwrap());
    (scene, trees, alone)
}

fn world_matrices(world: &mut World) -> Vec<Entity> {
    world.query::<Entity, With<LocalToWorld>>().into_iter().collect()
}

#[track_caller]
fn assert_recomputes(scene: &mut Scene, expected: &[Entity]) {
    scene.update();
    let mut recomputed = world_matrices(scene);
    recomputed.retain(|&entity| scene.get(entity) != Some(&PLANTED));
    recomputed.sort();
    let mut expected = expected.to_vec();
    expected.sort();
    assert_eq!(recomputed, expected);
}

#[test]
fn a_still_scene_stamps_nothing() {
    let mut scene = Scene::with_threads(2);
    let [_, inner, _] = scene.chain([1.0; 3]);
    let manual = scene.spawn((Manual, held_at(1.0), Parent(inner)));
    let flat = scene.spawn((Transform2D::at(1.0, 1.0), PLANTED, Parent(manual)));
    let folder = scene.spawn(Parent(flat));
    scene.child(folder, 1.0);
    scene.spawn((Height(1.0), PLANTED));
    scene.spawn((along_x(1.0), stretch(1.0, 2.0, 3.0), PLANTED));
    scene.spawn((along_x(1.0), Ragdoll, PLANTED));
    scene.update();

    let versions = |world: &World| -> Vec<_> {
        let of = |entity| {
            [
                world.change_version::<LocalToWorld>(entity),
                world.change_version::<LocalTransform>(entity),
                world.change_version::<Parent>(entity),
                world.change_version::<Buffer<Child>>(entity),
                world.order_version(entity),
            ]
        };
        world.entities().map(of).collect()
    };
    let before = versions(&scene);
    scene.settle();
    assert_eq!(versions(&scene), before);
}

#[test]
fn moving_a_root_recomputes_only_its_tree() {
    let (mut scene, [tree, ..], _) = planted_forest();
    scene.set(tree[0], along_x(5.0)).unwrap();
    assert_recomputes(&mut scene, &tree);
}

#[test]
fn moving_an_inner_node_recomputes_only_it_and_what_lies_under_it() {
    let (mut scene, [_, tree, _], _) = planted_forest();
    scene.set(tree[1], along_x(5.0)).unwrap();
    assert_recomputes(&mut scene, &tree[1..]);
}

#[test]
fn moving_a_lone_entity_spares_its_neighbour_in_the_chunk() {
    let (mut scene, _, [moved, _]) = planted_forest();
    scene.set(moved, along_x(5.0)).unwrap();
    assert_recomputes(&mut scene, &[moved]);
}

#[test]
fn a_reparent_recomputes_only_the_subtree_that_moves() {
    let mut scene = Scene::new();
    let trees = [100.0, 200.0, 300.0].map(|x| scene.chain([x, 10.0, 1.0]));
    let [[old, inner, leaf], [new, ..], _] = trees;
    scene.child(old, 0.0);
    scene.settle();
    world_matrices(&mut scene).into_iter().for_each(|entity| scene.set(entity, PLANTED).unwrap());
    scene.set(inner, Parent(new)).unwrap();
    assert_recomputes(&mut scene, &[inner, leaf]);
}

#[test]
fn a_reparent_that_adds_and_removes_lists_spares_the_trees_that_it_does_not_touch() {
    let mut scene = Scene::new();
    let trees: Vec<_> = (0..1000).map(|_| scene.chain([100.0, 10.0, 1.0])).collect();
    scene.settle();
    trees.as_flattened().iter().for_each(|&entity| scene.set(entity, PLANTED).unwrap());
    scene.set(trees[1][1], Parent(trees[2][2])).unwrap();
    scene.update();

    let is_recomputed = |&entity: &Entity| scene.get(entity) != Some(&PLANTED);
    assert!(trees[1].iter().all(is_recomputed));
    // Each entity that changes tables moves one other into its row.
    let recomputed = trees.iter().filter(|tree| tree.iter().any(is_recomputed)).count();
    assert!(recomputed <= 4, "{recomputed} trees were recomputed");
}
