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
    ///
    /// See [`from_xyz`](Self::from_xyz) for an example.
    #[inline]
    #[doc(alias = "from_translation")]
    pub const fn from_position(position: Vec3) -> Self {
        Self::IDENTITY.with_position(position)
    }

    /// Only a position, by its coordinates.
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let boulder = LocalTransform::from_xyz(4.0, 0.0, 1.0).with_scale(3.0);
    /// assert_eq!(boulder.scale, 3.0);
    /// assert_eq!(boulder.position, LocalTransform::from_position(Vec3::new(4.0, 0.0, 1.0)).position);
    /// ```
    #[inline]
    pub const fn from_xyz(x: f32, y: f32, z: f32) -> Self {
        Self::from_position(Vec3::new(x, y, z))
    }

    /// Only a rotation.
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let about_turn = Quat::from_rotation_y(std::f32::consts::PI);
    /// let guard = LocalTransform::from_rotation(about_turn).with_position(Vec3::X);
    /// assert!(guard.forward().abs_diff_eq(Vec3::NEG_Z, 1e-6));
    /// assert_eq!(guard.with_rotation(Quat::IDENTITY).forward(), Vec3::Z);
    /// ```
    #[inline]
    pub const fn from_rotation(rotation: Quat) -> Self {
        Self::IDENTITY.with_rotation(rotation)
    }

    /// Only a scale.
    ///
    /// See [`apply_scale`](Self::apply_scale) for an example.
    #[inline]
    pub const fn from_scale(scale: f32) -> Self {
        Self::IDENTITY.with_scale(scale)
    }

    /// The nearest to any affine matrix: its last column, its longest axis as the scale, and the
    /// rotation of its axes. The scale is negative if the matrix mirrors.
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let from_physics = Mat4::from_translation(Vec3::new(1.0, 2.0, 3.0));
    /// let barrel = LocalTransform::from_matrix(from_physics);
    /// assert_eq!(barrel.position, Vec3::new(1.0, 2.0, 3.0));
    /// assert_eq!(barrel.to_matrix(), from_physics);
    /// ```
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
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let plank = Mat4::from_scale(Vec3::new(4.0, 0.1, 1.0));
    /// assert_eq!(LocalTransform::try_from_matrix(plank), None); // it needs a `PostTransformMatrix`
    /// ```
    pub fn try_from_matrix(matrix: Mat4) -> Option<Self> {
        let nearest = Self::from_matrix(matrix);
        let axes_agree = Mat3::from_mat4(nearest.to_matrix())
            .abs_diff_eq(Mat3::from_mat4(matrix), TOLERANCE * nearest.scale.abs());
        (axes_agree && matrix.is_finite() && matrix.row(3).abs_diff_eq(Vec4::W, TOLERANCE))
            .then_some(nearest)
    }

    /// Translate * rotate * scale, for column vectors.
    ///
    /// See [`from_matrix`](Self::from_matrix) for an example.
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
    ///
    /// See [`from_rotation`](Self::from_rotation) for an example.
    #[inline]
    #[must_use = "it returns a new transform: assign that to the old one"]
    pub const fn with_position(self, position: Vec3) -> Self {
        Self { position, ..self }
    }

    /// With another rotation.
    ///
    /// See [`from_rotation`](Self::from_rotation) for an example.
    #[inline]
    #[must_use = "it returns a new transform: assign that to the old one"]
    pub const fn with_rotation(self, rotation: Quat) -> Self {
        Self { rotation, ..self }
    }

    /// With another scale.
    ///
    /// See [`from_xyz`](Self::from_xyz) for an example.
    #[inline]
    #[must_use = "it returns a new transform: assign that to the old one"]
    pub const fn with_scale(self, scale: f32) -> Self {
        Self { scale, ..self }
    }

    /// Moved by `offset`, along the parent's axes.
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let car = LocalTransform::from_xyz(1.0, 0.0, 0.0);
    /// let driven = car.translate(car.forward() * 5.0);
    /// assert_eq!(driven.position, Vec3::new(1.0, 0.0, 5.0));
    /// ```
    #[inline(always)]
    #[must_use = "it returns a new transform: assign that to the old one"]
    pub fn translate(self, offset: Vec3) -> Self {
        self.with_position(self.position + offset)
    }

    /// With the scale multiplied by `factor`.
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let balloon = LocalTransform::from_scale(2.0).apply_scale(1.5);
    /// assert_eq!(balloon.scale, 3.0);
    /// ```
    #[inline(always)]
    #[must_use = "it returns a new transform: assign that to the old one"]
    pub fn apply_scale(self, factor: f32) -> Self {
        self.with_scale(self.scale * factor)
    }

    /// Turned about its own axes by a unit quaternion.
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let roll = Quat::from_axis_angle(Vec3::Z, std::f32::consts::PI);
    /// let plane = LocalTransform::IDENTITY.rotate(roll);
    /// assert!(plane.up().abs_diff_eq(Vec3::NEG_Y, 1e-6));
    /// ```
    #[inline(always)]
    #[must_use = "it returns a new transform: assign that to the old one"]
    pub fn rotate(self, rotation: Quat) -> Self {
        self.with_quaternion(renormalise(multiply(self.quaternion(), rotation.to_array())))
    }

    /// Turned about its own X axis. A quarter turn takes +Y to +Z.
    ///
    /// See [`rotate_y`](Self::rotate_y) for an example.
    #[inline(always)]
    #[must_use = "it returns a new transform: assign that to the old one"]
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
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let guard = LocalTransform::IDENTITY;
    /// let turned = guard.rotate_y(std::f32::consts::FRAC_PI_2);
    /// assert!(turned.forward().abs_diff_eq(guard.left(), 1e-6));
    /// ```
    #[inline(always)]
    #[must_use = "it returns a new transform: assign that to the old one"]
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
    ///
    /// See [`rotate_y`](Self::rotate_y) for an example.
    #[inline(always)]
    #[must_use = "it returns a new transform: assign that to the old one"]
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
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let intruder = Vec3::new(9.0, 0.0, 1.0);
    /// let turret = LocalTransform::from_xyz(0.0, 0.0, 1.0).look_at(intruder, Vec3::Y);
    /// assert!(turret.forward().abs_diff_eq(Vec3::X, 1e-6));
    /// ```
    #[must_use = "it returns a new transform: assign that to the old one"]
    pub fn look_at(self, target: Vec3, up: Vec3) -> Self {
        self.look_to(target - self.position, up)
    }

    /// As [`look_at`](Self::look_at), for a camera or a light: in glTF those face [`back`](Self::back).
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let camera = LocalTransform::from_xyz(10.0, 0.0, 0.0).aim_camera_at(Vec3::ZERO, Vec3::Y);
    /// assert!(camera.back().abs_diff_eq(Vec3::NEG_X, 1e-6));
    /// ```
    #[must_use = "it returns a new transform: assign that to the old one"]
    pub fn aim_camera_at(self, target: Vec3, up: Vec3) -> Self {
        self.look_to(self.position - target, up)
    }

    /// As [`look_at`](Self::look_at), along a direction of any length.
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let velocity = Vec3::new(30.0, 0.0, 40.0);
    /// let arrow = LocalTransform::IDENTITY.look_to(velocity, Vec3::Y);
    /// assert!(arrow.forward().abs_diff_eq(Vec3::new(0.6, 0.0, 0.8), 1e-6));
    /// ```
    #[must_use = "it returns a new transform: assign that to the old one"]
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
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let hero = LocalTransform::IDENTITY;
    /// let (ahead, strafe) = (2.0, 1.0);
    /// let step = hero.forward() * ahead + hero.right() * strafe;
    /// assert_eq!(step, Vec3::new(-1.0, 0.0, 2.0));
    /// ```
    #[inline(always)]
    pub fn forward(self) -> Vec3 {
        self.mirrored(self.transform_direction(Vec3::Z))
    }

    /// Where its -Z axis points, at unit length.
    ///
    /// See [`forward`](Self::forward) for an example.
    #[inline(always)]
    pub fn back(self) -> Vec3 {
        -self.forward()
    }

    /// Where its +Y axis points, at unit length.
    ///
    /// See [`forward`](Self::forward) for an example.
    #[inline(always)]
    pub fn up(self) -> Vec3 {
        self.mirrored(self.transform_direction(Vec3::Y))
    }

    /// Where its -Y axis points, at unit length.
    ///
    /// See [`forward`](Self::forward) for an example.
    #[inline(always)]
    pub fn down(self) -> Vec3 {
        -self.up()
    }

    /// Where its +X axis points, at unit length: to the model's own left.
    ///
    /// See [`forward`](Self::forward) for an example.
    #[inline(always)]
    pub fn left(self) -> Vec3 {
        self.mirrored(self.transform_direction(Vec3::X))
    }

    /// Where its -X axis points, at unit length: to the model's own right.
    ///
    /// See [`forward`](Self::forward) for an example.
    #[inline(always)]
    pub fn right(self) -> Vec3 {
        -self.left()
    }

    /// A point of its own space, in the parent's.
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let tank = LocalTransform::from_xyz(10.0, 0.0, 0.0).with_scale(2.0);
    /// let muzzle = Vec3::new(0.0, 1.0, 3.0);
    /// let shot_from = tank.transform_point(muzzle);
    /// assert_eq!(shot_from, Vec3::new(10.0, 2.0, 6.0));
    /// assert_eq!(tank.inverse_transform_point(shot_from), muzzle);
    /// ```
    #[inline(always)]
    pub fn transform_point(self, point: Vec3) -> Vec3 {
        self.position + self.scale * self.transform_direction(point)
    }

    /// A direction of its own space, in the parent's. It is not scaled.
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let ship = LocalTransform::IDENTITY.look_to(Vec3::X, Vec3::Y);
    /// let thrust = ship.transform_direction(Vec3::Z);
    /// assert!(thrust.abs_diff_eq(Vec3::X, 1e-6));
    /// let headwind = ship.inverse_transform_direction(Vec3::NEG_X);
    /// assert!(headwind.abs_diff_eq(Vec3::NEG_Z, 1e-6));
    /// ```
    #[inline(always)]
    pub fn transform_direction(self, direction: Vec3) -> Vec3 {
        turn(self.quaternion(), direction)
    }

    /// A rotation of its own space, in the parent's.
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let hull = LocalTransform::IDENTITY.rotate_y(0.5);
    /// let turret = Quat::from_rotation_y(0.25);
    /// let aim = hull.transform_rotation(turret);
    /// assert!(aim.abs_diff_eq(Quat::from_rotation_y(0.75), 1e-6));
    /// assert!(hull.inverse_transform_rotation(aim).abs_diff_eq(turret, 1e-6));
    /// ```
    #[inline(always)]
    pub fn transform_rotation(self, rotation: Quat) -> Quat {
        self.rotate(rotation).rotation
    }

    /// A scale of its own space, in the parent's.
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let giant = LocalTransform::from_scale(4.0);
    /// assert_eq!(giant.transform_scale(0.5), 2.0); // the radius of his collider
    /// assert_eq!(giant.inverse_transform_scale(2.0), 0.5);
    /// ```
    #[inline(always)]
    pub fn transform_scale(self, scale: f32) -> f32 {
        self.scale * scale
    }

    /// A transform of its own space, in the parent's.
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let horse = LocalTransform::from_xyz(10.0, 0.0, 0.0);
    /// let saddle = LocalTransform::from_xyz(0.0, 2.0, 0.0);
    /// let rider = horse.transform_transform(saddle);
    /// assert_eq!(rider.position, Vec3::new(10.0, 2.0, 0.0));
    /// assert_eq!(horse.inverse_transform_transform(rider), saddle);
    /// ```
    #[inline(always)]
    #[must_use = "it returns a new transform: assign that to the old one"]
    pub fn transform_transform(self, inner: Self) -> Self {
        Self {
            position: self.transform_point(inner.position),
            scale: self.transform_scale(inner.scale),
            rotation: self.transform_rotation(inner.rotation),
        }
    }

    /// The transform that undoes this one. It is not finite if the scale is zero.
    ///
    /// ```
    /// # use ecs_transforms::prelude::*;
    /// let camera = LocalTransform::from_xyz(0.0, 0.0, 5.0);
    /// let view = camera.inverse().to_matrix();
    /// assert_eq!(view.transform_point3(Vec3::ZERO), Vec3::new(0.0, 0.0, -5.0));
    /// ```
    #[inline(always)]
    #[must_use = "it returns a new transform: assign that to the old one"]
    pub fn inverse(self) -> Self {
        self.inverse_transform_transform(Self::IDENTITY)
    }

    /// A point of the parent's space, in its own.
    ///
    /// See [`transform_point`](Self::transform_point) for an example.
    #[inline(always)]
    pub fn inverse_transform_point(self, point: Vec3) -> Vec3 {
        self.inverse_transform_direction(point - self.position) / self.scale
    }

    /// A direction of the parent's space, in its own.
    ///
    /// See [`transform_direction`](Self::transform_direction) for an example.
    #[inline(always)]
    pub fn inverse_transform_direction(self, direction: Vec3) -> Vec3 {
        let [x, y, z, w] = self.quaternion();
        turn([-x, -y, -z, w], direction)
    }

    /// A rotation of the parent's space, in its own.
    ///
    /// See [`transform_rotation`](Self::transform_rotation) for an example.
    #[inline(always)]
    pub fn inverse_transform_rotation(self, rotation: Quat) -> Quat {
        Self::from_rotation(self.rotation.conjugate()).transform_rotation(rotation)
    }

    /// A scale of the parent's space, in its own.
    ///
    /// See [`transform_scale`](Self::transform_scale) for an example.
    #[inline(always)]
    pub fn inverse_transform_scale(self, scale: f32) -> f32 {
        scale / self.scale
    }

    /// A transform of the parent's space, in its own.
    ///
    /// See [`transform_transform`](Self::transform_transform) for an example.
    #[inline(always)]
    #[must_use = "it returns a new transform: assign that to the old one"]
    pub fn inverse_transform_transform(self, outer: Self) -> Self {
        Self {
            position: self.inverse_transform_point(outer.position),
            scale: self.inverse_transform_scale(outer.scale),
            rotation: self.inverse_transform_rotation(outer.rotation),
        }
    }
}
