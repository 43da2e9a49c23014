//! What counts as a change.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;

use crate::scene::*;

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
fn a_matrix_that_someone_else_wrote_is_computed_again() {
    let mut scene = Scene::with_threads(2);
    let [root, inner, leaf] = scene.chain([1.0, 2.0, 4.0]);
    let flat = scene.spawn((Transform2D::at(8.0, 0.0), PLANTED, Parent(inner)));
    let doll = scene.spawn((along_x(16.0), Ragdoll, PLANTED));
    scene.set_enabled::<Ragdoll>(doll, false).unwrap();
    scene.settle();
    let all = [root, inner, leaf, flat, doll];
    let places = |scene: &Scene| all.map(|entity| scene.matrix(entity).w_axis.x);
    for entity in all {
        scene.set(entity, PLANTED).unwrap();
        scene.update();
        assert_eq!(places(&scene), [1.0, 3.0, 7.0, 11.0, 16.0], "{entity}");
    }
    scene.query::<&mut LocalToWorld, ()>().iter_mut().for_each(|matrix| *matrix = PLANTED);
    scene.update();
    assert_eq!(places(&scene), [1.0, 3.0, 7.0, 11.0, 16.0]);

    scene.set_enabled::<Ragdoll>(doll, true).unwrap();
    scene.set(doll, PLANTED).unwrap();
    scene.set_enabled::<Ragdoll>(doll, false).unwrap();
    scene.update();
    assert_eq!(places(&scene)[4], 16.0, "an override came and went between two updates");
}

#[test]
fn a_fixed_step_reads_the_same_matrices_at_any_frame_rate() {
    #[derive(Component, Default)]
    struct Trail(Vec<f32>);
    #[system_group(fixed_step = 0.0625)]
    struct Physics;
    #[system(group = Physics)]
    fn sail(mut ships: Query<&mut LocalTransform, Without<Parent>>) {
        ships.iter_mut().for_each(|ship| ship.position.x += 1.0);
    }
    #[system(parallel, group = Physics)]
    fn log_place(matrix: &LocalToWorld, trail: &mut Trail) {
        trail.0.push(matrix.position().x);
    }
    for ticks_per_frame in [0.5, 1.0, 3.0] {
        let mut scene = Scene::with_threads(2);
        let ship = scene.root(0.0);
        let flag =
            scene.spawn((Transform2D::at(0.5, 0.0), PLANTED, Parent(ship), Trail::default()));
        scene.schedule.add_all((SailSystem, LogPlaceSystem));
        for _ in 0..8 {
            scene.schedule.update(&mut scene.world, 0.0625 * ticks_per_frame).unwrap();
        }
        assert_eq!(scene.get::<Trail>(flag).unwrap().0[..4], [0.5, 1.5, 2.5, 3.5]);
        assert!(scene.schedule.explain().contains("each tick first runs ParentSystem"));
    }
}

#[test]
fn a_fixed_step_that_reads_no_matrix_has_none_computed() {
    #[system(group = FixedStep)]
    fn sail(_ships: Query<&mut LocalTransform>) {}
    let mut scene = Scene::new();
    assert!(!scene.schedule.add(SailSystem).explain().contains("each tick first runs"));
}
