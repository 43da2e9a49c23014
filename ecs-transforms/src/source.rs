//! The two components that propagation takes local matrices from.
//!
//! Every way to an entity's world matrix goes through these functions, so all give the same bits.

use ecs_core::QueryFilter;
use ecs_core::prelude::*;
use glam::{Mat4, Vec4};

use crate::custom::CustomMatrix;
use crate::{LocalMatrix, LocalToWorld, LocalTransform, PostTransformMatrix};

pub(crate) trait Source: LocalMatrix {
    /// The entities that it places, for a query that writes `LocalToWorld`.
    type InCharge: QueryFilter;
    /// The same, for any query.
    type Placed: QueryFilter;

    /// `above` times the local matrix.
    fn under(&self, above: &Mat4) -> Mat4;
}

impl Source for LocalTransform {
    type InCharge = (Absent<CustomMatrix>, WriteGroups);
    type Placed = Stock;

    /// Leaves out the products with the last row, which is always that of the identity.
    #[inline(always)]
    fn under(&self, above: &Mat4) -> Mat4 {
        let turn = |[x, y, z]: [f32; 3]| -> Vec4 {
            above.x_axis * x + above.y_axis * y + above.z_axis * z
        };
        let [x, y, z] = self.axes();
        Mat4::from_cols(turn(x), turn(y), turn(z), turn(self.position.to_array()) + above.w_axis)
    }
}

impl Source for CustomMatrix {
    type InCharge = ();
    type Placed = Custom;

    #[inline(always)]
    fn under(&self, above: &Mat4) -> Mat4 {
        *above * self.local_matrix()
    }
}

/// A `LocalTransform` that no member of the write group overrides.
pub(crate) type Stock = (
    With<LocalTransform>,
    WithAspect<&'static mut LocalToWorld>,
    Absent<CustomMatrix>,
    WriteGroups,
);
pub(crate) type Custom = (With<CustomMatrix>, With<LocalToWorld>);

#[inline(always)]
pub(crate) fn local_matrix(
    transform: &impl LocalMatrix,
    post: Option<&PostTransformMatrix>,
) -> Mat4 {
    match post {
        None => transform.local_matrix(),
        Some(post) => transform.local_matrix() * post.0,
    }
}

#[inline(always)]
pub(crate) fn world_matrix(
    above: &Mat4,
    transform: &impl Source,
    post: Option<&PostTransformMatrix>,
) -> Mat4 {
    match post {
        None => transform.under(above),
        Some(_) => *above * local_matrix(transform, post),
    }
}
