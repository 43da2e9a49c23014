//! Only what changed is recomputed, and the walk for few changes and the sweep for many agree.
//!
//! These tests plant a wrong matrix to see whether it is replaced. Only here can they keep the system
//! from noticing that write.

#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "../tests/transforms/scene.rs"]
mod scene;

use std::collections::HashSet;

use ecs_core::prelude::*;

use crate::LocalToWorldSystem;
use crate::prelude::*;
use scene::*;

fn unobservant(threads: usize) -> Scene {
    let mut scene = Scene::with_threads(threads);
    scene.schedule.get_mut::<LocalToWorldSystem>().unwrap().overlooks_writes = true;
    scene
}

/// Three chains of three and two lone entities, which all hold the planted matrix.
fn planted_forest() -> (Scene, [[Entity; 3]; 3], [Entity; 2]) {
    let mut scene = unobservant(1);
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
    let mut scene = unobservant(1);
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
    let mut scene = unobservant(1);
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

/// Shallow trees, some with a middle level, and a few leaves that are held or stretched.
fn forest(scene: &mut Scene, rng: &mut fastrand::Rng, middles: bool) -> Vec<Entity> {
    let mut nodes = Vec::new();
    for _ in 0..300 {
        let mut parent = scene.spawn((random_transform(rng), PLANTED));
        nodes.push(parent);
        for _ in 0..rng.usize(..8) {
            let child = scene.spawn((random_transform(rng), PLANTED, Parent(parent)));
            nodes.push(child);
            match rng.u8(..40) {
                0 => scene.insert(child, Manual).unwrap(),
                1 => scene.insert(child, stretch(1.0, 2.0, 3.0)).unwrap(),
                2..6 if middles => parent = child,
                _ => {}
            }
        }
    }
    nodes
}

#[test]
fn exactly_what_lies_under_a_moved_entity_is_recomputed_however_many_moved() {
    for (threads, middles) in [(1, false), (1, true), (4, false), (4, true)] {
        let (mut scene, mut rng) = (unobservant(threads), fastrand::Rng::with_seed(9));
        let nodes = forest(&mut scene, &mut rng, middles);
        scene.settle();
        let is_leaf =
            |scene: &Scene, node| scene.parent(node).is_some() && scene.children(node).is_empty();
        for (inner_share, leaf_share) in
            [(0.01, 0.01), (0.6, 0.0), (0.02, 0.7), (1.0, 0.0), (0.0, 0.1)]
        {
            let mut moved = HashSet::new();
            for &node in &nodes {
                let is_leaf = is_leaf(&scene, node);
                if is_leaf {
                    scene.set(node, PLANTED).unwrap();
                }
                if rng.f32() < if is_leaf { leaf_share } else { inner_share } {
                    scene.set(node, random_transform(&mut rng)).unwrap();
                    moved.insert(node);
                }
            }
            scene.update();
            for &node in &nodes {
                let is_stale =
                    moved.contains(&node) || scene.ancestors(node).any(|up| moved.contains(&up));
                let expected =
                    match is_leaf(&scene, node) && (!is_stale || scene.has::<Manual>(node)) {
                        true => PLANTED.0,
                        false => scene.compute_world_matrix(node).unwrap(),
                    };
                assert_eq!(
                    scene.matrix(node),
                    expected,
                    "{node} at {inner_share} and {leaf_share}"
                );
            }
        }
    }
}
