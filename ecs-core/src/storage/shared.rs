//! Stores each value of a shared component once per world.
//!
//! Tables hold the values. This index only finds an equal one, and forgets a value when its last
//! table goes.

mod invariants;

use std::any::TypeId;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::component::{AnyValue, ComponentType};

#[derive(Clone)]
pub(crate) struct SharedValue {
    pub(super) ty: &'static ComponentType,
    hash: u64,
    value: Arc<AnyValue>,
}

/// The shared values that one entity is given at once.
pub(super) type SharedValues = SmallVec<[SharedValue; 2]>;

impl SharedValue {
    /// `value` must be a `ty`.
    pub(super) fn new(ty: &'static ComponentType, hash: u64, value: Arc<AnyValue>) -> Self {
        assert_eq!((*value).type_id(), ty.id());
        Self { ty, hash, value }
    }

    pub(crate) fn get(&self) -> &AnyValue {
        &*self.value
    }

    /// Equal values have one address. Never write through it.
    pub(super) fn address(&self) -> *mut u8 {
        Arc::as_ptr(&self.value).cast::<u8>().cast_mut()
    }
}

#[derive(Default)]
pub(super) struct SharedIndex {
    by_hash: FxHashMap<(TypeId, u64), SmallVec<[SharedValue; 1]>>,
    /// The address of each value with each table that has it. Their order reaches no result.
    holders: BTreeSet<(usize, u32)>,
}

impl SharedIndex {
    /// The stored value that equals `value`, or else its hash. Runs the user's `Hash` and `Eq`.
    pub(super) fn find(&self, ty: &ComponentType, value: &AnyValue) -> Result<SharedValue, u64> {
        let hooks = ty.shared.as_ref().expect("only shared values are looked up");
        let hash = (hooks.hash)(value);
        let mut candidates = self.by_hash.get(&(ty.id(), hash)).into_iter().flatten();
        candidates.find(|other| (hooks.eq)(other.get(), value)).cloned().ok_or(hash)
    }

    /// The stored value that equals `value`, or else `value` itself.
    pub(super) fn intern(&self, ty: &'static ComponentType, value: Box<AnyValue>) -> SharedValue {
        match self.find(ty, &*value) {
            Ok(equal) => {
                // If this panicked after the return, the result would leak.
                drop(value);
                equal
            }
            Err(hash) => SharedValue::new(ty, hash, value.into()),
        }
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.by_hash.shrink_to_fit();
    }

    /// The tables that have the value at `address`.
    pub(super) fn tables_of(&self, address: *mut u8) -> impl Iterator<Item = u32> {
        self.holders
            .range((address.addr(), 0)..=(address.addr(), u32::MAX))
            .map(|&(_, table)| table)
    }

    pub(super) fn retain(&mut self, value: &SharedValue, table: u32) {
        let bucket = self.by_hash.entry((value.ty.id(), value.hash)).or_default();
        if bucket.iter().all(|other| other.address() != value.address()) {
            bucket.push(value.clone());
        }
        self.holders.insert((value.address().addr(), table));
    }

    /// Runs no destructor, since the caller still holds `value`.
    pub(super) fn release(&mut self, value: &SharedValue, table: u32) {
        self.holders.remove(&(value.address().addr(), table));
        if self.tables_of(value.address()).next().is_none() {
            let key = (value.ty.id(), value.hash);
            let bucket = self.by_hash.get_mut(&key).expect("the value was retained");
            bucket.retain(|other| other.address() != value.address());
            if bucket.is_empty() {
                self.by_hash.remove(&key);
            }
        }
    }
}
