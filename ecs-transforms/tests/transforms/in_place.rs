//! Reparenting that keeps the pose in the world.

use ecs_core::prelude::*;
use ecs_transforms::TransformError;
use ecs_transforms::prelude::*;

use crate::scene::*;

#[test]
fn an_entity_and_its_children_keep_their_pose_under_a_new_parent_and_under_none() {
    let (mut scene, mut rng) = (Scene::new(), fastrand::Rng::with_seed(3));
    let ([old, child, leaf], new) = (scene.chain([0.0; 3]), scene.root(0.0));
    for entity in [old, child, leaf, new] {
        scene.set(entity, random_transform(&mut rng)).unwrap();
    }
    scene.update();
    let before = scene.matrix(leaf);
    for parent in [Some(new), None, None, Some(old)] {
        scene.set_parent_in_place(child, parent).unwrap();
        scene.update();
        assert_eq!(scene.parent(child), parent);
        assert_close(scene.matrix(leaf), before);
        assert!(!scene.has::<PostTransformMatrix>(child));
    }
}

#[test]
fn moves_since_the_last_update_count() {
    let mut scene = Scene::new();
    let (parent, child) = (scene.root(10.0), scene.root(1.0));
    scene.set_parent_in_place(child, Some(parent)).unwrap();
    assert_eq!(scene.get(child), Some(&along_x(-9.0)));
}

#[test]
fn shear_goes_in_a_post_transform_that_is_removed_when_no_longer_needed() {
    let mut scene = Scene::new();
    let [parent, child] = scene.chain([1.0, 1.0]);
    scene.insert(parent, stretch(3.0, 1.0, -1.0)).unwrap();
    scene.set(child, along_x(1.0).rotate_z(0.7)).unwrap();
    scene.update();
    let sheared = scene.matrix(child);
    assert!(sheared.x_axis.dot(sheared.y_axis).abs() > 1.0);

    for (parent, needs_post) in [(None, true), (Some(parent), false)] {
        scene.set_parent_in_place(child, parent).unwrap();
        scene.update();
        assert_close(scene.matrix(child), sheared);
        assert_eq!(scene.has::<PostTransformMatrix>(child), needs_post);
    }
}

#[test]
fn an_entity_of_scale_zero_keeps_its_pose_without_nan() {
    let mut scene = Scene::new();
    let parent = scene.spawn((along_x(5.0).rotate_y(1.0).with_scale(2.0), PLANTED));
    for post in [stretch(0.0, 0.0, 0.0), stretch(1.0, 0.0, 2.0)] {
        let child = scene.spawn((along_x(1.0).rotate_x(1.0), post, PLANTED));
        scene.update();
        let before = scene.matrix(child);
        scene.set_parent_in_place(child, Some(parent)).unwrap();
        scene.update();
        assert_close(scene.matrix(child), before);
    }
}

#[test]
fn a_flat_parent_is_refused_but_a_tiny_one_is_not() {
    let mut scene = Scene::new();
    let child = scene.root(1.0);
    for post in [stretch(0.0, 0.0, 0.0), stretch(1.0, 0.0, 1.0)] {
        let parent = scene.spawn((along_x(0.0).rotate_x(1.0), post, PLANTED));
        let refusal = scene.set_parent_in_place(child, Some(parent));
        let Err(TransformError::FlatParent { child: moved, parent: flat, .. }) = refusal else {
            panic!("{refusal:?}")
        };
        assert_eq!((moved, flat), (child, parent));
        assert_eq!((scene.parent(child), scene.get(child)), (None, Some(&along_x(1.0))));
    }
    for scale in [1e-4, 1e-20] {
        let tiny = scene.spawn((LocalTransform::from_scale(scale), PLANTED));
        scene.set_parent_in_place(child, Some(tiny)).unwrap();
        scene.update();
        assert_close(scene.matrix(child), held_at(1.0).0);
    }
}

#[test]
fn a_descendant_or_a_dead_entity_is_refused_as_the_parent() {
    let mut scene = Scene::new();
    let ([a, b, c], dead) = (scene.chain([1.0; 3]), scene.root(0.0));
    scene.despawn(dead).unwrap();
    assert_eq!(scene.set_parent_in_place(a, Some(a)), Err(TransformError::Cycle(vec![a])));
    assert_eq!(scene.set_parent_in_place(a, Some(c)), Err(TransformError::Cycle(vec![a, c, b])));
    assert_eq!(scene.set_parent_in_place(a, Some(dead)), Err(TransformError::NoTransform(dead)));
    assert_eq!(scene.parent(a), None);
}

#[test]
fn the_command_takes_a_placeholder_as_the_child() {
    let mut scene = Scene::new();
    let (parent, mut commands) = (scene.root(10.0), CommandBuffer::new());
    let child = commands.spawn((along_x(1.0), PLANTED));
    commands.set_parent_in_place(child, Some(parent));
    commands.playback(&mut scene).unwrap();
    scene.update();
    assert_eq!(scene.x(scene.children(parent)[0]), 1.0);
}

