//! Checks the slots against their free list.

use super::{Entity, FREE, RESERVED, Slots};

impl Slots {
    /// Returns how many slots name a row.
    pub(crate) fn check_invariants(&self) -> usize {
        let mut is_listed = vec![false; self.slots.len()];
        for &index in &self.free {
            let again = std::mem::replace(&mut is_listed[index as usize], true);
            assert!(!again, "slot {index} is twice on the free list");
        }
        let (mut placed, mut retired) = (0, 0);
        for (index, (slot, is_listed)) in self.slots.iter().zip(is_listed).enumerate() {
            let is_spent = slot.generation > Entity::MAX_GENERATION;
            assert!(slot.generation > 0, "slot {index} would give the null id");
            assert_eq!(slot.location == FREE, is_listed || is_spent, "slot {index} is free");
            assert!(!(is_listed && is_spent), "slot {index} has no generation left to be reused");
            placed += usize::from(slot.location != FREE && slot.location != RESERVED);
            retired += usize::from(is_spent);
        }
        assert_eq!(retired, self.retired, "the count of retired slots");
        placed
    }
}
