//! The entities that were despawned: in this frame, so that a playback can tell a target that another system took away
//! from one that was dead all along; and since what is local to them was last taken away.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::entity::Entity;

const FOR_FRAME: u8 = 1;
const FOR_LOCALS: u8 = 2;

/// It notes nothing until it is asked to.
#[derive(Default)]
pub(crate) struct DespawnLog {
    /// Only the main thread uses it, but does so while jobs share the storage.
    wanted: AtomicU8,
    entities: Vec<Entity>,
    pub(crate) for_locals: Vec<Entity>,
}

impl DespawnLog {
    /// Until `stop`, which comes within a frame.
    #[inline]
    pub(crate) fn start(&self) {
        self.wanted.store(self.wanted.load(Relaxed) | FOR_FRAME, Relaxed);
    }

    /// For good.
    pub(crate) fn start_for_locals(&mut self) {
        *self.wanted.get_mut() |= FOR_LOCALS;
    }

    #[inline]
    pub(crate) fn is_started(&self) -> bool {
        self.wanted.load(Relaxed) != 0
    }

    #[inline]
    pub(crate) fn stop(&mut self) {
        *self.wanted.get_mut() &= !FOR_FRAME;
        self.entities.clear();
    }

    #[inline(always)]
    pub(crate) fn note(&mut self, entities: &[Entity]) {
        match *self.wanted.get_mut() {
            0 => {}
            FOR_FRAME => self.entities.extend_from_slice(entities),
            _ => self.note_for_locals(entities),
        }
    }

    #[cold]
    fn note_for_locals(&mut self, entities: &[Entity]) {
        self.for_locals.extend_from_slice(entities);
        if *self.wanted.get_mut() & FOR_FRAME != 0 {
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
        self.for_locals.shrink_to_fit();
    }
}
