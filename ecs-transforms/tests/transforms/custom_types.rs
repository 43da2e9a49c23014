//! Transform types of the user's own, alone and mixed with `LocalTransform`.

use ecs_transforms::prelude::*;

use crate::scene::*;

#[test]
fn a_2d_child_follows_its_2d_parent_through_a_scale_of_zero() {
    let mut scene = Scene::new();
    let circle = scene.spawn((Transform2D::at(1.0, 0.0), PLANTED));
    let triangle = scene.spawn((Transform2D::at(2.0, 0.0), PLANTED, Parent(circle)));
    for scale in [2.0, 0.0, 0.5] {
        let turned = Transform2D { scale, degrees: 90.0, ..Transform2D::at(1.0, 0.0) };
        scene.set(circle, turned).unwrap();
        scene.update();
        assert_near(scene.position(triangle), Vec3::new(1.0, 2.0 * scale, 0.0));
    }
}

#[test]
fn custom_and_stock_transforms_mix_in_one_tree() {
    let mut scene = Scene::new();
    let root = scene.root(100.0);
    let flat = scene.spawn((Transform2D::at(10.0, 1.0), stretch(2.0, 1.0, 1.0), PLANTED));
    scene.insert(flat, Parent(root)).unwrap();
    let stock = scene.child(flat, 1.0);
    let leaf = scene.spawn((Height(5.0), PLANTED, Parent(stock)));
    scene.update();
    assert_eq!(scene.position(leaf), Vec3::new(112.0, 6.0, 0.0));

    scene.set(flat, Transform2D::at(20.0, 2.0)).unwrap();
    scene.update();
    assert_eq!(scene.position(leaf), Vec3::new(122.0, 7.0, 0.0));
}

#[test]
fn a_custom_transform_replaces_the_local_transform_until_it_is_removed() {
    let mut scene = Scene::new();
    let entity = scene.root(1.0);
    scene.insert(entity, Transform2D::at(0.0, 2.0)).unwrap();
    scene.settle();
    assert_eq!(scene.position(entity), 2.0 * Vec3::Y);
    scene.remove::<Transform2D>(entity).unwrap();
    scene.update();
    assert_eq!(scene.position(entity), Vec3::X);
}

#[test]
fn an_enableable_custom_transform_counts_only_while_it_is_enabled() {
    let mut scene = Scene::new();
    let entity = scene.spawn((along_x(1.0), Height(1.0), PLANTED));
    for (enabled, expected) in [(true, Vec3::Y), (false, Vec3::X), (true, Vec3::Y)] {
        scene.set_enabled::<Height>(entity, enabled).unwrap();
        scene.update();
        assert_eq!(scene.position(entity), expected);
    }
}

#[test]
fn swapping_one_custom_type_for_another_shows_at_once_in_either_direction() {
    let mut scene = Scene::new();
    let entity = scene.spawn((Height(1.0), PLANTED));
    scene.settle();
    scene.remove::<Height>(entity).unwrap();
    scene.insert(entity, Transform2D::at(2.0, 0.0)).unwrap();
    scene.update();
    assert_eq!(scene.position(entity), 2.0 * Vec3::X);

    scene.remove::<Transform2D>(entity).unwrap();
    scene.insert(entity, Height(3.0)).unwrap();
    scene.update();
    assert_eq!(scene.position(entity), 3.0 * Vec3::Y);
}

#[test]
fn another_member_of_the_write_group_overrides_a_custom_transform() {
    let mut scene = Scene::new();
    let entity = scene.spawn((Transform2D::at(1.0, 0.0), PLANTED));
    scene.settle();
    scene.insert(entity, (Manual, held_at(9.0))).unwrap();
    scene.update();
    assert_eq!(scene.x(entity), 9.0);
    scene.remove::<Manual>(entity).unwrap();
    scene.update();
    assert_eq!(scene.x(entity), 1.0);
}
