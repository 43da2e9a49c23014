//! Makes one set of slots equal to another, for snapshots.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Entities, Entity, Seal};

/// How many free ids one seal covers.
const BLOCK: usize = if cfg!(test) { 4 } else { 256 };

impl Entities {
    fn last_of_block(&self, block: usize) -> Option<Entity> {
        let index = *self.free.get((block + 1) * BLOCK - 1)?;
        Some(Entity::new(index, self.slots[index as usize].generation))
    }

    pub(super) fn drop_broken_seals(&mut self) {
        while self
            .seals
            .last()
            .is_some_and(|seal| self.last_of_block(self.seals.len() - 1) != Some(seal.last))
        {
            self.seals.pop();
        }
    }

    /// For a change at this place of the free list.
    pub(super) fn drop_seals_from(&mut self, place: usize) {
        self.seals.truncate(place / BLOCK);
    }

    /// Readies it to be copied from.
    pub(crate) fn seal(&mut self) {
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        self.drop_broken_seals();
        while let Some(last) = self.last_of_block(self.seals.len()) {
            self.seals.push(Seal { last, serial: SERIALS.fetch_add(1, Relaxed) });
        }
    }

    /// Copies what no table vouches for, given that only the slots of `moved` live entities can
    /// differ. Returns whether those are still to be copied, with `copy_live`. `source` has not changed
    /// since it, or what it is a copy of, was sealed.
    pub(crate) fn copy_from(&mut self, source: &Self, moved: usize) -> bool {
        let Self { slots, free, seals, retired, reserved, local: _, hides_local: _ } = source;
        self.drop_broken_seals();
        let last_shared = self.seals.iter().zip(seals).rposition(|(ours, theirs)| ours == theirs);
        let blocks = last_shared.map_or(0, |block| block + 1);
        let unshared = &free[blocks * BLOCK..];
        // Picking out a slot costs about as much as copying eight in a row.
        let picks = *retired + *reserved == 0 && (moved + unshared.len()) * 8 < slots.len();
        if picks {
            self.slots.truncate(slots.len());
            self.slots.extend_from_slice(&slots[self.slots.len()..]);
            unshared.iter().for_each(|&index| self.slots[index as usize] = slots[index as usize]);
        } else {
            self.slots.clone_from(slots);
        }
        self.free.truncate(blocks * BLOCK);
        self.free.extend_from_slice(unshared);
        self.seals.truncate(blocks);
        self.seals.extend_from_slice(&seals[blocks..]);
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

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.slots[..]) + size_of_val(&self.free[..])
    }
}

#[cfg(test)]
mod tests {
    use super::super::Location;
    use super::*;

    const HERE: Location = Location { table: 0, row: 0 };

    fn live(entities: &Entities) -> Vec<Entity> {
        let ids =
            (0..).zip(&*entities.slots).map(|(index, slot)| Entity::new(index, slot.generation));
        ids.filter(|&id| entities.locate(id).is_some()).collect()
    }

    /// Returns whether it passed over sealed blocks.
    fn copy(to: &mut Entities, from: &Entities) -> bool {
        let picks = to.copy_from(from, 0);
        to.copy_live(from, &live(from));
        let slots = |it: &Entities| {
            Vec::from_iter(it.slots.iter().map(|slot| (slot.generation, slot.location)))
        };
        assert_eq!((&to.free, slots(to)), (&from.free, slots(from)));
        picks
    }

    #[test]
    fn copies_that_pass_over_sealed_blocks_are_exact() {
        let mut passed_over = 0;
        for seed in 0..200 {
            let (mut random, mut world) = (fastrand::Rng::with_seed(seed), Entities::default());
            let spike = Vec::from_iter((0..200).map(|_| world.place_new(HERE)));
            world.free(&spike);
            let mut images = vec![Entities::default(); 3];
            for _ in 0..200 {
                let (image, some) = (random.usize(..3), random.choice(live(&world)));
                match (random.u8(..7), some) {
                    (0, _) => (0..random.u8(..9)).for_each(|_| _ = world.place_new(HERE)),
                    (1, Some(entity)) => world.free_one(entity),
                    (2, _) => world.free(&live(&world)),
                    (3, _) => {
                        let mut taken = Vec::from_iter(world.reusable().take(random.usize(..9)));
                        let mut unused = taken.clone();
                        random.shuffle(&mut unused);
                        world.settle(&mut taken, &unused, &[]);
                    }
                    (4, _) if !world.free.is_empty() => {
                        let next = world.upcoming_nth(random.usize(..world.free.len().min(12)));
                        let dead = Entity::new(next.index(), (next.generation() - 1).max(1));
                        assert!(!world.reserve_again(dead) || world.place_reserved(&[dead], HERE));
                    }
                    (5, _) if images[image].index_bound() > 0 => {
                        passed_over += usize::from(copy(&mut world, &images[image]))
                    }
                    _ => {
                        world.seal();
                        passed_over += usize::from(copy(&mut images[image], &world));
                    }
                }
            }
        }
        assert!(passed_over > 1000, "only {passed_over} copies made use of seals");
    }
}