#[test]
fn the_pose_is_kept_under_overrides_custom_types_and_bare_matrices() {
    let mut scene = Scene::new();
    let ground = scene.root(1000.0);
    let parents = [
        scene.spawn((along_x(1.0), held_at(100.0), Manual, Parent(ground))),
        scene.spawn((along_x(1.0), held_at(100.0), Ragdoll)),
        scene.spawn(held_at(100.0)),
        scene.spawn((along_x(1.0), Transform2D::at(20.0, 0.0), PLANTED, Parent(ground))),
    ];
    // First before any update, and then with a custom transform that has just changed.
    for x in [30.0, 40.0] {
        scene.set(parents[3], Transform2D::at(x, 0.0)).unwrap();
        let riders = parents.map(|parent| {
            let (seat, rider) = (scene.child(parent, 2.0), scene.root(7.0));
            scene.set_parent_in_place(rider, Some(seat)).unwrap();
            rider
        });
        scene.update();
        assert_eq!(riders.map(|rider| scene.matrix(rider).w_axis.x), [7.0; 4]);
    }
}

#[test]
fn what_cannot_be_read_or_rewritten_is_refused() {
    let mut scene = Scene::new();
    let (root, flat) =
        (scene.root(1.0), scene.spawn((along_x(1.0), Transform2D::at(2.0, 0.0), PLANTED)));
    let refusal = scene.set_parent_in_place(flat, Some(root));
    assert_eq!(refusal, Err(ecs_transforms::TransformError::CustomTransform(flat)));
    assert!(!scene.has::<Parent>(flat));

    let child = scene.child(flat, 1.0);
    let lookup =
        scene.query::<(&LocalTransform, Option<&PostTransformMatrix>, Option<&Parent>), ()>();
    let refusal = lookup.compute_world_matrix(child).unwrap_err().to_string();
    assert!(refusal.contains(&format!("{flat} is placed by its `Transform2D`")), "{refusal}");
}

#[test]
fn the_command_takes_a_new_parent_and_passes_over_a_despawned_one() {
    let (mut scene, mut buffer) = (Scene::new(), CommandBuffer::new());
    let [rider, walker, wreck] = [7.0; 3].map(|x| scene.root(x));
    let horse = buffer.spawn((along_x(5.0), PLANTED));
    buffer.set_parent_in_place(rider, Some(horse));
    buffer.despawn(wreck);
    buffer.set_parent_in_place(walker, Some(wreck));
    buffer.playback(&mut scene).unwrap();
    assert_eq!([rider, walker].map(|it| scene.parent(it)), [buffer.resolve(horse), None]);
    assert_eq!(scene.get::<LocalTransform>(rider).unwrap().position.x, 2.0);
}

#[test]
fn a_child_keeps_its_pose_under_a_disabled_parent_that_has_no_matrix_yet() {
    let mut scene = Scene::new();
    let parent = scene.world.spawn((along_x(10.0), LocalToWorld::IDENTITY, Disabled));
    let child = scene.root(3.0);
    scene.world.set_parent_in_place(child, Some(parent)).unwrap();
    scene.update();
    assert_eq!(scene.x(child), 3.0);
    assert_eq!(scene.world.compute_world_matrix(child).unwrap(), scene.matrix(child));
}

#[test]
fn a_required_post_matrix_is_reset_and_not_removed() {
    #[derive(Component)]
    #[component(requires(PostTransformMatrix = stretch(1.0, 1.0, 1.0)))]
    struct Squashy;

    let mut scene = Scene::new();
    let [_, child] = scene.chain([10.0, 1.0]);
    scene.insert(child, Squashy).unwrap();
    scene.world.set_parent_in_place(child, None).unwrap();
    scene.update();
    assert_eq!((scene.parent(child), scene.matrix(child)), (None, held_at(11.0).0));
}

#[test]
fn a_parent_that_a_command_has_yet_to_spawn_is_waited_for() {
    #[system(no_bootstrap)]
    fn board(
        time: Time,
        riders: Query<Entity, With<Parent>>,
        mut now: Commands,
        mut later: Commands<BeginSimulation>,
    ) {
        for rider in riders.into_iter().filter(|_| time.tick() == 2) {
            now.set(rider, Parent(later.spawn(along_x(100.0))));
        }
    }
    let mut scene = Scene::new();
    let [old, rider] = scene.chain([10.0, 1.0]);
    scene.schedule.add(BoardSystem);
    let places = [(); 3].map(|()| {
        scene.schedule.update(&mut scene.world, 0.0).unwrap();
        scene.x(rider)
    });
    assert_eq!(places, [11.0, 11.0, 101.0]);
    assert_eq!(scene.children(scene.parent(rider).unwrap()), [rider]);
    assert!(scene.children(old).is_empty());
}

#[test]
fn a_hierarchy_command_for_an_entity_that_is_spawned_later_is_a_fault() {
    #[system(no_bootstrap)]
    fn too_early(
        child: Single<Entity, With<LocalTransform>>,
        mut now: Commands,
        mut later: Commands<BeginSimulation>,
    ) {
        let unborn = later.spawn((along_x(1.0), LocalToWorld::IDENTITY));
        now.set_parent_in_place(*child, Some(unborn));
        now.despawn_tree(unborn);
    }
    let mut scene = Scene::new();
    scene.root(0.0);
    scene.schedule.add(TooEarlySystem);
    let error = scene.try_update().unwrap_err().to_string();
    assert!(
        error.contains("has no `LocalTransform`") && error.contains("has not played yet"),
        "{error}"
    );
}
