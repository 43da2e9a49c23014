//! What a world matrix is made of, also where a chain has a gap.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use crate::scene::*;

#[test]
fn a_world_matrix_is_the_parents_times_the_local_times_the_post_transform() {
    let (mut scene, mut rng) = (Scene::new(), fastrand::Rng::with_seed(2));
    let [a, b, c, d] = [(); 4].map(|()| random_transform(&mut rng));
    let post = stretch(1.0, 2.0, 3.0);
    let root = scene.spawn((a, post, PLANTED));
    let child = scene.spawn((b, post, PLANTED, Parent(root)));
    let leaf = scene.spawn((c, PLANTED, Parent(child)));
    let alone = scene.spawn((d, post, PLANTED));
    scene.update();
    let [a, b, c, d] = [a, b, c, d].map(reference);
    assert_close(scene.matrix(root), a * post.0);
    assert_close(scene.matrix(child), a * post.0 * b * post.0);
    assert_close(scene.matrix(leaf), a * post.0 * b * post.0 * c);
    assert_close(scene.matrix(alone), d * post.0);
}

#[test]
fn adding_changing_and_removing_a_post_transform_each_show_at_once() {
    let mut scene = Scene::new();
    let ([_, inner, leaf], alone) = (scene.chain([0.0, 0.0, 1.0]), scene.root(0.0));
    for (post, width) in [(Some(2.0), 2.0), (Some(3.0), 3.0), (None, 1.0)] {
        scene.settle();
        for entity in [inner, alone] {
            match post {
                Some(x) => scene.insert(entity, stretch(x, 1.0, 1.0)).unwrap(),
                None => scene.remove::<PostTransformMatrix>(entity).unwrap(),
            }
        }
        scene.update();
        assert_eq!([scene.x(leaf), scene.matrix(alone).x_axis.x], [width; 2]);
    }
}

#[test]
fn a_world_matrix_lags_until_the_next_update() {
    let mut scene = Scene::new();
    let [root, child] = scene.chain([10.0, 1.0]);
    scene.update();
    scene.set(root, along_x(20.0)).unwrap();
    assert_eq!(scene.x(child), 11.0);
    scene.update();
    assert_eq!(scene.x(child), 21.0);
}

#[test]
fn a_move_by_a_simulation_job_shows_in_the_same_frame() {
    #[system(parallel)]
    fn drift(transform: &mut LocalTransform) {
        transform.position.x += 1.0;
    }

    let mut scene = Scene::with_threads(2);
    scene.schedule.add(DriftSystem);
    let ([_, child], alone) = (scene.chain([0.0; 2]), scene.root(0.0));
    for frame in [1.0, 2.0, 3.0] {
        scene.update();
        assert_eq!([scene.x(alone), scene.x(child)], [frame, 2.0 * frame]);
    }
}

#[test]
fn a_child_attached_to_a_parent_that_never_moves_is_right_after_one_update() {
    let mut scene = Scene::new();
    let [_, parent, _] = scene.chain([100.0, 10.0, 0.0]);
    scene.settle();
    let late = scene.child(parent, 1.0);
    scene.update();
    assert_eq!(scene.x(late), 111.0);
}

#[test]
fn a_node_without_a_transform_holds_its_matrix_and_its_children_follow_that() {
    let mut scene = Scene::new();
    let root = scene.root(100.0);
    let gap = scene.spawn((held_at(10.0), Parent(root)));
    let leaf = scene.child(gap, 1.0);
    scene.settle();
    assert_eq!([scene.x(gap), scene.x(leaf)], [10.0, 11.0]);

    scene.set(gap, held_at(20.0)).unwrap();
    scene.update();
    assert_eq!([scene.x(gap), scene.x(leaf)], [20.0, 21.0]);
}

#[test]
fn a_node_without_a_world_matrix_passes_its_parents_on() {
    let mut scene = Scene::new();
    let [_, gap, leaf] = scene.chain([100.0, 10.0, 1.0]);
    scene.settle();
    scene.remove::<(LocalTransform, LocalToWorld)>(gap).unwrap();
    scene.update();
    assert_eq!(scene.x(leaf), 101.0);
    let other = scene.root(200.0);
    scene.set(gap, Parent(other)).unwrap();
    scene.update();
    assert_eq!(scene.x(leaf), 201.0);
    scene.set(other, along_x(100.0)).unwrap();
    scene.update();
    assert_eq!((scene.x(leaf), scene.compute_world_matrix(leaf)), (101.0, Ok(held_at(101.0).0)));

    scene.insert(gap, (along_x(10.0), PLANTED)).unwrap();
    scene.update();
    assert_eq!(scene.x(leaf), 111.0);
}

#[test]
fn a_paused_system_catches_up_with_all_that_it_missed() {
    let mut scene = Scene::new();
    let leaves = [0.0; 3].map(|x| scene.chain([10.0, x])[1]);
    scene.settle();
    scene.schedule.set_enabled::<ecs_transforms::LocalToWorldSystem>(false);
    for leaf in leaves {
        scene.set(leaf, along_x(1.0)).unwrap();
        scene.update();
        assert_eq!(scene.x(leaf), 10.0);
    }
    scene.schedule.set_enabled::<ecs_transforms::LocalToWorldSystem>(true);
    scene.update();
    assert_eq!(leaves.map(|leaf| scene.x(leaf)), [11.0; 3]);
}
