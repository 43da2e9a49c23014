//! Passes vectors to crates that have other types for them.

use mint::IntoMint;

/// Turns a vector, quaternion or matrix into that of another version of glam, of nalgebra or of any crate with a `mint`
/// feature, and back. The bits stay the same.
///
/// ```
/// use ecs_transforms::prelude::*;
///
/// # mod other { pub type Vec3 = mint::Vector3<f32>; }
/// let theirs: other::Vec3 = Vec3::new(1.0, 2.0, 3.0).convert();
/// let ours: Vec3 = theirs.convert();
/// assert_eq!(ours.z, 3.0);
/// ```
pub trait Convert: IntoMint {
    /// The same value as a `T`.
    fn convert<T: From<Self::MintType>>(self) -> T {
        T::from(self.into())
    }
}

impl<T: IntoMint> Convert for T {}
