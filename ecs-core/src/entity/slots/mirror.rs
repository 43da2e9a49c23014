//! Makes one set of slots equal to another, for snapshots.

use super::{Entities, Entity};

impl Entities {
    /// Copies what no table vouches for, given that only the slots of `moved` live entities can
    /// differ. Returns whether those are still to be copied, with `copy_live`.
    pub(crate) fn copy_from(&mut self, source: &Self, moved: usize) -> bool {
        let Self { slots, free, retired, reserved } = source;
        // Picking out a slot costs about as much as copying eight in a row.
        let picks = *retired + *reserved == 0 && (moved + free.len()) * 8 < slots.len();
        if picks {
            self.slots.truncate(slots.len());
            self.slots.extend_from_slice(&slots[self.slots.len()..]);
            free.iter().for_each(|&index| self.slots[index as usize] = slots[index as usize]);
        } else {
            self.slots.clone_from(slots);
        }
        self.free.clone_from(free);
        (self.retired, self.reserved) = (*retired, *reserved);
        picks
    }

    pub(crate) fn copy_live(&mut self, source: &Self, entities: &[Entity]) {
        for index in entities.iter().map(|entity| entity.index() as usize) {
            self.slots[index] = source.slots[index];
        }
    }

    /// The ids that the next entities will reuse, in that order.
    pub(crate) fn reusable(&self) -> impl Iterator<Item = Entity> {
        let id = |&index: &u32| Entity::new(index, self.slots[index as usize].generation);
        self.free.iter().rev().map(id)
    }
}
