//! Lets checksums read glam's types, and tells the derives that those hold no entity.

use glam::*;

use super::frozen;
use crate::entity::{MapEntities, Mapper};

macro_rules! values {
    ($(|$this:ident, $hasher:ident| $read:expr => $($ty:ty),*;)*) => {$($(
        frozen! { for $ty: |$this, $hasher| $read; }

        impl MapEntities for $ty {
            const HOLDS_ENTITIES: bool = false;

            #[inline]
            fn map_entities(&mut self, _: Mapper<'_>) {}
        }
    )*)*};
}

values! {
    |floats, hasher| hasher.write_floats(floats.as_ref()) =>
        Vec2, Vec3, Vec3A, Vec4, Quat, Mat2, Mat3, Mat4;
    |vector, hasher| vector.to_array().state_hash(hasher) =>
        DVec2, DVec3, DVec4, DQuat,
        I8Vec2, I8Vec3, I8Vec4, I16Vec2, I16Vec3, I16Vec4, IVec2, IVec3, IVec4,
        I64Vec2, I64Vec3, I64Vec4, ISizeVec2, ISizeVec3, ISizeVec4,
        U8Vec2, U8Vec3, U8Vec4, U16Vec2, U16Vec3, U16Vec4, UVec2, UVec3, UVec4,
        U64Vec2, U64Vec3, U64Vec4, USizeVec2, USizeVec3, USizeVec4;
    |matrix, hasher| hasher.write_floats(&matrix.to_cols_array()) =>
        Mat3A, Affine2, Affine3, Affine3A;
    |matrix, hasher| matrix.to_cols_array().state_hash(hasher) =>
        DMat2, DMat3, DMat4, DAffine2, DAffine3;
    |mask, hasher| mask.bitmask().state_hash(hasher) => BVec2, BVec3, BVec3A, BVec4, BVec4A;
    |order, hasher| (*order as u8).state_hash(hasher) => EulerRot;
}
