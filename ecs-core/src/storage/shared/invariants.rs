//! Checks the index of shared values against the tables that hold them.

use std::collections::BTreeMap;

use super::{SharedIndex, SharedValue};

impl SharedIndex {
    /// `held` yields each shared value of each table. It runs no `Hash` or `Eq` of the user's.
    pub(in super::super) fn check_invariants<'a>(
        &self,
        held: impl Iterator<Item = &'a SharedValue>,
    ) {
        let mut holders = BTreeMap::new();
        held.for_each(|value| *holders.entry(value.address()).or_insert(0) += 1);
        for (key, bucket) in &self.by_hash {
            assert!(!bucket.is_empty(), "the shared index has an empty bucket");
            for (value, tables) in bucket {
                assert_eq!((value.ty.id(), value.hash), *key, "a `{}` is misfiled", value.ty);
                let found = holders.remove(&value.address());
                assert_eq!(found, Some(*tables), "the tables that hold a `{}`", value.ty);
            }
        }
        assert!(holders.is_empty(), "a table holds a shared value that the index lacks");
    }
}
