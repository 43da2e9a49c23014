//! The way in to the invariant checker, for property tests and fuzzers.

use super::World;

impl World {
    /// Waits for all jobs, and panics if the storage contradicts itself. It looks at every entity.
    #[doc(hidden)]
    #[track_caller]
    pub fn check_invariants(&self) {
        self.kernel.wait_all();
        self.kernel.storage().check_invariants(self.kernel.version);
    }
}
