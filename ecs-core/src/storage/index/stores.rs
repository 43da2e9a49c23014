//! The two ways to find entities by key: by hash, and in order.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::Bound;

use rustc_hash::FxHashMap;

use super::sorted_list::{Items, SortedList, chained};
use crate::entity::Entity;

/// What the lists of a store hold.
#[allow(missing_docs, reason = "it is not for users")]
pub trait Entries {
    type Entry;

    fn entity(entry: &Self::Entry) -> Entity;
}

impl<K> Entries for Hashed<K> {
    type Entry = Entity;

    #[inline(always)]
    fn entity(entry: &Entity) -> Entity {
        *entry
    }
}

impl<K, O> Entries for Ordered<K, O> {
    type Entry = (K, Entity);

    #[inline(always)]
    fn entity(entry: &(K, Entity)) -> Entity {
        entry.1
    }
}

/// Entities by key. Those with equal keys are in the order of their ids.
#[allow(missing_docs, reason = "it is not for users")]
pub trait Store<K>: Default + Clone + Send + Sync + 'static + Entries {
    fn are_equal(a: &K, b: &K) -> bool;
    fn insert(&mut self, key: &K, entity: Entity);
    fn remove(&mut self, key: &K, entity: Entity);
    fn holders(&self, key: &K, visit: &mut dyn FnMut(Entity));
    /// Only a store with an order visits any.
    fn each_in_order(&self, _visit: impl FnMut(Entity)) {}
}

/// A store that can be asked for a `Q`: its key, or what that borrows as.
#[allow(missing_docs, reason = "it is not for users")]
pub trait Find<Q: ?Sized>: Entries {
    fn find(&self, key: &Q) -> Items<'_, Self::Entry>;
}

/// The store of `#[index]`.
#[derive(Clone)]
pub struct Hashed<K> {
    lists: FxHashMap<K, SortedList<Entity>>,
    /// Emptied lists, for their memory.
    spare: Vec<SortedList<Entity>>,
}

impl<K> Default for Hashed<K> {
    fn default() -> Self {
        Self { lists: FxHashMap::default(), spare: Vec::new() }
    }
}

impl<K: Eq + Hash + Clone + Send + Sync + 'static> Store<K> for Hashed<K> {
    #[inline]
    fn are_equal(a: &K, b: &K) -> bool {
        a == b
    }

    fn insert(&mut self, key: &K, entity: Entity) {
        match self.lists.get_mut(key) {
            Some(list) => list,
            None => self.lists.entry(key.clone()).or_insert(self.spare.pop().unwrap_or_default()),
        }
        .insert(entity, Entity::cmp);
    }

    fn remove(&mut self, key: &K, entity: Entity) {
        let Some(list) = self.lists.get_mut(key) else { return };
        list.remove(|other| other.cmp(&entity));
        if list.is_empty() {
            let is_wanted = self.spare.len() < self.lists.len() + 16;
            self.spare.extend(self.lists.remove(key).filter(|list| is_wanted && list.has_memory()));
        }
    }

    fn holders(&self, key: &K, visit: &mut dyn FnMut(Entity)) {
        self.find(key).map(Self::entity).for_each(visit);
    }
}

impl<K: Eq + Hash + Borrow<Q>, Q: Eq + Hash + ?Sized> Find<Q> for Hashed<K> {
    #[inline]
    fn find(&self, key: &Q) -> Items<'_, Self::Entry> {
        self.lists.get(key).map_or_else(|| chained(&[], &[], &[]), SortedList::iter)
    }
}

/// A way to compare keys.
#[diagnostic::on_unimplemented(
    message = "`{K}` cannot be an ordered key",
    note = "an ordered key is `Ord + Clone`, or is written as `f32` or `f64`"
)]
#[allow(missing_docs, reason = "it is not for users")]
pub trait KeyOrder<K: ?Sized>: 'static {
    fn cmp(a: &K, b: &K) -> Ordering;
}

