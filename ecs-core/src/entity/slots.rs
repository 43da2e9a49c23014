//! Hands out ids and maps each live one to its row.
//!
//! A slot is free, reserved (its id is out but has no row yet) or placed. Freeing raises the
//! generation; a slot that has run out of generations is never used again.
//!
//! Local entities have a second list of slots, so that they take no id from the others. Their indices lie past the end of
//! the first, and only a lookup that has missed there comes to it.

mod invariants;
mod local;
mod mirror;
#[cfg(feature = "serde")]
pub(super) mod saved;

use super::Entity;
use crate::util::block_vec::BlockVec;

/// Where an entity's components are.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Location {
    pub(crate) table: u32,
    pub(crate) row: u32,
}

/// The table of a slot without a row. A free slot has its place in the free list for a row.
const NO_TABLE: u32 = u32::MAX;
const RESERVED: Location = Location { table: NO_TABLE, row: u32::MAX };

const fn free_at(place: usize) -> Location {
    Location { table: NO_TABLE, row: place as u32 }
}

#[derive(Clone, Copy)]
struct Slot {
    generation: u32,
    location: Location,
}

impl Slot {
    #[inline(always)]
    fn is_reserved_for(self, entity: Entity) -> bool {
        self.generation == entity.generation() && self.location == RESERVED
    }
}

const FRESH: Slot = Slot { generation: 1, location: RESERVED };

/// Names the free list up to the end of one block. Lists with equal seals are equal that far, with
/// their slots.
#[derive(Clone, Copy, PartialEq)]
struct Seal {
    /// The last id of the block. To take any id takes this one first, and it comes back as another.
    last: Entity,
    /// No other seal in the process has it.
    serial: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Entities {
    slots: BlockVec<Slot>,
    /// The last one is reused first.
    free: Vec<u32>,
    /// What snapshots know of each full block of `free`, from the first on.
    seals: Vec<Seal>,
    retired: usize,
    reserved: usize,
    local: Option<Box<Entities>>,
    /// Whether local entities seem not to exist.
    pub(crate) hides_local: bool,
}

/// The slots, for reading.
#[derive(Clone, Copy)]
pub(crate) struct SlotList<'a>(&'a [Slot]);

impl SlotList<'_> {
    /// Where the slot of an id is, or would be.
    #[inline(always)]
    pub(crate) fn address(self, entity: Entity) -> *const u8 {
        self.0.as_ptr().wrapping_add(entity.index() as usize).cast()
    }

    /// As `Entities::locate`, except that an id without a row may give a table that cannot exist.
    #[inline(always)]
    pub(crate) fn peek(self, entity: Entity) -> Option<Location> {
        let slot = self.0.get(entity.index() as usize)?;
        (slot.generation == entity.generation()).then_some(slot.location)
    }
}

impl Entities {
    /// The most entities in a world.
    pub(crate) const LIMIT: usize = i32::MAX as usize;

    /// How many ids have rows.
    pub(crate) fn len(&self) -> usize {
        self.len_without_local() + self.shown_local().map_or(0, Self::len_without_local)
    }

    pub(crate) fn len_without_local(&self) -> usize {
        self.slots.len() - self.free.len() - self.retired - self.reserved
    }

    /// A bound above every live index that is not local.
    pub(crate) fn index_bound(&self) -> usize {
        self.slots.len()
    }

