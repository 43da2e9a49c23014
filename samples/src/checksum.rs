//! One number for the state of a world's transforms, to compare runs by.

use std::fmt;

use ecs_core::prelude::*;
use ecs_transforms::LocalToWorld;
use xxhash_rust::xxh3::Xxh3;

/// A hash of the bits and the order of all world matrices. It prints as `checksum <hex>`, which is
/// the last line of a sample's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checksum(pub u64);

impl Checksum {
    /// Covers every `LocalToWorld`, those of prefabs and disabled entities too.
    pub fn of(world: &mut World) -> Self {
        let mut hasher = Xxh3::new();
        for matrix in &world.query::<&LocalToWorld, (IncludePrefabs, IncludeDisabled)>() {
            hasher.update(matrix.0.to_cols_array().map(f32::to_le_bytes).as_flattened());
        }
        Self(hasher.digest())
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "checksum {:016x}", self.0)
    }
}
