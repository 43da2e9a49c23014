//! The algebra of `LocalTransform`, against glam.

use std::f32::consts::FRAC_PI_2;

use ecs_transforms::prelude::*;

use crate::scene::*;

fn pairs() -> impl Iterator<Item = (LocalTransform, LocalTransform)> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..200).map(move |_| (random_transform(&mut rng), random_transform(&mut rng)))
}

#[test]
fn the_default_transform_is_the_identity_and_takes_32_bytes() {
    assert_eq!(LocalTransform::default(), LocalTransform::IDENTITY);
    assert_eq!(LocalTransform::IDENTITY.to_matrix(), Mat4::IDENTITY);
    assert_eq!(LocalToWorld::default(), LocalToWorld::IDENTITY);
    assert_eq!(PostTransformMatrix::default().0, Mat4::IDENTITY);
    assert_eq!(size_of::<LocalTransform>(), 32);
}

#[test]
fn the_matrix_scales_then_rotates_then_translates() {
    pairs().for_each(|(a, _)| assert_close(a.to_matrix(), reference(a)));
}

#[test]
fn constructors_fill_the_rest_from_the_identity() {
    let (position, rotation) = (Vec3::new(1.0, 2.0, 3.0), Quat::from_rotation_x(1.0));
    let rest = LocalTransform { position: Vec3::ZERO, scale: 1.0, rotation: Quat::IDENTITY };
    assert_eq!(LocalTransform::from_position(position), LocalTransform { position, ..rest });
    assert_eq!(LocalTransform::from_xyz(1.0, 2.0, 3.0), LocalTransform { position, ..rest });
    assert_eq!(LocalTransform::from_rotation(rotation), LocalTransform { rotation, ..rest });
    assert_eq!(LocalTransform::from_scale(2.0), LocalTransform { scale: 2.0, ..rest });
}

#[test]
fn each_with_form_replaces_one_field() {
    for (a, LocalTransform { position, scale, rotation }) in pairs() {
        assert_eq!(a.with_position(position), LocalTransform { position, ..a });
        assert_eq!(a.with_rotation(rotation), LocalTransform { rotation, ..a });
        assert_eq!(a.with_scale(scale), LocalTransform { scale, ..a });
    }
}

#[test]
fn points_directions_rotations_and_scales_go_to_the_parents_space() {
    for (a, b) in pairs() {
        assert_near(a.transform_point(b.position), reference(a).transform_point3(b.position));
        assert_near(a.transform_direction(b.position), a.rotation * b.position);
        assert_same_rotation(a.transform_rotation(b.rotation), a.rotation * b.rotation);
        assert_eq!(a.transform_scale(b.scale), a.scale * b.scale);
        assert_close(reference(a.transform_transform(b)), reference(a) * reference(b));
    }
}

#[test]
fn the_inverse_forms_come_back_from_the_parents_space() {
    for (a, b) in pairs() {
        let (inverse, back) = (reference(a).inverse(), a.rotation.inverse());
        assert_near(a.inverse_transform_point(b.position), inverse.transform_point3(b.position));
        assert_near(a.inverse_transform_direction(b.position), back * b.position);
        assert_same_rotation(a.inverse_transform_rotation(b.rotation), back * b.rotation);
        assert_eq!(a.inverse_transform_scale(b.scale), b.scale / a.scale);
        assert_close(reference(a.inverse_transform_transform(b)), inverse * reference(b));
        assert_close(reference(a.inverse()), inverse);
    }
}

#[test]
fn the_axes_of_a_transform_are_rotated_but_not_scaled() {
    for (a, _) in pairs() {
        assert_near(a.left(), a.rotation * Vec3::X);
        assert_near(a.up(), a.rotation * Vec3::Y);
        assert_near(a.forward(), a.rotation * Vec3::Z);
    }
}

#[test]
fn translate_follows_the_parents_axes_and_apply_scale_multiplies() {
    for (a, b) in pairs() {
        assert_eq!(a.translate(b.position), a.with_position(a.position + b.position));
        assert_eq!(a.apply_scale(b.scale), a.with_scale(a.scale * b.scale));
    }
}

