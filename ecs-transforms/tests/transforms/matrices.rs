//! Reading a matrix: the parts of `LocalToWorld`, and `LocalTransform::from_matrix`.

use ecs_transforms::glam::Vec4;
use ecs_transforms::prelude::*;

use crate::scene::*;

fn turned() -> Quat {
    Quat::from_scaled_axis(Vec3::new(0.3, -1.1, 0.7))
}

fn scaled(scale: Vec3) -> Mat4 {
    Mat4::from_scale_rotation_translation(scale, turned(), Vec3::new(1.0, 2.0, 3.0))
}

fn shear(amount: f32) -> Mat4 {
    Mat4::from_cols(Vec4::X, Vec4::new(amount, 1.0, 0.0, 0.0), Vec4::Z, Vec4::W)
}

#[test]
fn the_axes_of_a_world_matrix_keep_their_scale() {
    let world = LocalToWorld(scaled(Vec3::new(2.0, 3.0, 4.0)));
    assert_near(world.left(), turned() * Vec3::X * 2.0);
    assert_near(world.up(), turned() * Vec3::Y * 3.0);
    assert_near(world.forward(), turned() * Vec3::Z * 4.0);
    assert_eq!(world.position(), Vec3::new(1.0, 2.0, 3.0));
}

#[test]
fn the_rotation_of_a_world_matrix_ignores_scale_and_shear() {
    let matrix = scaled(Vec3::new(2.0, 3.0, 4.0)) * shear(0.5);
    assert_same_rotation(LocalToWorld(matrix).rotation(), turned());
}

#[test]
fn the_rotation_of_a_flat_matrix_is_a_unit_quaternion() {
    for axes in 0..8 {
        let scale = Vec3::from_array([1, 2, 4].map(|bit| if axes & bit == 0 { 0.0 } else { 2.0 }));
        let rotation = LocalToWorld(scaled(scale)).rotation();
        assert!(rotation.is_normalized(), "scale {scale} gives {rotation}");
        if scale.element_sum() > 2.0 {
            assert_same_rotation(rotation, turned());
        }
    }
}

#[test]
fn from_matrix_takes_the_longest_axis_as_the_scale() {
    let transform = LocalTransform::from_matrix(scaled(Vec3::new(2.0, 5.0, 3.0)));
    assert_eq!(transform.position, Vec3::new(1.0, 2.0, 3.0));
    assert!((transform.scale - 5.0).abs() < 1e-5);
    assert_same_rotation(transform.rotation, turned());
}

#[test]
fn a_uniform_scale_of_any_size_or_sign_survives_the_checked_form() {
    for scale in [1e-30, 1e-6, 0.01, 1.0, 1e3, 1e6, 1e30, -2.0] {
        let transform = LocalTransform::try_from_matrix(scaled(Vec3::splat(scale)))
            .unwrap_or_else(|| panic!("scale {scale} is refused"));
        assert!((transform.scale / scale - 1.0).abs() < 1e-5, "{scale} gives {transform:?}");
        assert_same_rotation(transform.rotation, turned());
    }
    assert_eq!(LocalTransform::try_from_matrix(scaled(Vec3::ZERO)).unwrap().scale, 0.0);
}

#[test]
fn the_checked_form_refuses_what_it_would_lose_at_any_size() {
    for size in [1e-6, 1.0, 1e6] {
        let uniform = scaled(Vec3::splat(size));
        assert_eq!(LocalTransform::try_from_matrix(uniform * stretch(1.0, 1.001, 1.0).0), None);
        assert_eq!(LocalTransform::try_from_matrix(uniform * shear(0.001)), None);
    }
    let projection = Mat4::from_cols(Vec4::X, Vec4::Y, Vec4::Z + Vec4::W, Vec4::W);
    assert_eq!(LocalTransform::try_from_matrix(projection), None);
    assert_eq!(LocalTransform::try_from_matrix(Mat4::from_translation(Vec3::NAN)), None);
}
