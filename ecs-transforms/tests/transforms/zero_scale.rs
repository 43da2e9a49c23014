//! A `LocalTransform` whose own scale is zero.

use ecs_transforms::TransformError;
use ecs_transforms::prelude::*;

use crate::scene::*;

#[test]
fn it_keeps_its_pose_under_a_stretched_parent_and_cannot_take_a_child_in_place() {
    let mut scene = Scene::new();
    let parent = scene.spawn((along_x(5.0).rotate_y(1.0), stretch(3.0, 1.0, 2.0), PLANTED));
    let point = scene.spawn((along_x(1.0).rotate_x(1.0).with_scale(0.0), PLANTED));
    let (inside, outside) = (scene.child(point, 7.0), scene.root(2.0));
    let collapsed = Mat4::from_translation(Vec3::X) * Mat4::from_diagonal(Vec3::ZERO.extend(1.0));
    for parent in [Some(parent), None] {
        scene.set_parent_in_place(point, parent).unwrap();
        scene.update();
        assert!(scene.get::<LocalTransform>(point).unwrap().rotation.is_normalized());
        assert_close(scene.matrix(point), collapsed);
        assert_close(scene.matrix(inside), collapsed);
    }
    let refusal = scene.set_parent_in_place(outside, Some(point));
    assert!(
        matches!(refusal, Err(TransformError::FlatParent { child: moved, parent: flat, .. }) if (moved, flat) == (outside, point))
    );
}
