//! The slots, as a save keeps them.

use serde::{Deserialize, Serialize};

use super::{Entities, Entity, RESERVED, Slot, free_at};
use crate::util::numbers::Numbers;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SavedIds {
    /// That of each slot.
    generations: Numbers,
    /// The index of each entity of the save, rising.
    indices: Numbers,
    /// The last one is reused first.
    free: Numbers,
}

/// The generations and the free list.
pub(crate) struct SlotsCopy(Vec<u32>, Vec<u32>);

impl SlotsCopy {
    pub(crate) fn of(slots: &Entities) -> Self {
        Self(slots.slots.iter().map(|slot| slot.generation).collect(), slots.free.clone())
    }

    /// `entities` are in the order of their indices.
    pub(crate) fn save(self, entities: &[Entity]) -> SavedIds {
        let indices = Numbers::new(entities.iter().map(|entity| entity.index()));
        SavedIds { generations: Numbers::new(self.0), indices, free: Numbers::new(self.1) }
    }
}

impl SavedIds {
    /// The ids of the entities, and slots in which those are reserved. `None` if the lists contradict each other.
    pub(crate) fn read(&self) -> Option<(Vec<Entity>, Entities)> {
        let (generations, indices) = (self.generations.read::<u32>()?, self.indices.read::<u32>()?);
        let is_sound = generations.len() <= Entities::LIMIT
            && generations.iter().all(|it| (1..=Entity::MAX_GENERATION + 1).contains(it))
            && indices.is_sorted_by(|a, b| a < b);
        is_sound.then_some(())?;
        let mut is_claimed =
            Vec::from_iter(generations.iter().map(|&it| it > Entity::MAX_GENERATION));
        let retired = is_claimed.iter().filter(|&&it| it).count();
        let mut slots = Entities { free: self.free.read()?, retired, ..Entities::default() };
        slots.slots.extend_with(generations.len(), |index| Slot {
            generation: generations[index],
            location: if is_claimed[index] { free_at(0) } else { RESERVED },
        });
        for &index in indices.iter().chain(&slots.free) {
            (!std::mem::replace(is_claimed.get_mut(index as usize)?, true)).then_some(())?;
        }
        for (place, &index) in slots.free.iter().enumerate() {
            slots.slots[index as usize].location = free_at(place);
        }
        slots.reserved = generations.len() - retired - slots.free.len();
        let id = |index: u32| Entity::new(index, generations[index as usize]);
        // What the save has left out counts as despawned.
        slots.release(&Vec::from_iter((0..).zip(is_claimed).filter(|it| !it.1).map(|it| id(it.0))));
        Some((indices.into_iter().map(id).collect(), slots))
    }
}

impl Entities {
    /// Takes the place of its slots, none of which has a row. Those of local entities stay.
    pub(crate) fn go_on_from(&mut self, saved: Self) {
        assert_eq!(self.len_without_local(), 0, "a row would lose its slot");
        *self = Self { local: self.local.take(), hides_local: self.hides_local, ..saved };
    }
}