/// By `Ord`.
#[derive(Debug)]
pub enum ByOrd {}

/// By `total_cmp`.
#[derive(Debug)]
pub enum ByTotalCmp {}

impl<K: Ord + ?Sized> KeyOrder<K> for ByOrd {
    #[inline(always)]
    fn cmp(a: &K, b: &K) -> Ordering {
        a.cmp(b)
    }
}

macro_rules! floats {
    ($($float:ty)*) => {$(
        impl KeyOrder<$float> for ByTotalCmp {
            #[inline(always)]
            fn cmp(a: &$float, b: &$float) -> Ordering {
                a.total_cmp(b)
            }
        }
    )*};
}
floats!(f32 f64);

/// The store of `#[index(ordered)]`.
pub struct Ordered<K, O>(SortedList<(K, Entity)>, PhantomData<fn() -> O>);

impl<K, O> Default for Ordered<K, O> {
    fn default() -> Self {
        Self(SortedList::default(), PhantomData)
    }
}

impl<K: Clone, O> Clone for Ordered<K, O> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<K: Clone + Send + Sync + 'static, O: KeyOrder<K>> Store<K> for Ordered<K, O> {
    #[inline]
    fn are_equal(a: &K, b: &K) -> bool {
        O::cmp(a, b).is_eq()
    }

    fn insert(&mut self, key: &K, entity: Entity) {
        self.0.insert((key.clone(), entity), |a, b| O::cmp(&a.0, &b.0).then_with(|| a.1.cmp(&b.1)));
    }

    fn remove(&mut self, key: &K, entity: Entity) {
        self.0.remove(|other| O::cmp(&other.0, key).then_with(|| other.1.cmp(&entity)));
    }

    fn holders(&self, key: &K, visit: &mut dyn FnMut(Entity)) {
        self.find(key).map(Self::entity).for_each(visit);
    }

    #[inline]
    fn each_in_order(&self, mut visit: impl FnMut(Entity)) {
        self.0.iter().for_each(|&(_, entity)| visit(entity));
    }
}

impl<K, O> Ordered<K, O> {
    #[inline]
    fn between<Q: ?Sized>(&self, low: Bound<&Q>, high: Bound<&Q>) -> Items<'_, (K, Entity)>
    where
        K: Borrow<Q>,
        O: KeyOrder<Q>,
    {
        let place = |key, limit| self.0.find(|(other, _)| O::cmp(other.borrow(), key) < limit);
        let from = match low {
            Bound::Included(key) => place(key, Ordering::Equal),
            Bound::Excluded(key) => place(key, Ordering::Greater),
            Bound::Unbounded => (0, 0),
        };
        let to = match high {
            Bound::Included(key) => place(key, Ordering::Greater),
            Bound::Excluded(key) => place(key, Ordering::Equal),
            Bound::Unbounded => self.0.end(),
        };
        self.0.between(from, to)
    }
}

impl<K: Borrow<Q>, O: KeyOrder<Q>, Q: ?Sized> Find<Q> for Ordered<K, O> {
    #[inline]
    fn find(&self, key: &Q) -> Items<'_, Self::Entry> {
        self.between(Bound::Included(key), Bound::Included(key))
    }
}

/// A store that has an order.
#[diagnostic::on_unimplemented(
    message = "this index has no order",
    note = "mark the key with `#[index(ordered)]`"
)]
#[allow(missing_docs, reason = "it is not for users")]
pub trait InOrder<K>: Store<K> {
    fn range(&self, low: Bound<&K>, high: Bound<&K>) -> Items<'_, Self::Entry>;
}

impl<K: Clone + Send + Sync + 'static, O: KeyOrder<K>> InOrder<K> for Ordered<K, O> {
    #[inline]
    fn range(&self, low: Bound<&K>, high: Bound<&K>) -> Items<'_, Self::Entry> {
        self.between(low, high)
    }
}
