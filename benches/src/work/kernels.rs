//! Loop bodies that write one component and read another.

use ecs_transforms::LocalTransform;
use std::f32::consts::TAU;

use glam::{Mat4, Quat, Vec3};

use super::components::{Local, Matrix, Position, RotationSpeed, Universal, Velocity, components};
use super::{Checksum, DT, random};

pub trait Kernel: 'static {
    type Target: Universal;
    type Source: Universal;

    /// The components that entity `index` starts with.
    fn entity(index: usize) -> (Self::Target, Self::Source);

    fn apply(target: &mut Self::Target, source: &Self::Source);

    fn checksum(target: &Self::Target) -> Checksum;

    #[inline]
    fn apply_all(targets: &mut [Self::Target], sources: &[Self::Source]) {
        for (target, source) in targets.iter_mut().zip(sources) {
            Self::apply(target, source);
        }
    }
}

pub struct Move;

impl Kernel for Move {
    type Target = Position;
    type Source = Velocity;

    fn entity(index: usize) -> (Position, Velocity) {
        let rng = &mut random::stream(index);
        (Position(random::point(rng)), Velocity(random::point(rng)))
    }

    #[inline]
    fn apply(position: &mut Position, velocity: &Velocity) {
        position.0 += velocity.0 * DT;
    }

    fn checksum(position: &Position) -> Checksum {
        position.checksum()
    }
}

/// Each entity has its own speed, so the sine cannot leave the loop.
pub struct Rotate;

impl Kernel for Rotate {
    type Target = Local;
    type Source = RotationSpeed;

    fn entity(index: usize) -> (Local, RotationSpeed) {
        let rng = &mut random::stream(index);
        let transform = LocalTransform {
            position: random::point(rng),
            scale: 1.0,
            rotation: Quat::from_rotation_x(rng.f32()),
        };
        (Local(transform), RotationSpeed(TAU * (0.5 + rng.f32())))
    }

    #[inline]
    fn apply(local: &mut Local, speed: &RotationSpeed) {
        local.0 = local.0.rotate_y(speed.0 * DT);
    }

    fn checksum(local: &Local) -> Checksum {
        Checksum::exact(&local.0.rotation.to_array())
    }
}

components! {
    #[derive(Default)]
    pub struct Inversions(pub u32);
}

pub struct Invert;

impl Kernel for Invert {
    type Target = Matrix;
    type Source = Inversions;

    fn entity(index: usize) -> (Matrix, Inversions) {
        let rng = &mut random::stream(index);
        let axis = (random::point(rng) + Vec3::ONE).normalize();
        let rotation = Quat::from_axis_angle(axis, 0.5 + rng.f32());
        let matrix = Mat4::from_rotation_translation(rotation, random::point(rng));
        (Matrix(matrix), Inversions(100))
    }

    #[inline]
    fn apply(matrix: &mut Matrix, inversions: &Inversions) {
        matrix.0 = (0..inversions.0).fold(matrix.0, |matrix, _| matrix.inverse());
    }

    fn checksum(matrix: &Matrix) -> Checksum {
        Checksum::exact(&matrix.0.to_cols_array())
    }
}
