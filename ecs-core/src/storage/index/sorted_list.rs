//! A sorted list in blocks, so that a change moves little, a walk reads memory in order, and neither allocates.

use std::cmp::Ordering;
use std::iter::{Chain, Flatten};
use std::slice::Iter;

use smallvec::SmallVec;

const MOST_IN_BLOCK: usize = 128;

/// A list of one item allocates nothing. No block is empty, unless it is the only one.
#[derive(Clone)]
pub(super) struct SortedList<T>(SmallVec<[SmallVec<[T; 1]>; 1]>);

/// A block, and a place in it or just past it.
pub(super) type Place = (usize, usize);

impl<T> Default for SortedList<T> {
    fn default() -> Self {
        Self(SmallVec::from_buf([SmallVec::new()]))
    }
}

impl<T> SortedList<T> {
    pub(super) fn is_empty(&self) -> bool {
        self.0[0].is_empty()
    }

    /// Whether it has memory that is worth keeping.
    pub(super) fn has_memory(&self) -> bool {
        self.0[0].spilled()
    }

    pub(super) fn end(&self) -> Place {
        (self.0.len() - 1, self.0[self.0.len() - 1].len())
    }

    /// The place of the first item that is not `is_before`.
    #[inline]
    pub(super) fn find(&self, is_before: impl Fn(&T) -> bool) -> Place {
        let block = self.0[..self.0.len() - 1]
            .partition_point(|block| block.last().is_some_and(&is_before));
        (block, self.0[block].partition_point(is_before))
    }

    #[inline]
    pub(super) fn insert(&mut self, item: T, order: impl Fn(&T, &T) -> Ordering) {
        let (block, place) = self.find(|other| order(other, &item).is_lt());
        self.0[block].insert(place, item);
        if self.0[block].len() == MOST_IN_BLOCK {
            let mut second = SmallVec::with_capacity(MOST_IN_BLOCK);
            second.extend(self.0[block].drain(MOST_IN_BLOCK / 2..));
            self.0.insert(block + 1, second);
        }
    }

    /// Removes the item that `order` finds equal. Blocks that have run low are joined.
    #[inline]
    pub(super) fn remove(&mut self, order: impl Fn(&T) -> Ordering) {
        let (block, place) = self.find(|other| order(other).is_lt());
        if self.0[block].get(place).is_some_and(|item| order(item).is_eq()) {
            self.0[block].remove(place);
        }
        let first = block.saturating_sub(1);
        if let Some([a, b]) = self.0.get(first..first + 2)
            && (a.len() + b.len() < MOST_IN_BLOCK / 4 || a.is_empty() || b.is_empty())
        {
            let second = self.0.remove(first + 1);
            self.0[first].extend(second);
        }
    }

    /// The items from one place to another. There are none if the second comes first.
    #[inline]
    pub(super) fn between(&self, from: Place, to: Place) -> Items<'_, T> {
        match to.max(from) {
            to if to.0 == from.0 => chained(&self.0[to.0][from.1..to.1], &[], &[]),
            to => {
                chained(&self.0[from.0][from.1..], &self.0[from.0 + 1..to.0], &self.0[to.0][..to.1])
            }
        }
    }

    #[inline]
    pub(super) fn iter(&self) -> Items<'_, T> {
        chained(&self.0[0], &self.0[1..], &[])
    }
}

pub type Items<'a, T> = Chain<Chain<Iter<'a, T>, Flatten<Iter<'a, SmallVec<[T; 1]>>>>, Iter<'a, T>>;

#[inline]
pub(super) fn chained<'a, T>(
    first: &'a [T],
    blocks: &'a [SmallVec<[T; 1]>],
    last: &'a [T],
) -> Items<'a, T> {
    first.iter().chain(blocks.iter().flatten()).chain(last)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_holds_what_a_tree_would_as_it_grows_and_shrinks() {
        let (mut random, mut list, mut model) =
            (fastrand::Rng::with_seed(3), SortedList::default(), BTreeSet::new());
        for step in 0..if cfg!(miri) { 500 } else { 30_000 } {
            let (item, grows) = (random.u16(..1000), step / 7500 % 2 == 0);
            if random.u8(..100) < if grows { 80 } else { 1 } {
                model.insert(item).then(|| list.insert(item, u16::cmp));
            } else {
                model.remove(&item);
                list.remove(|other| other.cmp(&item));
            }
            if step % 50 == 0 {
                let [low, high] = [random.u16(..1000), random.u16(..1000)];
                let found = list.between(list.find(|it| *it < low), list.find(|it| *it < high));
                assert!(found.rev().eq(model.iter().filter(|it| (low..high).contains(it)).rev()));
                assert!(list.iter().eq(&model) && list.is_empty() == model.is_empty());
            }
        }
    }
}
