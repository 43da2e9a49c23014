//! [`LocalTransform`] and its algebra.

use bytemuck::{Pod, Zeroable};
use ecs_core::Component;
use ecs_core::math::max;
use glam::{Mat3, Mat4, Quat, Vec3, Vec4};

use crate::math::{axes, multiply, normalise, renormalise, rotation_of, sin_cos, turn};

/// How far, relative to its size, a matrix may be from one that a `LocalTransform` can hold.
const TOLERANCE: f32 = 1e-5;

/// Where an entity is: relative to its [`Parent`](crate::Parent), or to the world if it has none.
///
/// A point is scaled, then rotated, then moved. As for a glTF model, forward is +Z, up is +Y and
/// right is -X. Every method returns a new value, and those that rotate keep the quaternion at unit
/// length.
///
/// ```
/// use ecs_transforms::prelude::*;
///
/// let turned = LocalTransform::from_position(Vec3::Y).rotate_y(std::f32::consts::FRAC_PI_2);
/// assert!(turned.forward().abs_diff_eq(Vec3::X, 1e-6));
/// assert!(turned.transform_point(Vec3::Z).abs_diff_eq(Vec3::new(1.0, 1.0, 0.0), 1e-6));
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[component(track_rows, requires(crate::LocalToWorld))]
#[repr(C)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.local_transform"))]
pub struct LocalTransform {
    /// The origin.
    pub position: Vec3,
    /// The same on all axes. A [`PostTransformMatrix`](crate::PostTransformMatrix) holds any other.
    pub scale: f32,
    /// A unit quaternion.
    pub rotation: Quat,
}

impl Default for LocalTransform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl LocalTransform {
    /// Changes nothing.
    pub const IDENTITY: Self = Self { position: Vec3::ZERO, scale: 1.0, rotation: Quat::IDENTITY };

    /// The rotation as plain floats. Naming the field would load a SIMD value, and the compiler
    /// vectorises no loop that has one.
    #[inline(always)]
    fn quaternion(self) -> [f32; 4] {
        let [.., x, y, z, w]: [f32; 8] = bytemuck::cast(self);
        [x, y, z, w]
    }

    /// With another rotation, stored as plain floats.
    #[inline(always)]
    fn with_quaternion(self, quaternion: [f32; 4]) -> Self {
        let ([a, b, c, scale, ..], [x, y, z, w]): ([f32; 8], _) =
            (bytemuck::cast(self), quaternion);
        bytemuck::cast([a, b, c, scale, x, y, z, w])
    }

    /// Only a position.
    #[inline]
    pub const fn from_position(position: Vec3) -> Self {
        Self::IDENTITY.with_position(position)
    }

    /// Only a position, by its coordinates.
    #[inline]
    pub const fn from_xyz(x: f32, y: f32, z: f32) -> Self {
        Self::from_position(Vec3::new(x, y, z))
    }

    /// Only a rotation.
    #[inline]
    pub const fn from_rotation(rotation: Quat) -> Self {
        Self::IDENTITY.with_rotation(rotation)
    }

    /// Only a scale.
    #[inline]
    pub const fn from_scale(scale: f32) -> Self {
        Self::IDENTITY.with_scale(scale)
    }

    /// The nearest to any affine matrix: its last column, its longest axis as the scale, and the
    /// rotation of its axes. The scale is negative if the matrix mirrors.
    pub fn from_matrix(matrix: Mat4) -> Self {
        // Squared lengths and the determinant leave the range of `f32` long before the matrix does.
        let axes = Mat3::from_mat4(matrix).as_dmat3();
        let longest = max(max(axes.x_axis.length(), axes.y_axis.length()), axes.z_axis.length());
        let sign = if axes.determinant() < 0.0 { -1.0 } else { 1.0 };
        Self {
            position: matrix.w_axis.truncate(),
            scale: sign * longest as f32,
            rotation: rotation_of(&(matrix * sign)),
        }
    }

