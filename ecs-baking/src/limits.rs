//! How much one bake may take on.

use crate::diagnostics::error::{BakeError, BakeErrorKind};

/// The sizes past which a bake is refused. Change a field of the default, and pass it to
/// [`Bakery::with_limits`](crate::Bakery::with_limits).
///
/// ```
/// # use ecs_baking::prelude::*;
/// use ecs_baking::{BakeErrorKind, Limits};
///
/// let mut limits = Limits::default();
/// limits.nodes = 2; // for levels that players upload
/// let gltf = br#"{"asset": {"version": "2.0"}, "nodes": [{}, {}, {}]}"#;
/// let error = Bakery::new().with_limits(limits).bake_bytes(gltf).unwrap_err();
/// assert_eq!(error.kind(), BakeErrorKind::TooLarge);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The bytes of one file. The default is 2 GiB.
    pub file_bytes: usize,
    /// The nodes and GPU instances of all files together, and in one file the meshes, the scenes or
    /// any other such list. The default is 10 million.
    pub nodes: usize,
    /// The files that are read as prefabs. The default is 10,000.
    pub prefab_files: usize,
    /// The members of all linked entity groups together. The default is 50 million.
    pub linked_entities: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_bytes: 2 << 30,
            nodes: 10_000_000,
            prefab_files: 10_000,
            linked_entities: 50_000_000,
        }
    }
}

/// Refuses a `count` of `things` that is above `limit`.
pub(crate) fn check(count: usize, limit: usize, things: &str) -> Result<(), BakeError> {
    if count > limit {
        return Err(BakeErrorKind::TooLarge.because(format!("past the limit of {limit} {things}")));
    }
    Ok(())
}
