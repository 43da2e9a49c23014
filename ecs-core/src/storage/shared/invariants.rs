//! Checks the index of shared values against the tables that hold them.

use std::collections::BTreeSet;

use super::{SharedIndex, SharedValue};

impl SharedIndex {
    /// `held` yields each shared value of each table, with its id. It runs no `Hash` or `Eq` of the user's.
    pub(in super::super) fn check_invariants<'a>(
        &self,
        held: impl Iterator<Item = (&'a SharedValue, u32)>,
    ) {
        let held = BTreeSet::from_iter(held.map(|(value, table)| (value.address().addr(), table)));
        assert!(held == self.holders, "the shared index lists other tables than hold the values");
        let mut addresses = BTreeSet::from_iter(held.iter().map(|&(address, _)| address));
        for (key, bucket) in &self.by_hash {
            assert!(!bucket.is_empty(), "the shared index has an empty bucket");
            for value in bucket {
                assert_eq!((value.ty.id(), value.hash), *key, "a `{}` is misfiled", value.ty);
                assert!(
                    addresses.remove(&value.address().addr()),
                    "no table holds a `{}`",
                    value.ty
                );
            }
        }
        assert!(addresses.is_empty(), "a table holds a shared value that the index lacks");
    }
}
