//! The speed at which an object turns, as it is authored and as it runs.

use ecs_baking::prelude::*;
use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

/// How fast an entity turns about its own Y axis.
#[derive(Component, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub struct RotationSpeed {
    /// Positive is anticlockwise, seen from above.
    pub radians_per_second: f32,
}

/// Bakes to [`RotationSpeed`], on an entity that can move.
#[derive(Deserialize, Clone, Copy, Debug, PartialEq)]
pub struct RotationSpeedAuthoring {
    /// Positive is anticlockwise, seen from above.
    pub degrees_per_second: f32,
}

impl Bake for RotationSpeedAuthoring {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let entity = baker.entity(TransformUsage::DYNAMIC);
        baker.insert(
            entity,
            RotationSpeed { radians_per_second: self.degrees_per_second.to_radians() },
        );
        Ok(())
    }
}
