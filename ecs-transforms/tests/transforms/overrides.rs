//! Members of the write group of `LocalToWorld` take the matrix over.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use crate::scene::*;

#[test]
fn an_overridden_matrix_is_never_written_wherever_the_entity_stands() {
    let mut scene = Scene::new();
    let ([root, _, inner, _, leaf], alone) = (scene.chain([1.0; 5]), scene.root(1.0));
    let overridden = [root, inner, leaf, alone];
    overridden.iter().for_each(|&entity| scene.insert(entity, (Manual, PLANTED)).unwrap());
    scene.update();
    scene.query::<&mut LocalTransform, ()>().iter_mut().for_each(|local| local.scale = 2.0);
    scene.update();
    assert_eq!(overridden.map(|entity| scene.matrix(entity)), [PLANTED.0; 4]);
}

#[test]
fn children_follow_a_matrix_that_an_overriding_job_writes() {
    #[system(parallel)]
    fn steer(world: &mut LocalToWorld, _: &Manual) {
        world.0.w_axis.x += 10.0;
    }

    let mut scene = Scene::with_threads(2);
    scene.schedule.add(SteerSystem);
    let [_, steered, _, leaf] = scene.chain([500.0, 500.0, 1.0, 1.0]);
    scene.insert(steered, Manual).unwrap();
    for expected in [12.0, 22.0, 32.0] {
        scene.update();
        assert_eq!(scene.x(leaf), expected);
    }
}

#[test]
fn removing_an_override_hands_the_matrix_back() {
    let mut scene = Scene::new();
    let ([_, inner, leaf], alone) = (scene.chain([100.0, 10.0, 1.0]), scene.root(5.0));
    [inner, alone].iter().for_each(|&entity| scene.insert(entity, (Manual, PLANTED)).unwrap());
    scene.settle();
    scene.select::<With<Manual>>().remove::<Manual>().unwrap();
    scene.update();
    assert_eq!([scene.x(leaf), scene.x(alone)], [111.0, 5.0]);
}

#[test]
fn disabling_an_enableable_override_hands_the_matrix_back() {
    let mut scene = Scene::new();
    let ([root, child], [_, inner, leaf]) = (scene.chain([20.0, 1.0]), scene.chain([1.0; 3]));
    let (alone, still_held) = (scene.root(5.0), scene.root(5.0));
    for entity in [root, inner, alone, still_held] {
        scene.insert(entity, (Ragdoll, held_at(50.0))).unwrap();
    }
    scene.settle();
    assert_eq!([child, leaf, alone].map(|entity| scene.x(entity)), [51.0, 51.0, 50.0]);

    for entity in [root, inner, alone] {
        scene.set_enabled::<Ragdoll>(entity, false).unwrap();
    }
    scene.update();
    let places = [child, leaf, alone, still_held].map(|entity| scene.x(entity));
    assert_eq!(places, [21.0, 3.0, 5.0, 50.0]);
}
