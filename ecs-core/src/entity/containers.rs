//! Rewrites the ids in the parts of a standard container, given a function for one part.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, PoisonError, RwLock};

use smallvec::SmallVec;

use super::Entity;

/// Gives the id that replaces another.
pub(crate) type Mapper<'a> = &'a mut dyn FnMut(Entity) -> Entity;

/// Rewrites the entity ids in a `T`.
pub type MapFn<T> = fn(&mut T, Mapper<'_>);

/// A type that holds `T`s, as its type argument number `ARGUMENT`.
pub trait Container<T: ?Sized, const ARGUMENT: usize> {
    /// Applies `part` to each of them.
    fn map_each(&mut self, part: MapFn<T>, map: Mapper<'_>);
}

macro_rules! in_place {
    ($([$($generics:tt)*] $ty:ty: $argument:literal $parts:ident,)*) => {$(
        impl<T, $($generics)*> Container<T, $argument> for $ty {
            #[inline]
            fn map_each(&mut self, part: MapFn<T>, map: Mapper<'_>) {
                self.$parts().for_each(|item| part(item, map));
            }
        }
    )*};
}
in_place!(
    [] [T]: 0 iter_mut,
    [const N: usize] [T; N]: 0 iter_mut,
    [] Option<T>: 0 iter_mut,
    [E] Result<T, E>: 0 iter_mut,
    [] Vec<T>: 0 iter_mut,
    [] VecDeque<T>: 0 iter_mut,
    [] LinkedList<T>: 0 iter_mut,
    [K] BTreeMap<K, T>: 1 values_mut,
    [K, S] HashMap<K, T, S>: 1 values_mut,
);

impl<T: ?Sized> Container<T, 0> for Box<T> {
    #[inline]
    fn map_each(&mut self, part: MapFn<T>, map: Mapper<'_>) {
        part(self, map);
    }
}

impl<T, E> Container<E, 1> for Result<T, E> {
    fn map_each(&mut self, part: MapFn<E>, map: Mapper<'_>) {
        self.as_mut().err().into_iter().for_each(|error| part(error, map));
    }
}

impl<T> Container<T, 0> for Reverse<T> {
    fn map_each(&mut self, part: MapFn<T>, map: Mapper<'_>) {
        part(&mut self.0, map);
    }
}

macro_rules! guarded {
    ($($ty:ident: |$this:ident| $value:expr;)*) => {$(
        impl<T: ?Sized> Container<T, 0> for $ty<T> {
            fn map_each(&mut self, part: MapFn<T>, map: Mapper<'_>) {
                let $this = self;
                part($value, map);
            }
        }
    )*};
}
guarded!(
    RefCell: |cell| cell.get_mut();
    Mutex: |lock| lock.get_mut().unwrap_or_else(PoisonError::into_inner);
    RwLock: |lock| lock.get_mut().unwrap_or_else(PoisonError::into_inner);
);

/// An id decides where an item sits in these, so they are rebuilt.
macro_rules! rebuilt {
    ($([$($generics:tt)*] $ty:ty: $item:ty $(, $key:tt)?;)*) => {$(
        impl<$($generics)*> Container<T, 0> for $ty {
            fn map_each(&mut self, part: MapFn<T>, map: Mapper<'_>) {
                let mapped = |mut item: $item| {
                    part(&mut item $(.$key)?, map);
                    item
                };
                *self = std::mem::take(self).into_iter().map(mapped).collect();
            }
        }
    )*};
}
rebuilt!(
    [T: Ord] BTreeSet<T>: T;
    [T: Ord] BinaryHeap<T>: T;
    [T: Ord, V] BTreeMap<T, V>: (T, V), 0;
    [T: Eq + Hash, S: BuildHasher + Default] HashSet<T, S>: T;
);

/// Where several keys become one, as ids that become null do, the entry whose key had the highest
/// ids stays. The order of the hashes plays no part.
impl<K: Eq + Hash, V, S: BuildHasher> Container<K, 0> for HashMap<K, V, S> {
    fn map_each(&mut self, part: MapFn<K>, map: Mapper<'_>) {
        let mapped = |(mut key, value): (K, V)| {
            let mut former = SmallVec::<[Entity; 2]>::new();
            part(&mut key, &mut |entity| {
                former.push(entity);
                map(entity)
            });
            (former, (key, value))
        };
        let mut entries: Vec<_> = self.drain().map(mapped).collect();
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        self.extend(entries.into_iter().map(|(_, entry)| entry));
    }
}
