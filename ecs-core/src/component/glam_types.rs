//! Lets checksums read glam's types, and tells the derives that those hold no entity.

use glam::*;

use super::{StateHash, StateHasher};
use crate::entity::{MapEntities, Mapper};

macro_rules! values {
    ($(|$this:ident| $numbers:expr => $($ty:ty),*;)*) => {$($(
        impl StateHash for $ty {
            #[inline]
            fn state_hash(&self, hasher: &mut StateHasher) {
                let $this = self;
                $numbers.state_hash(hasher);
            }
        }

        impl MapEntities for $ty {
            const HOLDS_ENTITIES: bool = false;

            #[inline]
            fn map_entities(&mut self, _: Mapper<'_>) {}
        }
    )*)*};
}

values! {
    |vector| vector.to_array() =>
        Vec2, Vec3, Vec3A, Vec4, Quat, DVec2, DVec3, DVec4, DQuat,
        I8Vec2, I8Vec3, I8Vec4, I16Vec2, I16Vec3, I16Vec4, IVec2, IVec3, IVec4,
        I64Vec2, I64Vec3, I64Vec4, ISizeVec2, ISizeVec3, ISizeVec4,
        U8Vec2, U8Vec3, U8Vec4, U16Vec2, U16Vec3, U16Vec4, UVec2, UVec3, UVec4,
        U64Vec2, U64Vec3, U64Vec4, USizeVec2, USizeVec3, USizeVec4;
    |matrix| matrix.to_cols_array() =>
        Mat2, Mat3, Mat3A, Mat4, Affine2, Affine3, Affine3A, DMat2, DMat3, DMat4, DAffine2, DAffine3;
    |mask| mask.bitmask() => BVec2, BVec3, BVec3A, BVec4, BVec4A;
    |order| (*order as u8) => EulerRot;
}
