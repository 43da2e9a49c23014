//! As much of a claim as the pool's fences look at.

use std::any::TypeId;

pub(crate) type AccessKind = u8;

pub(crate) struct Claim {
    pub(crate) kind: AccessKind,
    pub(crate) write: bool,
}

impl Claim {
    pub(crate) fn key(&self) -> (TypeId, AccessKind) {
        (TypeId::of::<()>(), self.kind)
    }
}
