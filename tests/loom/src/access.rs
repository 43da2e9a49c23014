//! As much of an access as the pool's `Dependencies` look at.

use std::any::TypeId;

pub(crate) type AccessKind = u8;

pub(crate) struct AccessItem {
    pub(crate) kind: AccessKind,
    pub(crate) write: bool,
}

impl AccessItem {
    pub(crate) fn key(&self) -> (TypeId, AccessKind) {
        (TypeId::of::<()>(), self.kind)
    }
}
