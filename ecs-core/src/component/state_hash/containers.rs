//! Reads a standard container, given a way to read each of its parts.

use std::any::type_name;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::Hasher;
use std::rc::Rc;
use std::sync::{Arc, Mutex, RwLock, TryLockError, TryLockResult};

use super::ways::{Element, Field, Own, Way};
use super::{StateHash, StateHasher, Unread};
use crate::component::{AnyElement, Buffer};

/// Each container gets a `Way` from those of its parts, and is `StateHash` if they are.
macro_rules! containers {
    ($([$($generics:tt)*] $ty:ty: ($($part:ident $way:ident),*) |$this:ident, $hasher:ident| $body:expr;)*) => {$(
        impl<$($way: Way<$part>,)* $($generics)*> Way<$ty> for ($(Field<$part, $way>,)*) {
            #[inline]
            fn unreadable() -> Option<Unread> {
                None $(.or($way::unreadable()))*
            }

            #[inline]
            fn read($this: &$ty, $hasher: &mut StateHasher) {
                $body
            }
        }

        impl<$($generics)*> StateHash for $ty where $($part: StateHash),* {
            #[inline]
            fn state_hash(&self, hasher: &mut StateHasher) {
                <($(Field<$part, Own>,)*)>::read(self, hasher);
            }
        }
    )*};
}

containers! {
    [T] [T]: (T W) |items, hasher| in_order::<T, W>(items.iter(), hasher);
    [T] Vec<T>: (T W) |items, hasher| in_order::<T, W>(items.iter(), hasher);
    [T] VecDeque<T>: (T W) |items, hasher| in_order::<T, W>(items.iter(), hasher);
    [T] LinkedList<T>: (T W) |items, hasher| in_order::<T, W>(items.iter(), hasher);
    [T] BTreeSet<T>: (T W) |items, hasher| in_order::<T, W>(items.iter(), hasher);
    // The places in a heap decide which of two equal items comes out first.
    [T] BinaryHeap<T>: (T W) |items, hasher| in_order::<T, W>(items.iter(), hasher);
    [T] Option<T>: (T W) |item, hasher| in_order::<T, W>(item.iter(), hasher);
    [T, const N: usize] [T; N]: (T W) |items, hasher| {
        items.iter().for_each(|item| W::read(item, hasher))
    };
    [T, E] Result<T, E>: (T W, E X) |result, hasher| {
        result.is_ok().state_hash(hasher);
        match result {
            Ok(value) => W::read(value, hasher),
            Err(error) => X::read(error, hasher),
        }
    };
    [K, V] BTreeMap<K, V>: (K W, V X) |entries, hasher| {
        hasher.write_usize(entries.len());
        for (key, value) in entries {
            W::read(key, hasher);
            X::read(value, hasher);
        }
    };
    [T, S] HashSet<T, S>: (T W) |items, hasher| hasher.write_unordered(items, W::read);
    [K, V, S] HashMap<K, V, S>: (K W, V X) |entries, hasher| {
        hasher.write_unordered(entries, |(key, value), hasher| {
            W::read(key, hasher);
            X::read(value, hasher);
        })
    };
    [T] Reverse<T>: (T W) |value, hasher| W::read(&value.0, hasher);
    [T: ?Sized] Box<T>: (T W) |value, hasher| W::read(value, hasher);
    [T: ?Sized] Rc<T>: (T W) |value, hasher| W::read(value, hasher);
    [T: ?Sized] Arc<T>: (T W) |value, hasher| W::read(value, hasher);
    [T: ?Sized] Mutex<T>: (T W) |lock, hasher| match unless_held(lock.try_lock()) {
        Some(value) => W::read(&value, hasher),
        None => hasher.miss(Unread::InUse(type_name::<Mutex<T>>())),
    };
    [T: ?Sized] RwLock<T>: (T W) |lock, hasher| match unless_held(lock.try_read()) {
        Some(value) => W::read(&value, hasher),
        None => hasher.miss(Unread::InUse(type_name::<RwLock<T>>())),
    };
    [T: ?Sized] RefCell<T>: (T W) |cell, hasher| match cell.try_borrow() {
        Ok(value) => W::read(&value, hasher),
        Err(_) => hasher.miss(Unread::InUse(type_name::<RefCell<T>>())),
    };
}

#[inline]
fn in_order<'a, T: 'a, W: Way<T>>(
    items: impl ExactSizeIterator<Item = &'a T>,
    hasher: &mut StateHasher,
) {
    hasher.write_usize(items.len());
    items.for_each(|item| W::read(item, hasher));
}

/// To wait could be for ever, as the caller may be the one who holds the lock.
fn unless_held<G>(attempt: TryLockResult<G>) -> Option<G> {
    match attempt {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

macro_rules! tuple {
    ($($ty:ident $var:ident)*) => {
        #[allow(non_camel_case_types, reason = "the variables' names serve for the ways")]
        const _: () = {
            containers! {
                [$($ty),*] ($($ty,)*): ($($ty $var),*) |tuple, _hasher| {
                    let ($($var,)*) = tuple;
                    $(<$var>::read($var, _hasher);)*
                };
            }
        };
    };
}
for_tuples!(tuple);

impl<T: AnyElement> StateHash for Buffer<T> {
    fn state_hash(&self, hasher: &mut StateHasher) {
        hasher.write_usize(self.len());
        self.iter().for_each(|element| Element::read(element, hasher));
    }
}
