//! The transform that every contestant rotates.

use glam::{Quat, Vec3};

#[derive(Clone, Copy)]
pub struct LocalTransform {
    pub position: Vec3,
    pub scale: f32,
    pub rotation: Quat,
}

impl LocalTransform {
    /// Turns about the local Y axis by `angle` radians.
    #[inline]
    #[must_use]
    pub fn rotate_y(self, angle: f32) -> Self {
        Self {
            rotation: self.rotation * Quat::from_rotation_y(angle),
            ..self
        }
    }
}
