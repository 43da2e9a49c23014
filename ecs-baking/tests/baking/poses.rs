//! The values of the transform components.

use ecs_baking::BakeErrorKind::Malformed;
use ecs_baking::Node;

use crate::common::*;

fn split(scale: [f32; 3], usage: TransformUsage) -> (f32, Option<Mat4>) {
    let loaded = load_tree(&chain([asking(usage).with_scale(scale)]));
    (
        loaded.get::<LocalTransform>(0).unwrap().scale,
        loaded.get::<PostTransformMatrix>(0).map(|post| post.0),
    )
}

#[test]
fn a_scale_is_uniform_if_its_axes_agree_relative_to_its_size() {
    for scale in [[2.0; 3], [-1.0, -1.000_000_1, -1.0], [5000.0, 5000.002, 5000.0], [0.0; 3]] {
        assert_eq!(split(scale, DYNAMIC), (scale[0], None));
    }
    for scale in [[1.0, 2.0, 1.0], [-1.0, 1.0, 1.0], [1e-4, 2e-4, 1e-4], [0.0, 1.0, 1.0]] {
        assert_eq!(split(scale, DYNAMIC), (1.0, Some(Mat4::from_scale(scale.into()))));
    }
}

#[test]
fn non_uniform_scale_moves_even_a_uniform_one_to_the_post_transform() {
    assert_eq!(
        split([2.0; 3], DYNAMIC | NON_UNIFORM_SCALE),
        (1.0, Some(Mat4::from_scale(Vec3::splat(2.0))))
    );
}

#[test]
fn a_child_keeps_its_local_pose_and_a_detached_entity_takes_its_world_pose() {
    let turn = Quat::from_rotation_y(0.5);
    let bake = |usage| {
        let parent =
            asking(usage).with_position([10.0, 0.0, 0.0]).with_rotation(turn).with_scale([2.0; 3]);
        load_tree(&chain([parent, asking(DYNAMIC).with_position([0.0, 1.0, 0.0])]))
    };
    let (attached, detached) = (bake(DYNAMIC), bake(RENDERABLE));
    let world =
        Mat4::from_scale_rotation_translation(Vec3::splat(2.0), turn, Vec3::new(10.0, 2.0, 0.0));
    assert_eq!(attached.get(1), Some(&LocalTransform::from_xyz(0.0, 1.0, 0.0)));
    assert_near(attached.get::<LocalToWorld>(1).unwrap().0, world);
    assert_near(detached.get::<LocalTransform>(1).unwrap().to_matrix(), world);
    assert_eq!(detached.get::<PostTransformMatrix>(1), None);
}

#[test]
fn the_shear_under_a_stretched_parent_survives_detaching() {
    let (stretch, turn) = (Vec3::new(-1.0, 3.0, 1.0), Quat::from_rotation_z(0.7));
    let mut loaded = load_tree(&chain([
        Node::default().with_scale(stretch),
        asking(DYNAMIC).with_rotation(turn),
    ]));
    assert!(loaded.get::<LocalTransform>(1).unwrap().rotation.abs_diff_eq(turn, 1e-6));
    loaded.propagate();
    assert_near(
        loaded.get::<LocalToWorld>(1).unwrap().0,
        Mat4::from_scale(stretch) * Mat4::from_quat(turn),
    );
}

#[test]
fn a_matrix_node_keeps_its_matrix_however_it_is_split() {
    let turned = Mat4::from_rotation_translation(
        Quat::from_rotation_x(0.4) * Quat::from_rotation_y(2.0),
        Vec3::new(1.0, 2.0, 3.0),
    );
    let scales = [
        [-2.0, 1.0, 1.0],
        [1.0, -1.0, 1.0],
        [-3.0; 3],
        [1.0, 0.0, 1.0],
        [0.0, 0.0, 2.0],
        [0.0; 3],
        [1e-4; 3],
        [1e-4, 2e-4, -1e-4],
    ];
    let sheared = Mat4 { y_axis: [0.5, 1.0, 0.0, 0.0].into(), ..Mat4::IDENTITY };
    for matrix in scales
        .map(|scale| Mat4::from_scale(scale.into()))
        .into_iter()
        .chain([sheared])
        .map(|inner| turned * inner)
    {
        let file = gltf(
            json!({"nodes": [{"matrix": matrix.to_cols_array(), "children": [1]}, {"translation": [1, 1, 1]}]}),
        );
        let mut loaded = load(bakery().keep_every_node(DYNAMIC).bake_bytes(&file));
        assert_near(loaded.get::<LocalToWorld>(0).unwrap().0, matrix);
        assert!(loaded.get::<LocalTransform>(0).unwrap().rotation.is_normalized());
        loaded.propagate();
        assert_near(loaded.get::<LocalToWorld>(0).unwrap().0, matrix);
        assert_near(
            loaded.get::<LocalToWorld>(1).unwrap().0,
            matrix * Mat4::from_translation(Vec3::ONE),
        );
    }
}

#[test]
fn a_rounded_rotation_is_made_unit() {
    let loaded =
        load_tree(&chain([asking(DYNAMIC).with_rotation(Quat::from_xyzw(0.0, 0.7, 0.0, 0.7))]));
    assert_near(
        loaded.get::<LocalToWorld>(0).unwrap().0,
        Mat4::from_rotation_y(90_f32.to_radians()),
    );
}

#[test]
fn a_tree_with_a_pose_that_is_not_finite_is_refused() {
    let node = || Node::new("bad");
    for (node, part) in [
        (node().with_position(Vec3::NAN), "translation"),
        (node().with_rotation(Quat::NAN), "rotation"),
        (node().with_scale(Vec3::INFINITY), "scale"),
        (node().with_matrix(Mat4::NAN), "matrix"),
    ] {
        assert_refused(
            bakery().bake_tree(&chain([node])),
            Malformed,
            &["\"bad\"", part, "not finite"],
        );
    }
}
