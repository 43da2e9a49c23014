//! As much of a claim as the pool's fences look at.

use std::any::TypeId;

pub(crate) type Resource = u8;

pub(crate) struct Claim {
    pub(crate) resource: Resource,
    pub(crate) write: bool,
}

impl Claim {
    pub(crate) fn key(&self) -> (TypeId, Resource) {
        (TypeId::of::<()>(), self.resource)
    }
}
