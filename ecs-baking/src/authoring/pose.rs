//! Authored transforms, and their split into a `LocalTransform` and a `PostTransformMatrix`.

use ecs_transforms::{LocalToWorld, LocalTransform, PostTransformMatrix};
use glam::{Mat3, Mat4, Quat, Vec3, Vec4};

/// How far from uniform a scale may be, as a share of its size. Exporters leave noise of 1e-7.
const TOLERANCE: f32 = 1e-5;

/// The rotation at unit length, if it has a length. glam's own way adds the squares in an order
/// that depends on the processor, which changes the last bit.
pub(crate) fn normalise(rotation: Quat) -> Option<Quat> {
    let [x, y, z, w] = rotation.to_array();
    let factor = ((x * x + z * z) + (y * y + w * w)).sqrt().recip();
    (factor.is_finite() && factor > 0.0).then(|| rotation * factor)
}

/// An affine transform: `stretch` first, then `rotation`, then `position`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pose {
    pub(crate) position: Vec3,
    pub(crate) rotation: Quat,
    /// Scale, mirroring and shear.
    pub(crate) stretch: Mat3,
}

impl Pose {
    pub(crate) const IDENTITY: Self =
        Self { position: Vec3::ZERO, rotation: Quat::IDENTITY, stretch: Mat3::IDENTITY };

    /// `None` if the matrix is not affine. A mirror is put on the X axis, unless it is uniform.
    pub(crate) fn from_matrix(matrix: Mat4) -> Option<Self> {
        let axes = Mat3::from_mat4(matrix);
        let rotation = match LocalTransform::try_from_matrix(matrix) {
            Some(uniform) => uniform.rotation,
            None => {
                let sign = if axes.determinant() < 0.0 { -1.0 } else { 1.0 };
                LocalToWorld(Mat4 { x_axis: sign * matrix.x_axis, ..matrix }).rotation()
            }
        };
        let pose = Self::with_axes(matrix.w_axis.truncate(), rotation, axes);
        matrix.row(3).abs_diff_eq(Vec4::W, TOLERANCE).then_some(pose)
    }

    fn with_axes(position: Vec3, rotation: Quat, axes: Mat3) -> Self {
        Self { position, rotation, stretch: Mat3::from_quat(rotation).transpose() * axes }
    }

    /// Undoes [`split`](Self::split).
    pub(crate) fn join(local: LocalTransform, post: Option<PostTransformMatrix>) -> Self {
        let post = post.map_or(Mat4::IDENTITY, |post| post.0);
        let position = local.transform_point(post.w_axis.truncate());
        Self { position, rotation: local.rotation, stretch: Mat3::from_mat4(post) * local.scale }
    }

    pub(crate) fn matrix(&self) -> Mat4 {
        let axes = Mat3::from_quat(self.rotation) * self.stretch;
        Mat4 { w_axis: self.position.extend(1.0), ..Mat4::from_mat3(axes) }
    }

    /// With [`NON_UNIFORM_SCALE`](crate::TransformUsage::NON_UNIFORM_SCALE), `always_post` is set.
    pub(crate) fn split(&self, always_post: bool) -> (LocalTransform, Option<PostTransformMatrix>) {
        let (Self { position, rotation, stretch }, scale) = (*self, self.stretch.x_axis.x);
        if !always_post && stretch.abs_diff_eq(Mat3::IDENTITY * scale, TOLERANCE * scale.abs()) {
            (LocalTransform { position, rotation, scale }, None)
        } else {
            let post = PostTransformMatrix(Mat4::from_mat3(stretch));
            (LocalTransform { position, rotation, scale: 1.0 }, Some(post))
        }
    }
}

/// Where something is in the world.
#[derive(Clone, Copy)]
pub(crate) struct WorldPose {
    pub(crate) matrix: Mat4,
    /// The product of the rotations above. A mirror or a shear hides it in `matrix`.
    rotation: Quat,
}

impl WorldPose {
    pub(crate) const ORIGIN: Self = Self { matrix: Mat4::IDENTITY, rotation: Quat::IDENTITY };

    pub(crate) fn then(&self, local: &Pose) -> Self {
        // As in `normalise`, glam's product would depend on the processor.
        let product =
            LocalTransform::from_rotation(self.rotation).transform_rotation(local.rotation);
        let rotation = normalise(product).unwrap_or(Quat::IDENTITY);
        Self { matrix: self.matrix * local.matrix(), rotation }
    }

    pub(crate) fn pose(&self) -> Pose {
        Pose::with_axes(self.matrix.w_axis.truncate(), self.rotation, Mat3::from_mat4(self.matrix))
    }
}