    /// As [`from_matrix`](Self::from_matrix), but `None` if something would be lost: a scale that
    /// is not uniform, a shear or a projection, by more than 1e-5 of the matrix's size.
    pub fn try_from_matrix(matrix: Mat4) -> Option<Self> {
        let nearest = Self::from_matrix(matrix);
        let axes_agree = Mat3::from_mat4(nearest.to_matrix())
            .abs_diff_eq(Mat3::from_mat4(matrix), TOLERANCE * nearest.scale.abs());
        (axes_agree && matrix.is_finite() && matrix.row(3).abs_diff_eq(Vec4::W, TOLERANCE))
            .then_some(nearest)
    }

    /// Translate * rotate * scale, for column vectors.
    #[inline(always)]
    pub fn to_matrix(self) -> Mat4 {
        let column = |[x, y, z]: [f32; 3], w| Vec4::new(x, y, z, w);
        let [x, y, z] = self.axes();
        Mat4::from_cols(column(x, 0.0), column(y, 0.0), column(z, 0.0), self.position.extend(1.0))
    }

    /// The first three rows of the first three columns of the matrix.
    #[inline(always)]
    pub(crate) fn axes(self) -> [[f32; 3]; 3] {
        axes(self.rotation, self.scale)
    }

    /// With another position.
    #[inline]
    #[must_use]
    pub const fn with_position(self, position: Vec3) -> Self {
        Self { position, ..self }
    }

    /// With another rotation.
    #[inline]
    #[must_use]
    pub const fn with_rotation(self, rotation: Quat) -> Self {
        Self { rotation, ..self }
    }

    /// With another scale.
    #[inline]
    #[must_use]
    pub const fn with_scale(self, scale: f32) -> Self {
        Self { scale, ..self }
    }

    /// Moved by `offset`, along the parent's axes.
    #[inline(always)]
    #[must_use]
    pub fn translate(self, offset: Vec3) -> Self {
        self.with_position(self.position + offset)
    }

    /// With the scale multiplied by `factor`.
    #[inline(always)]
    #[must_use]
    pub fn apply_scale(self, factor: f32) -> Self {
        self.with_scale(self.scale * factor)
    }

    /// Turned about its own axes by a unit quaternion.
    #[inline(always)]
    #[must_use]
    pub fn rotate(self, rotation: Quat) -> Self {
        self.with_quaternion(renormalise(multiply(self.quaternion(), rotation.to_array())))
    }

    /// Turned about its own X axis. A quarter turn takes +Y to +Z.
    #[inline(always)]
    #[must_use]
    pub fn rotate_x(self, radians: f32) -> Self {
        let ((sin, cos), [x, y, z, w]) = (sin_cos(0.5 * radians), renormalise(self.quaternion()));
        self.with_quaternion([
            x * cos + w * sin,
            y * cos + z * sin,
            z * cos - y * sin,
            w * cos - x * sin,
        ])
    }

    /// Turned about its own Y axis. A quarter turn takes +Z to +X.
    #[inline(always)]
    #[must_use]
    pub fn rotate_y(self, radians: f32) -> Self {
        let ((sin, cos), [x, y, z, w]) = (sin_cos(0.5 * radians), renormalise(self.quaternion()));
        self.with_quaternion([
            x * cos - z * sin,
            y * cos + w * sin,
            z * cos + x * sin,
            w * cos - y * sin,
        ])
    }

    /// Turned about its own Z axis. A quarter turn takes +X to +Y.
    #[inline(always)]
    #[must_use]
    pub fn rotate_z(self, radians: f32) -> Self {
        let ((sin, cos), [x, y, z, w]) = (sin_cos(0.5 * radians), renormalise(self.quaternion()));
        self.with_quaternion([
            x * cos + y * sin,
            y * cos - x * sin,
            z * cos + w * sin,
            w * cos - z * sin,
        ])
    }

    /// Turned so that [`forward`](Self::forward) points at `target`, and [`up`](Self::up) is as near to
    /// `up` as it can be. It keeps its rotation if `target` is its own position.
    #[must_use]
    pub fn look_at(self, target: Vec3, up: Vec3) -> Self {
        self.look_to(target - self.position, up)
    }

    /// As [`look_at`](Self::look_at), for a camera or a light: in glTF those face [`back`](Self::back).
    #[must_use]
    pub fn aim_camera_at(self, target: Vec3, up: Vec3) -> Self {
        self.look_to(self.position - target, up)
    }

