//! Checks the slots against their free list.

use super::{Entities, Entity, NO_TABLE, RESERVED, free_at};

impl Entities {
    /// Returns how many slots name a row.
    #[inline]
    pub(crate) fn check_invariants(&self) -> usize {
        let mut is_listed = vec![false; self.slots.len()];
        for (place, &index) in self.free.iter().enumerate() {
            assert_eq!(
                self.slots[index as usize].location,
                free_at(place),
                "slot {index} is listed"
            );
            let again = std::mem::replace(&mut is_listed[index as usize], true);
            assert!(!again, "slot {index} is twice on the free list");
        }
        let (mut placed, mut retired, mut reserved) = (0, 0, 0);
        for (index, (slot, is_listed)) in self.slots.iter().zip(is_listed).enumerate() {
            let is_spent = slot.generation > Entity::MAX_GENERATION;
            assert!(slot.generation > 0, "slot {index} would give the null id");
            let is_free = slot.location.table == NO_TABLE && slot.location != RESERVED;
            assert_eq!(is_free, is_listed || is_spent, "slot {index} is free");
            assert!(!(is_listed && is_spent), "slot {index} has no generation left to be reused");
            placed += usize::from(slot.location.table != NO_TABLE);
            reserved += usize::from(slot.location == RESERVED);
            retired += usize::from(is_spent);
        }
        assert_eq!(retired, self.retired, "the count of retired slots");
        assert_eq!(reserved, self.reserved, "the count of reserved slots");
        placed + self.shown_local().map_or(0, Self::check_invariants)
    }
}