    #[inline(always)]
    pub(crate) fn list(&self) -> SlotList<'_> {
        SlotList(&self.slots)
    }

    #[inline]
    pub(crate) fn locate(&self, entity: Entity) -> Option<Location> {
        let Some(slot) = self.slots.get(entity.index() as usize) else {
            return self.locate_local(entity);
        };
        (slot.generation == entity.generation() && slot.location.table != NO_TABLE)
            .then_some(slot.location)
    }

    /// Where the slot of an id is, or would be.
    #[inline(always)]
    pub(crate) fn address(&self, entity: Entity) -> *const u8 {
        self.list().address(entity)
    }

    #[inline]
    pub(crate) fn is_reserved(&self, entity: Entity) -> bool {
        match self.slots.get(entity.index() as usize) {
            Some(slot) => slot.is_reserved_for(entity),
            None => self.is_reserved_local(entity),
        }
    }

    /// Makes room for `count` more ids.
    #[track_caller]
    pub(crate) fn make_room(&mut self, count: usize) {
        let new = self.check_room(count);
        self.slots.reserve(new);
    }

    /// As `make_room`, and returns the memory of the slots that are new.
    #[track_caller]
    pub(crate) fn room_for_new(&mut self, count: usize) -> *const [impl Sized + use<>] {
        let new = self.check_room(count);
        self.slots.reserve(new)
    }

    /// Panics unless there can be `count` more ids. Returns how many new slots they take.
    #[track_caller]
    fn check_room(&self, count: usize) -> usize {
        let new = count.saturating_sub(self.free.len());
        assert!(
            new <= Self::LIMIT - self.slots.len(),
            "cannot make room for {count} more entities: a world holds at most {}",
            Self::LIMIT
        );
        new
    }

    /// A new id, for the row at `location`.
    #[inline(always)]
    pub(crate) fn place_new(&mut self, location: Location) -> Entity {
        match self.free.pop() {
            Some(index) => reuse(&mut self.slots, index, location),
            None => {
                if self.slots.len() == Self::LIMIT {
                    self.make_room(1);
                }
                self.slots.push(Slot { location, ..FRESH });
                Entity::new(self.slots.len() as u32 - 1, FRESH.generation)
            }
        }
    }

    /// The ids that the next `count` calls of `reserve` will give, if there is room for them.
    #[cfg_attr(not(feature = "serde"), expect(dead_code))]
    pub(crate) fn upcoming(&self, count: usize) -> Option<Vec<Entity>> {
        let reused = self.free.iter().rev().map(|&index| (index, self.slots[index as usize]));
        let new = (self.slots.len()..Self::LIMIT).map(|index| (index as u32, FRESH));
        let ids = reused.chain(new).map(|(index, slot)| Entity::new(index, slot.generation));
        (count <= self.free.len() + Self::LIMIT - self.slots.len())
            .then(|| ids.take(count).collect())
    }

    /// One of the ids that `upcoming` lists.
    #[inline]
    pub(crate) fn upcoming_nth(&self, nth: usize) -> Entity {
        match self.free.iter().nth_back(nth) {
            Some(&index) => Entity::new(index, self.slots[index as usize].generation),
            None => Entity::new(
                (self.slots.len() + self.check_room(nth + 1) - 1) as u32,
                FRESH.generation,
            ),
        }
    }

    /// The `nth` for which `upcoming_nth` gives an id with this index.
    pub(crate) fn upcoming_place(&self, entity: Entity) -> Option<usize> {
        let index = entity.index() as usize;
        let Some(slot) = self.slots.get(index) else {
            return (index - self.slots.len()).checked_add(self.free.len());
        };
        let place = slot.location.row as usize;
        (self.free.get(place) == Some(&entity.index())).then(|| self.free.len() - 1 - place)
    }

    /// Appends `count` new ids that have no rows yet.
    pub(crate) fn reserve_many(&mut self, count: usize, ids: &mut Vec<Entity>) {
        self.take_many(count, ids, |_| RESERVED);
        self.reserved += count;
    }

    /// As `place`, for ids that were reserved. It changes nothing, and returns false, if one is not or
    /// comes twice.
    #[inline]
    #[must_use]
    pub(crate) fn place_reserved(&mut self, entities: &[Entity], first: Location) -> bool {
        if entities.first().is_some_and(|first| first.is_local()) {
            return self.with_local(entities, |slots, ids| slots.place_reserved(ids, first));
        }
        for (nth, &entity) in entities.iter().enumerate() {
            let slot = self.slots.get_mut(entity.index() as usize);
            let Some(slot) = slot.filter(|it| it.is_reserved_for(entity)) else {
                entities[..nth].iter().for_each(|&placed| self.place_one(placed, RESERVED));
                return false;
            };
            slot.location = Location { row: first.row + nth as u32, ..first };
        }
        self.reserved -= entities.len();
        true
    }

    /// Notes that so many reserved ids are about to get their rows through `place_one`.
    #[inline]
    pub(crate) fn end_reservations(&mut self, count: usize) {
        self.reserved -= count;
    }

    /// Frees those of `entities` that are reserved. They stay dead.
    pub(crate) fn release(&mut self, entities: &[Entity]) {
        for &entity in entities.iter().rev() {
            if entity.is_local() {
                self.with_local(&[entity], Self::release);
            } else if self.is_reserved(entity) {
                self.reserved -= 1;
                self.free_one(entity);
            }
        }
    }

    /// Reserves as many ids as `taken` has. Then it frees the `unused` ones, which the program has not
    /// seen, such that the last comes out next, and releases the `abandoned` ones.
    pub(crate) fn settle(
        &mut self,
        taken: &mut Vec<Entity>,
        unused: &[Entity],
        abandoned: &[Entity],
    ) {
        let count = taken.len();
        taken.clear();
        self.reserve_many(count, taken);
        // These come back as they were, so that would not show later.
        self.drop_broken_seals();
        for &entity in unused {
            if self.is_reserved(entity) {
                self.reserved -= 1;
                self.place_one(entity, free_at(self.free.len()));
                self.free.push(entity.index());
            }
        }
        self.release(abandoned);
    }

    /// Reserves the id of a dead entity again, unless its slot has gone to another since.
    pub(crate) fn reserve_again(&mut self, entity: Entity) -> bool {
        if entity.is_local() {
            return self.with_local(&[entity], |slots, ids| slots.reserve_again(ids[0]));
        }
        let Some(&Slot { generation, location }) = self.slots.get(entity.index() as usize) else {
            return false;
        };
        let is_free = location.table == NO_TABLE
            && self.free.get(location.row as usize) == Some(&entity.index());
        if !is_free || generation <= FRESH.generation || generation - 1 != entity.generation() {
            return false;
        }
        self.drop_seals_from(location.row as usize);
        self.free.swap_remove(location.row as usize);
        if let Some(&moved) = self.free.get(location.row as usize) {
            self.slots[moved as usize].location = location;
        }
        self.slots[entity.index() as usize] =
            Slot { generation: entity.generation(), location: RESERVED };
        self.reserved += 1;
        true
    }

    /// Appends `count` new ids, for the rows from `first` on.
    pub(crate) fn place_many(&mut self, count: usize, first: Location, ids: &mut Vec<Entity>) {
        self.take_many(count, ids, |nth| Location { row: first.row + nth as u32, ..first });
    }

    /// Appends the ids that `count` calls of `place_new` would give.
    fn take_many(
        &mut self,
        count: usize,
        ids: &mut Vec<Entity>,
        location: impl Fn(usize) -> Location,
    ) {
        self.make_room(count);
        ids.reserve(count);
        let (reused, slots) = (count.min(self.free.len()), &mut *self.slots);
        let kept = self.free.len() - reused;
        let freed = self.free[kept..].iter().rev().enumerate();
        ids.extend(freed.map(|(nth, &index)| reuse(slots, index, location(nth))));
        self.free.truncate(kept);
        let new = self.slots.len()..self.slots.len() + count - reused;
        self.slots.extend_with(new.len(), |nth| Slot { location: location(reused + nth), ..FRESH });
        ids.extend(new.map(|index| Entity::new(index as u32, FRESH.generation)));
    }

    /// Records that `entities` now fill the rows from `first` on.
    #[inline]
    pub(crate) fn place(&mut self, entities: &[Entity], first: Location) {
        if entities.first().is_some_and(|first| first.is_local()) {
            return self.with_local(entities, |slots, ids| slots.place(ids, first));
        }
        let slots = &mut *self.slots;
        for (entity, row) in entities.iter().zip(first.row..) {
            slots[entity.index() as usize].location = Location { table: first.table, row };
        }
    }

    #[inline(always)]
    pub(crate) fn place_one(&mut self, entity: Entity, location: Location) {
        match self.slots.get_mut(entity.index() as usize) {
            Some(slot) => slot.location = location,
            None => self.place_local(entity, location),
        }
    }

    #[inline(always)]
    pub(crate) fn free_one(&mut self, entity: Entity) {
        let Some(slot) = self.slots.get_mut(entity.index() as usize) else {
            return self.free_local(entity);
        };
        *slot = Slot { generation: entity.generation() + 1, location: free_at(self.free.len()) };
        if entity.generation() < Entity::MAX_GENERATION {
            self.free.push(entity.index());
        } else {
            self.retired += 1;
        }
    }

    /// Frees live ids, such that the first of them is the first to be reused.
    #[inline]
    pub(crate) fn free(&mut self, entities: &[Entity]) {
        if entities.first().is_some_and(|first| first.is_local()) {
            return self.with_local(entities, Self::free);
        }
        let (slots, kept, mut highest) = (&mut *self.slots, self.free.len(), 0);
        self.free.extend(entities.iter().rev().enumerate().map(|(nth, entity)| {
            highest |= entity.generation() + 1;
            slots[entity.index() as usize] =
                Slot { generation: entity.generation() + 1, location: free_at(kept + nth) };
            entity.index()
        }));
        if highest > Entity::MAX_GENERATION {
            self.free.truncate(kept);
            entities.iter().rev().for_each(|&entity| self.free_one(entity));
        }
    }

    /// Slots stay, because their generations keep old ids dead.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.slots.shrink_to_fit();
        self.free.shrink_to_fit();
        self.drop_broken_seals();
        self.seals.shrink_to_fit();
        self.local.iter_mut().for_each(|local| local.shrink_to_fit());
    }
}

#[inline]
fn reuse(slots: &mut [Slot], index: u32, location: Location) -> Entity {
    let slot = &mut slots[index as usize];
    slot.location = location;
    Entity::new(index, slot.generation)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_that_runs_out_of_generations_is_never_reused() {
        let here = Location { table: 0, row: 0 };
        let mut slots = Entities::default();
        let first = slots.place_new(RESERVED);
        slots.free(&[first]);
        slots.slots[0].generation = Entity::MAX_GENERATION;
        let last = slots.place_new(RESERVED);
        slots.place(&[last], here);
        assert_eq!(slots.locate(last), Some(here));
        assert!(!last.is_placeholder());

        slots.free(&[last]);
        let next = slots.place_new(RESERVED);
        slots.place(&[next], here);
        assert_eq!((next.index(), slots.len()), (1, 1));
        for dead in [first, last, Entity::NULL, Entity::new(0, Entity::MAX_GENERATION + 1)] {
            assert_eq!(slots.locate(dead), None);
        }
    }
}
