//! The line of history that a world is on.
//!
//! A restore winds the version back, so a version alone does not name a state. Each restore
//! therefore starts a new *branch*, and a branch and a version together do.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How many earlier branches are remembered. To forget one only makes a copy skip less.
const REMEMBERED: usize = 64;

/// A version of one branch. The default lies on no lineage.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moment {
    pub(crate) branch: u64,
    pub(crate) version: u64,
}

/// The branches that lead to a state, oldest first, each with the last version that does.
#[derive(Default)]
pub(crate) struct Lineage {
    past: Vec<Moment>,
    /// The branch that is still growing. A snapshot's lineage has none.
    branch: u64,
}

fn new_branch() -> u64 {
    static BRANCHES: AtomicU64 = AtomicU64::new(1);
    BRANCHES.fetch_add(1, Relaxed)
}

impl Lineage {
    pub(super) fn new() -> Self {
        Self { past: Vec::new(), branch: new_branch() }
    }

    #[inline]
    pub(crate) fn branch(&self) -> u64 {
        self.branch
    }

    fn end_of(&self, branch: u64) -> Option<u64> {
        if branch == self.branch && branch != 0 {
            return Some(u64::MAX);
        }
        self.past.iter().rfind(|end| end.branch == branch).map(|end| end.version)
    }

    pub(crate) fn includes(&self, moment: Moment) -> bool {
        self.end_of(moment.branch).is_some_and(|end| moment.version <= end)
    }

    /// The last version that a world and a snapshot have in common, or zero.
    pub(crate) fn common_version(&self, snapshot: &Self) -> u64 {
        let shared = |end: &Moment| Some(self.end_of(end.branch)?.min(end.version));
        snapshot.past.iter().rev().find_map(shared).unwrap_or(0)
    }

    /// Becomes the lineage of a snapshot that holds all of `world`'s writes up to `version`.
    pub(crate) fn end_at(&mut self, world: &Self, version: u64) {
        self.past.clear();
        self.past.extend(&world.past[world.past.len().saturating_sub(REMEMBERED - 1)..]);
        self.past.push(Moment { branch: world.branch, version });
    }

    /// Becomes the lineage of a world that goes on from `snapshot`, and returns the version at which that
    /// was taken, if it ever was.
    pub(super) fn branch_off(&mut self, snapshot: &Self) -> Option<u64> {
        self.past.clone_from(&snapshot.past);
        self.branch = new_branch();
        Some(self.past.last()?.version)
    }
}
