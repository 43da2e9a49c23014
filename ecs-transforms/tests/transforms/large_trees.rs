//! Trees that are too deep for recursion, or large enough to be shared out.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use crate::scale::scaled;
use crate::scene::*;

#[test]
fn a_chain_100_000_deep_is_moved_instantiated_and_despawned() {
    let length = scaled(100_000, 3_000);
    let mut scene = Scene::with_threads(2);
    let mut chain = vec![scene.root(1.0)];
    (1..length).for_each(|depth| chain.push(scene.child(chain[depth - 1], 1.0)));
    let (root, leaf) = (chain[0], chain[length - 1]);
    scene.update();
    scene.set(root, along_x(2.0)).unwrap();
    scene.update();
    assert_eq!(scene.x(leaf), length as f32 + 1.0);
    assert_eq!(scene.compute_world_matrix(leaf), Ok(scene.matrix(leaf)));

    scene.insert(root, Buffer::from_iter(chain.into_iter().map(LinkedEntityGroup))).unwrap();
    let copy = scene.instantiate(root).unwrap();
    scene.set(copy, along_x(3.0)).unwrap();
    scene.remove::<Buffer<LinkedEntityGroup>>(root).unwrap();
    scene.despawn_tree(root).unwrap();
    scene.update();
    assert_eq!(scene.len(), length);
    assert_eq!(scene.x(scene.descendants(copy).last().unwrap()), length as f32 + 2.0);
}

#[test]
fn a_deep_spine_with_a_twig_at_each_joint_needs_no_deep_stack() {
    let mut scene = Scene::new();
    let mut spine = vec![scene.root(1.0)];
    (1..scaled(20_000, 3_000)).for_each(|depth| spine.push(scene.child(spine[depth - 1], 1.0)));
    scene.update();
    let twigs: Vec<_> = spine.iter().map(|&joint| scene.child(joint, 0.5)).collect();
    scene.set(spine[0], along_x(2.0)).unwrap();
    scene.update();
    assert!(twigs.iter().zip(2..).all(|(&twig, x)| scene.x(twig) == x as f32 + 0.5));
}

/// The bits of each matrix and each list, after the root has moved and then some others.
fn large_tree(threads: usize) -> Vec<([u32; 16], Vec<Entity>)> {
    let (mut scene, mut rng) = (Scene::with_threads(threads), fastrand::Rng::with_seed(5));
    let mut nodes = vec![scene.root(0.0)];
    for count in 1..12_000 {
        let parent = nodes[if count % 8 == 0 { 1 } else { rng.usize(..count) }];
        nodes.push(scene.spawn((random_transform(&mut rng), PLANTED, Parent(parent))));
    }
    scene.update();
    scene.set(nodes[0], random_transform(&mut rng)).unwrap();
    scene.update();
    for _ in 0..300 {
        let index = rng.usize(2..nodes.len());
        let parent = Parent(nodes[rng.usize(..index)]);
        scene.insert(nodes[index], (random_transform(&mut rng), parent)).unwrap();
    }
    scene.update();
    let state = |&node: &Entity| {
        assert_eq!(scene.compute_world_matrix(node), Ok(scene.matrix(node)));
        (scene.matrix(node).to_cols_array().map(f32::to_bits), scene.children(node))
    };
    nodes.iter().map(state).collect()
}

#[test]
fn one_large_tree_gives_the_same_bits_on_1_2_and_8_threads() {
    let alone = large_tree(1);
    assert!(large_tree(2) == alone, "2 threads differ from 1");
    assert!(large_tree(8) == alone, "8 threads differ from 1");
}
