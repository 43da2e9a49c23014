//! The entities that were despawned in this frame, so that a playback can tell a target
//! that another system took away from one that was dead all along.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::entity::Entity;

/// It lasts for at most a frame, and notes nothing until it is started.
#[derive(Default)]
pub(crate) struct DespawnLog {
    /// Only the main thread uses it, but does so while jobs share the storage.
    started: AtomicBool,
    entities: Vec<Entity>,
}

impl DespawnLog {
    #[inline]
    pub(crate) fn start(&self) {
        self.started.store(true, Relaxed);
    }

    #[inline]
    pub(crate) fn is_started(&self) -> bool {
        self.started.load(Relaxed)
    }

    #[inline]
    pub(crate) fn stop(&mut self) {
        *self.started.get_mut() = false;
        self.entities.clear();
    }

    #[inline(always)]
    pub(crate) fn note(&mut self, entities: &[Entity]) {
        if *self.started.get_mut() {
            self.entities.extend_from_slice(entities);
        }
    }

    pub(crate) fn entities(&self) -> &[Entity] {
        &self.entities
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.entities.truncate(len);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.entities.shrink_to_fit();
    }
}
