//! Prefabs and disabled entities are skipped.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use crate::scene::*;

#[test]
fn a_prefab_gets_no_matrix_but_its_instance_does() {
    let mut scene = Scene::new();
    let members = scene.chain([10.0, 1.0]);
    members.iter().for_each(|&member| scene.insert(member, (Prefab, PLANTED)).unwrap());
    scene.insert(members[0], Buffer::from(members.map(LinkedEntityGroup))).unwrap();
    let instance = scene.instantiate(members[0]).unwrap();
    scene.update();
    assert_eq!(members.map(|member| scene.matrix(member)), [PLANTED.0; 2]);
    assert_eq!(scene.children(members[0]), [members[1]]);
    assert_eq!(scene.x(scene.children(instance)[0]), 11.0);
}

#[test]
fn a_disabled_entity_holds_its_matrix_and_catches_up_when_enabled() {
    let mut scene = Scene::new();
    let [root, inner, leaf] = scene.chain([100.0, 10.0, 1.0]);
    scene.update();
    scene.insert(inner, Disabled).unwrap();
    scene.set(root, along_x(200.0)).unwrap();
    scene.set(leaf, along_x(2.0)).unwrap();
    scene.settle();
    assert_eq!([scene.x(inner), scene.x(leaf)], [110.0, 112.0]);

    scene.remove::<Disabled>(inner).unwrap();
    scene.update();
    assert_eq!([scene.x(inner), scene.x(leaf)], [210.0, 212.0]);
}

#[test]
fn a_disabled_child_changes_lists_at_once_and_moves_when_it_is_enabled() {
    let mut scene = Scene::new();
    let ([old, child], new) = (scene.chain([10.0, 1.0]), scene.root(20.0));
    scene.update();
    scene.insert(child, (Disabled, Parent(new))).unwrap();
    scene.settle();
    assert_eq!([scene.children(old), scene.children(new)], [vec![], vec![child]]);
    assert_eq!(scene.x(child), 11.0);

    scene.remove::<Disabled>(child).unwrap();
    scene.update();
    assert_eq!(scene.x(child), 21.0);
}

#[test]
fn a_child_that_is_released_while_disabled_becomes_a_root() {
    let mut scene = Scene::new();
    let [parent, child] = scene.chain([10.0, 1.0]);
    scene.update();
    scene.insert(child, Disabled).unwrap();
    scene.unlink_sources::<Parent>(parent).unwrap();
    scene.despawn(parent).unwrap();
    scene.update();
    assert_eq!(scene.parent(child), None);

    scene.insert(child, Parent(parent)).unwrap();
    scene.remove::<Disabled>(child).unwrap();
    scene.update();
    assert_eq!((scene.parent(child), scene.x(child)), (None, 1.0));
}

#[test]
fn a_prefab_in_a_shown_tree_holds_its_matrix_for_those_under_it() {
    let mut scene = Scene::new();
    let [root, prefab, leaf] = scene.chain([100.0, 10.0, 1.0]);
    scene.insert(prefab, (Prefab, held_at(5.0))).unwrap();
    scene.update();
    scene.set(root, along_x(200.0)).unwrap();
    scene.update();
    assert_eq!([prefab, leaf].map(|it| scene.x(it)), [5.0, 6.0]);
}
