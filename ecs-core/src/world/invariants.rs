//! The way in to the invariant checker, for property tests and fuzzers.

use super::World;

/// Waits for all jobs, and panics if the storage contradicts itself. It looks at every entity.
#[track_caller]
#[inline]
pub fn check_invariants(world: &World) {
    world.core.wait_all();
    world.core.storage().check_invariants(world.core.version());
}
