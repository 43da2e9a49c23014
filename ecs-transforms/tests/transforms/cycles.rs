//! A cycle of parents is broken and reported.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use crate::scene::*;

#[track_caller]
fn assert_reports(scene: &mut Scene, entities: &[Entity]) {
    let message = scene.try_update().unwrap_err().to_string();
    assert!(message.contains("cycle"), "{message}");
    for entity in entities {
        assert!(message.contains(&entity.to_string()), "{entity} is not in: {message}");
    }
}

#[test]
fn an_entity_that_is_its_own_parent_is_reported_once_and_becomes_a_root() {
    let mut scene = Scene::new();
    let entity = scene.root(3.0);
    scene.insert(entity, Parent(entity)).unwrap();
    assert_reports(&mut scene, &[entity]);
    assert_eq!((scene.parent(entity), scene.x(entity)), (None, 3.0));
    assert!(scene.try_update().is_ok());
}

#[test]
fn the_link_that_closes_a_cycle_is_the_one_removed() {
    let mut scene = Scene::new();
    let [top, a, b, c] = scene.chain([1000.0, 100.0, 10.0, 1.0]);
    scene.settle();
    scene.set(a, Parent(c)).unwrap();
    assert_reports(&mut scene, &[a, b, c]);
    assert_eq!([a, b, c].map(|entity| scene.parent(entity)), [None, Some(a), Some(b)]);
    assert_eq!((scene.children(top), scene.x(c)), (vec![], 111.0));
}

#[test]
fn all_cycles_of_a_frame_are_reported() {
    let mut scene = Scene::new();
    let ([a, b], [c, d]) = (scene.chain([1.0; 2]), scene.chain([1.0; 2]));
    scene.insert(a, Parent(b)).unwrap();
    scene.insert(c, Parent(d)).unwrap();
    assert_reports(&mut scene, &[a, b, c, d]);
    assert!(scene.try_update().is_ok());
}

#[test]
fn a_parent_and_its_child_can_swap_places_in_one_frame() {
    let mut scene = Scene::new();
    let [top, a, b] = scene.chain([100.0, 10.0, 1.0]);
    scene.settle();
    scene.set(a, Parent(b)).unwrap();
    scene.set(b, Parent(top)).unwrap();
    scene.update();
    assert_eq!([scene.x(b), scene.x(a)], [101.0, 111.0]);
}

#[test]
fn a_cycle_closed_by_a_disabled_entity_is_reported_when_that_is_enabled() {
    let mut scene = Scene::new();
    let [a, b] = scene.chain([10.0, 1.0]);
    scene.settle();
    scene.insert(a, (Disabled, Parent(b))).unwrap();
    scene.update();
    scene.remove::<Disabled>(a).unwrap();
    assert_reports(&mut scene, &[a, b]);
}

#[test]
fn a_cycle_closed_by_restoring_the_link_of_a_disabled_entity_is_reported() {
    let mut scene = Scene::new();
    let [a, b] = scene.chain([10.0, 1.0]);
    scene.settle();
    scene.insert(b, Disabled).unwrap();
    scene.remove::<Parent>(b).unwrap();
    scene.insert(a, Parent(b)).unwrap();
    scene.update();
    scene.insert(b, Parent(a)).unwrap();
    scene.remove::<Disabled>(b).unwrap();
    assert_reports(&mut scene, &[a, b]);
}
