//! A cycle of parents is refused.

use ecs_core::ErrorKind;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use crate::scene::*;

#[track_caller]
fn assert_refused(scene: &mut Scene, child: Entity, parent: Entity) {
    let before = scene.parent(child);
    let error = scene.insert(child, Parent(parent)).unwrap_err();
    assert_eq!((error.kind(), scene.parent(child)), (ErrorKind::Cycle, before));
    let message = error.to_string();
    assert!([child, parent].iter().all(|it| message.contains(&it.to_string())), "{message}");
}

#[test]
fn an_entity_cannot_be_its_own_parent() {
    let mut scene = Scene::new();
    let entity = scene.root(3.0);
    assert_refused(&mut scene, entity, entity);
}

#[test]
fn the_old_parent_stays_when_a_link_would_close_a_cycle() {
    let mut scene = Scene::new();
    let [top, a, _, c] = scene.chain([1000.0, 100.0, 10.0, 1.0]);
    assert_refused(&mut scene, a, c);
    scene.update();
    assert_eq!((scene.children(top), scene.x(c)), (vec![a], 1111.0));
}

#[test]
fn a_parent_and_its_child_swap_places_if_the_child_leaves_first() {
    let mut scene = Scene::new();
    let [top, a, b] = scene.chain([100.0, 10.0, 1.0]);
    scene.settle();
    scene.set(b, Parent(top)).unwrap();
    scene.set(a, Parent(b)).unwrap();
    scene.update();
    assert_eq!([scene.x(b), scene.x(a)], [101.0, 111.0]);
}

#[test]
fn a_cycle_through_a_disabled_entity_is_refused_too() {
    let mut scene = Scene::new();
    let [a, b, c] = scene.chain([1.0; 3]);
    scene.insert(b, Disabled).unwrap();
    assert_refused(&mut scene, a, c);
}