#[test]
fn rotations_turn_about_the_transforms_own_axes() {
    for (a, b) in pairs() {
        let angle = 5.0 * b.position.x;
        for (turned, by) in [
            (a.rotate(b.rotation), b.rotation),
            (a.rotate_x(angle), Quat::from_rotation_x(angle)),
            (a.rotate_y(angle), Quat::from_rotation_y(angle)),
            (a.rotate_z(angle), Quat::from_rotation_z(angle)),
        ] {
            assert_same_rotation(turned.rotation, a.rotation * by);
            assert_eq!((turned.position, turned.scale), (a.position, a.scale));
        }
    }
}

#[test]
fn quarter_turns_are_right_handed() {
    assert_near(LocalTransform::IDENTITY.rotate_x(FRAC_PI_2).up(), Vec3::Z);
    assert_near(LocalTransform::IDENTITY.rotate_y(FRAC_PI_2).forward(), Vec3::X);
    assert_near(LocalTransform::IDENTITY.rotate_z(FRAC_PI_2).left(), Vec3::Y);
}

#[test]
fn a_quaternion_stays_unit_through_many_turns() {
    let step = Quat::from_scaled_axis(Vec3::new(0.01, 0.02, 0.03));
    let turns: [&dyn Fn(LocalTransform) -> LocalTransform; 4] =
        [&|t| t.rotate(step), &|t| t.rotate_x(0.017), &|t| t.rotate_y(0.3), &|t| t.rotate_z(2.1)];
    for turn in turns {
        let start = LocalTransform::from_rotation(step);
        let length = (0..50_000).fold(start, |transform, _| turn(transform)).rotation.length();
        assert!((length - 1.0).abs() < 1e-6, "the length is {length}");
    }
}

#[test]
fn a_model_at_rest_faces_as_gltf_says() {
    let (local, world) = (LocalTransform::IDENTITY, LocalToWorld::IDENTITY);
    assert_eq!([local.forward(), local.up(), local.right()], [Vec3::Z, Vec3::Y, Vec3::NEG_X]);
    assert_eq!([world.forward(), world.up(), world.right()], [Vec3::Z, Vec3::Y, Vec3::NEG_X]);
    assert_eq!(local.forward().cross(local.up()), local.right());
    assert_near(local.rotate_y(FRAC_PI_2).forward(), local.left());
}

#[test]
fn directions_agree_with_the_matrix_also_in_a_mirror() {
    for (a, _) in pairs() {
        for a in [a, a.apply_scale(-1.0)] {
            let m = LocalToWorld(a.to_matrix());
            let ours = [a.forward(), a.back(), a.up(), a.down(), a.left(), a.right()];
            let its = [m.forward(), m.back(), m.up(), m.down(), m.left(), m.right()];
            let axes = [Vec3::Z, Vec3::NEG_Z, Vec3::Y, Vec3::NEG_Y, Vec3::X, Vec3::NEG_X];
            for i in 0..6 {
                assert_near(its[i], m.0.transform_vector3(axes[i]));
                assert_near(ours[i], its[i].normalize());
            }
        }
    }
}

#[test]
fn a_mirrored_model_and_a_camera_face_their_target_upright() {
    for (a, b) in pairs() {
        let towards = (b.position - a.position).normalize();
        let mirrored = a.apply_scale(-1.0).look_at(b.position, Vec3::Y);
        assert_near(mirrored.forward(), towards);
        assert!(mirrored.up().y > 0.0);
        let camera = a.aim_camera_at(b.position, Vec3::Y);
        assert_near(camera.rotation * Vec3::NEG_Z, towards);
        assert!(camera.up().y > 0.0);
    }
}

#[test]
fn look_at_points_forward_at_the_target_and_keeps_right_level() {
    for (a, b) in pairs() {
        let looking = a.look_at(b.position, Vec3::Y);
        assert_near(looking.forward(), (b.position - a.position).normalize());
        assert!(looking.right().y.abs() < 1e-5 && looking.up().y > 0.0);
        assert_eq!((looking.position, looking.scale), (a.position, a.scale));
    }
}

#[test]
fn look_at_copes_with_a_target_straight_up_or_at_the_eye() {
    let eye = along_x(1.0).rotate_z(1.0);
    assert_near(eye.look_at(eye.position + Vec3::Y, Vec3::Y).forward(), Vec3::Y);
    assert_near(eye.look_at(eye.position - Vec3::Z, Vec3::ZERO).forward(), -Vec3::Z);
    assert_eq!(eye.look_at(eye.position, Vec3::Y), eye);
}
