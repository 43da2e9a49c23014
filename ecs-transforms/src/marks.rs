//! A small number per entity, for the length of one pass over a hierarchy.

use ecs_core::Entity;

/// Zero for an entity without a mark. Clearing costs as much as marking did.
#[derive(Default)]
pub(crate) struct Marks {
    by_index: Vec<u8>,
    marked: Vec<u32>,
}

impl Marks {
    #[inline]
    pub(crate) fn get(&self, entity: Entity) -> u8 {
        self.by_index.get(entity.index() as usize).copied().unwrap_or(0)
    }

    /// The entity must exist, so that its index is small.
    #[inline]
    pub(crate) fn set(&mut self, entity: Entity, mark: u8) {
        let index = entity.index() as usize;
        if index >= self.by_index.len() {
            self.by_index.resize(index + 1, 0);
        }
        if std::mem::replace(&mut self.by_index[index], mark) == 0 {
            self.marked.push(entity.index());
        }
    }

    pub(crate) fn clear(&mut self) {
        self.marked.drain(..).for_each(|index| self.by_index[index as usize] = 0);
    }
}
