//! Lists of entities that a world lends to its own routines, so that they allocate nothing.

use super::World;
use crate::entity::{Entity, EntitySet};

/// All of it is empty when it is lent.
#[derive(Default)]
pub(crate) struct Scratch {
    pub(crate) lists: [Vec<Entity>; 2],
    pub(crate) set: EntitySet,
    /// For a walk: each entity with whether those that come before it have been pushed.
    pub(crate) stack: Vec<(Entity, bool)>,
}

impl World {
    #[inline]
    pub(crate) fn scratch(&self) -> Box<Scratch> {
        self.scratch.borrow_mut().pop().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn keep_scratch(&self, mut scratch: Box<Scratch>) {
        scratch.lists.iter_mut().for_each(Vec::clear);
        scratch.set.clear();
        scratch.stack.clear();
        self.scratch.borrow_mut().push(scratch);
    }

    pub(crate) fn with_scratch<R>(&mut self, work: impl FnOnce(&mut Self, &mut Scratch) -> R) -> R {
        let mut scratch = self.scratch();
        let result = work(self, &mut scratch);
        self.keep_scratch(scratch);
        result
    }
}
