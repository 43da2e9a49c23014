//! A set of living entities that is cheap to fill and to empty.

use super::Entity;

/// A bit for each slot, so it must not be asked about a dead entity whose slot a member has.
#[derive(Clone, Default)]
pub(crate) struct EntitySet {
    words: Vec<u64>,
    /// The words that may have a bit.
    used: Vec<u32>,
}

impl EntitySet {
    #[inline]
    pub(crate) fn contains(&self, entity: Entity) -> bool {
        let index = entity.key();
        self.words.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 != 0)
    }

    /// Whether it is new. The entity must have had a row, so that its index is small.
    #[inline]
    pub(crate) fn insert(&mut self, entity: Entity) -> bool {
        let (place, bit) = (entity.key() / 64, 1 << (entity.key() % 64));
        if place >= self.words.len() {
            self.words.resize(place + 1, 0);
        }
        let old = self.words[place];
        self.words[place] |= bit;
        if old == 0 && self.used.len() <= self.words.len() {
            self.used.push(place as u32);
        } else if old == 0 {
            self.list_used();
        }
        old & bit == 0
    }

    /// For a set whose words have emptied and filled again and again.
    #[cold]
    fn list_used(&mut self) {
        self.used.clear();
        self.used.extend(0..self.words.len() as u32);
        self.used.retain(|&place| self.words[place as usize] != 0);
        self.words.resize(self.words.len().max(2 * self.used.len()), 0);
    }

    /// Whether it was there.
    #[inline]
    pub(crate) fn remove(&mut self, entity: Entity) -> bool {
        let was_there = self.contains(entity);
        if was_there {
            self.words[entity.key() / 64] &= !(1 << (entity.key() % 64));
        }
        was_there
    }

    pub(crate) fn clear(&mut self) {
        self.used.drain(..).for_each(|place| self.words[place as usize] = 0);
    }
}

/// As a save keeps it, without local entities.
#[cfg(feature = "serde")]
impl EntitySet {
    pub(crate) fn save(&self) -> Vec<u64> {
        let mut words = Vec::from_iter(self.words.iter().map(|word| word & (u64::MAX / 3)));
        words.truncate(words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1));
        words
    }

    pub(crate) fn load(words: Vec<u64>) -> Self {
        let mut set = Self { words, used: Vec::new() };
        set.list_used();
        set
    }
}
