//! `Buffer<Child>` follows `Parent`.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use crate::scene::*;

#[test]
fn children_are_listed_in_the_order_they_were_attached() {
    let mut scene = Scene::new();
    let [parent, a, b, c, d] = [0.0; 5].map(|x| scene.root(x));
    for child in [c, a, d, b] {
        scene.insert(child, Parent(parent)).unwrap();
        scene.update();
    }
    assert_eq!(scene.children(parent), [c, a, d, b]);

    scene.remove::<Parent>(c).unwrap();
    scene.set(a, Parent(parent)).unwrap();
    scene.update();
    assert_eq!(scene.children(parent), [a, d, b]);
}

#[test]
fn a_reparented_child_changes_lists_and_an_empty_list_is_removed() {
    let mut scene = Scene::new();
    let ([old, child], new) = (scene.chain([10.0, 1.0]), scene.root(20.0));
    scene.settle();
    scene.set(child, Parent(new)).unwrap();
    scene.update();
    assert!(!scene.has::<Buffer<Child>>(old));
    assert_eq!(scene.children(new), [child]);
    assert_eq!(scene.x(child), 21.0);
}

#[test]
fn attaching_and_detaching_read_the_same_local_transform_in_the_new_space() {
    let mut scene = Scene::new();
    let (parent, child) = (scene.root(10.0), scene.root(1.0));
    scene.settle();
    scene.insert(child, Parent(parent)).unwrap();
    scene.update();
    assert_eq!((scene.x(child), scene.get(child)), (11.0, Some(&along_x(1.0))));

    scene.update();
    scene.remove::<Parent>(child).unwrap();
    scene.update();
    assert_eq!((scene.x(child), scene.get(child)), (1.0, Some(&along_x(1.0))));
    assert!(!scene.has::<Buffer<Child>>(parent));
}

#[test]
fn children_that_are_unlinked_before_their_parent_is_despawned_become_roots() {
    let mut scene = Scene::new();
    let [top, parent, child, leaf] = scene.chain([1000.0, 100.0, 10.0, 1.0]);
    scene.settle();
    scene.unlink_sources::<Parent>(parent).unwrap();
    scene.despawn(parent).unwrap();
    scene.update();
    assert!(!scene.contains(parent) && !scene.has::<Buffer<Child>>(top));
    assert_eq!(scene.parent(child), None);
    assert_eq!([scene.x(child), scene.x(leaf)], [10.0, 11.0]);
}

#[test]
fn a_child_that_leaves_as_its_parent_is_despawned_keeps_its_new_parent() {
    let mut scene = Scene::new();
    let ([old, child], new) = (scene.chain([10.0, 1.0]), scene.root(20.0));
    scene.settle();
    scene.set(child, Parent(new)).unwrap();
    scene.despawn(old).unwrap();
    scene.update();
    assert_eq!((scene.children(new), scene.x(child)), (vec![child], 21.0));
}

#[test]
fn a_despawned_child_leaves_the_list_and_the_world() {
    let mut scene = Scene::new();
    let parent = scene.root(0.0);
    let [a, b, c] = [1.0; 3].map(|x| scene.child(parent, x));
    scene.update();
    scene.despawn(b).unwrap();
    scene.update();
    assert_eq!(scene.children(parent), [a, c]);
    assert!(!scene.contains(b));
}

#[test]
fn a_living_parent_without_a_world_matrix_keeps_its_children() {
    let mut scene = Scene::new();
    let folder = scene.spawn(());
    let child = scene.child(folder, 1.0);
    scene.settle();
    assert_eq!((scene.parent(child), scene.children(folder)), (Some(folder), vec![child]));
}

#[test]
fn a_parent_that_is_null_or_dead_is_no_parent() {
    let mut scene = Scene::new();
    let dead = scene.root(5.0);
    scene.despawn(dead).unwrap();
    for missing in [Entity::NULL, dead] {
        let [parent, listed] = scene.chain([10.0, 1.0]);
        scene.settle();
        scene.set(listed, Parent(missing)).unwrap();
        let new = scene.child(missing, 2.0);
        scene.update();
        assert_eq!([scene.parent(listed), scene.parent(new)], [None, None]);
        assert_eq!([scene.x(listed), scene.x(new)], [1.0, 2.0]);
        assert!(!scene.has::<Buffer<Child>>(parent));
    }
}

#[test]
fn a_copy_of_a_child_joins_the_same_parent_with_copies_of_the_grandchildren() {
    let mut scene = Scene::new();
    let [parent, child, _] = scene.chain([10.0, 1.0, 1.0]);
    scene.settle();
    let copy = scene.instantiate(child).unwrap();
    scene.update();
    assert_eq!(scene.children(parent), [child, copy]);
    assert_eq!(Vec::from_iter(scene.descendants(copy).map(|it| scene.x(it))), [12.0]);
}