    /// As [`look_at`](Self::look_at), along a direction of any length.
    #[must_use]
    pub fn look_to(self, direction: Vec3, up: Vec3) -> Self {
        let Some(z) = self.mirrored(direction).try_normalize() else { return self };
        let x = self.mirrored(up).normalize_or_zero().cross(z);
        let x = if x.length_squared() > 1e-10 { x.normalize() } else { z.any_orthonormal_vector() };
        self.with_rotation(normalise(Quat::from_mat3(&Mat3::from_cols(x, z.cross(x), z))))
    }

    /// A negative scale reverses every axis.
    #[inline(always)]
    fn mirrored(self, direction: Vec3) -> Vec3 {
        if self.scale < 0.0 { -direction } else { direction }
    }

    /// Where its +Z axis points, at unit length.
    #[inline(always)]
    pub fn forward(self) -> Vec3 {
        self.mirrored(self.transform_direction(Vec3::Z))
    }

    /// Where its -Z axis points, at unit length.
    #[inline(always)]
    pub fn back(self) -> Vec3 {
        -self.forward()
    }

    /// Where its +Y axis points, at unit length.
    #[inline(always)]
    pub fn up(self) -> Vec3 {
        self.mirrored(self.transform_direction(Vec3::Y))
    }

    /// Where its -Y axis points, at unit length.
    #[inline(always)]
    pub fn down(self) -> Vec3 {
        -self.up()
    }

    /// Where its +X axis points, at unit length: to the model's own left.
    #[inline(always)]
    pub fn left(self) -> Vec3 {
        self.mirrored(self.transform_direction(Vec3::X))
    }

    /// Where its -X axis points, at unit length: to the model's own right.
    #[inline(always)]
    pub fn right(self) -> Vec3 {
        -self.left()
    }

    /// A point of its own space, in the parent's.
    #[inline(always)]
    pub fn transform_point(self, point: Vec3) -> Vec3 {
        self.position + self.scale * self.transform_direction(point)
    }

    /// A direction of its own space, in the parent's. It is not scaled.
    #[inline(always)]
    pub fn transform_direction(self, direction: Vec3) -> Vec3 {
        turn(self.quaternion(), direction)
    }

    /// A rotation of its own space, in the parent's.
    #[inline(always)]
    pub fn transform_rotation(self, rotation: Quat) -> Quat {
        self.rotate(rotation).rotation
    }

    /// A scale of its own space, in the parent's.
    #[inline(always)]
    pub fn transform_scale(self, scale: f32) -> f32 {
        self.scale * scale
    }

    /// A transform of its own space, in the parent's.
    #[inline(always)]
    #[must_use]
    pub fn transform_transform(self, inner: Self) -> Self {
        Self {
            position: self.transform_point(inner.position),
            scale: self.transform_scale(inner.scale),
            rotation: self.transform_rotation(inner.rotation),
        }
    }

    /// The transform that undoes this one. It is not finite if the scale is zero.
    #[inline(always)]
    #[must_use]
    pub fn inverse(self) -> Self {
        self.inverse_transform_transform(Self::IDENTITY)
    }

    /// A point of the parent's space, in its own.
    #[inline(always)]
    pub fn inverse_transform_point(self, point: Vec3) -> Vec3 {
        self.inverse_transform_direction(point - self.position) / self.scale
    }

    /// A direction of the parent's space, in its own.
    #[inline(always)]
    pub fn inverse_transform_direction(self, direction: Vec3) -> Vec3 {
        let [x, y, z, w] = self.quaternion();
        turn([-x, -y, -z, w], direction)
    }

    /// A rotation of the parent's space, in its own.
    #[inline(always)]
    pub fn inverse_transform_rotation(self, rotation: Quat) -> Quat {
        Self::from_rotation(self.rotation.conjugate()).transform_rotation(rotation)
    }

    /// A scale of the parent's space, in its own.
    #[inline(always)]
    pub fn inverse_transform_scale(self, scale: f32) -> f32 {
        scale / self.scale
    }

    /// A transform of the parent's space, in its own.
    #[inline(always)]
    #[must_use]
    pub fn inverse_transform_transform(self, outer: Self) -> Self {
        Self {
            position: self.inverse_transform_point(outer.position),
            scale: self.inverse_transform_scale(outer.scale),
            rotation: self.inverse_transform_rotation(outer.rotation),
        }
    }
}
