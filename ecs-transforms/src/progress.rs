//! What one update has found out about each entity that has children.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use ecs_core::Entity;

#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// Its matrix was given in the first walk, or starts it.
    First,
    /// Its matrix is given in the second walk.
    Second,
    /// The second walk reaches neither it nor any ancestor.
    Still,
}

const STEPS: u8 = 3;

/// A byte per entity index, which all threads share. A byte that was set in one parallel loop is
/// relied on only in later ones, or else only saves work, so `Relaxed` is enough.
#[derive(Clone, Default)]
pub(crate) struct Progress {
    bytes: Arc<[AtomicU8]>,
    /// The byte of the first step. Each update takes new ones, and so need not clear the old.
    base: u8,
    /// The indices of local entities count down from the highest. This wraps them around to the first bytes.
    locals: u32,
}

impl Progress {
    /// Forgets everything, and makes room for so many entities that are not local, and so many that are.
    pub(crate) fn restart(&mut self, bound: usize, locals: u32) {
        let bound = bound + locals as usize;
        self.locals = locals;
        if self.bytes.len() < bound {
            self.bytes = (0..bound + bound / 4).map(|_| AtomicU8::new(0)).collect();
        }
        if self.base > u8::MAX - 2 * STEPS {
            self.bytes.iter().for_each(|byte| byte.store(0, Relaxed));
            self.base = 0;
        }
        self.base += STEPS;
    }

    #[inline(always)]
    fn place(&self, entity: Entity) -> usize {
        entity.index().wrapping_add(self.locals) as usize
    }

    #[inline(always)]
    pub(crate) fn is(&self, entity: Entity, step: Step) -> bool {
        let byte = self.bytes.get(self.place(entity));
        byte.is_some_and(|byte| byte.load(Relaxed) == self.base + step as u8)
    }

    /// Whether the entity has a new matrix, once both walks are done.
    #[inline(always)]
    pub(crate) fn is_placed(&self, entity: Entity) -> bool {
        let byte = self.bytes.get(self.place(entity));
        byte.is_some_and(|byte| byte.load(Relaxed).wrapping_sub(self.base) <= Step::Second as u8)
    }

    #[inline(always)]
    pub(crate) fn is_known(&self, entity: Entity) -> bool {
        self.bytes.get(self.place(entity)).is_some_and(|byte| byte.load(Relaxed) >= self.base)
    }

    /// The entity must exist.
    #[inline(always)]
    pub(crate) fn set(&self, entity: Entity, step: Step) {
        self.bytes[self.place(entity)].store(self.base + step as u8, Relaxed);
    }
}
