//! Reads a standard container, given a way to read each of its parts.

use std::any::type_name;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::rc::Rc;
use std::sync::{Arc, Mutex, RwLock, TryLockError, TryLockResult};

use super::ways::{Element, Field, Own, Way};
use super::{StateHash, StateHasher, Unread, frozen};
use crate::component::{AnyElement, Buffer};

/// Each container gets a `Way` from those of its parts, and is `StateHash` if they are.
macro_rules! containers {
    ($([$($generics:tt)*] $ty:ty: ($($part:ident $way:ident),*) |$this:ident, $hasher:ident| $body:expr;)*) => {$(
        impl<$($way: Way<$part>,)* $($generics)*> Way<$ty> for ($(Field<$part, $way>,)*) {
            #[inline]
            fn unreadable() -> Option<Unread> {
                None $(.or($way::unreadable()))*
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn read($this: &$ty, $hasher: &mut StateHasher) {
                $body
            }
        }

        impl<$($generics)*> StateHash for $ty where $($part: StateHash),* {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn state_hash(&self, hasher: &mut StateHasher) {
                <($(Field<$part, Own>,)*)>::read(self, hasher);
            }

            #[inline(always)]
            fn is_frozen(&self) -> bool {
                true
            }
        }
    )*};
}

containers! {
    [T] [T]: (T W) |items, hasher| slice::<T, W>(items, hasher);
    [T] Vec<T>: (T W) |items, hasher| slice::<T, W>(items, hasher);
    [T] VecDeque<T>: (T W) |items, hasher| in_order::<T, W>(items.iter(), hasher);
    [T] LinkedList<T>: (T W) |items, hasher| in_order::<T, W>(items.iter(), hasher);
    [T] BTreeSet<T>: (T W) |items, hasher| in_order::<T, W>(items.iter(), hasher);
    // The places in a heap decide which of two equal items comes out first.
    [T] BinaryHeap<T>: (T W) |items, hasher| in_order::<T, W>(items.iter(), hasher);
    [T] Option<T>: (T W) |item, hasher| match item {
        None => hasher.variant(0, "None"),
        Some(item) => {
            hasher.variant(1, "Some");
            W::read(item, hasher);
        }
    };
    [T, const N: usize] [T; N]: (T W) |items, hasher| hasher.write_slice(items, W::read);
    [T, E] Result<T, E>: (T W, E X) |result, hasher| {
        hasher.variant(result.is_ok().into(), if result.is_ok() { "Ok" } else { "Err" });
        match result {
            Ok(value) => W::read(value, hasher),
            Err(error) => X::read(error, hasher),
        }
    };
    [K, V] BTreeMap<K, V>: (K W, V X) |entries, hasher| {
        hasher.write_len(entries.len());
        for (key, value) in entries {
            hasher.item(|hasher| {
                W::read(key, hasher);
                X::read(value, hasher);
            });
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
    [T: ?Sized] Rc<T>: (T W) |value, hasher| hasher.shared(|hasher| W::read(value, hasher));
    [T: ?Sized] Arc<T>: (T W) |value, hasher| hasher.shared(|hasher| W::read(value, hasher));
    [T: ?Sized] Mutex<T>: (T W) |lock, hasher| guarded::<Mutex<T>, T, W>(unless_held(lock.try_lock()), hasher);
    [T: ?Sized] RwLock<T>: (T W) |lock, hasher| guarded::<RwLock<T>, T, W>(unless_held(lock.try_read()), hasher);
    [T: ?Sized] RefCell<T>: (T W) |cell, hasher| guarded::<RefCell<T>, T, W>(cell.try_borrow().ok(), hasher);
}

#[inline]
fn slice<T, W: Way<T>>(items: &[T], hasher: &mut StateHasher) {
    hasher.write_len(items.len());
    hasher.write_slice(items, W::read);
}

#[inline]
fn in_order<'a, T: 'a, W: Way<T>>(
    items: impl ExactSizeIterator<Item = &'a T>,
    hasher: &mut StateHasher,
) {
    hasher.write_len(items.len());
    items.for_each(|item| hasher.item(|hasher| W::read(item, hasher)));
}

/// Reads what is in a lock or cell of type `L`, unless that is in use.
fn guarded<L: ?Sized, T: ?Sized, W: Way<T>>(
    guard: Option<impl std::ops::Deref<Target = T>>,
    hasher: &mut StateHasher,
) {
    hasher.volatile();
    match guard {
        Some(value) => W::read(&value, hasher),
        None => hasher.miss(Unread::InUse(type_name::<L>())),
    }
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
                    $(_hasher.item(#[inline(always)] |hasher| <$var>::read($var, hasher));)*
                };
            }
        };
    };
}
for_tuples!(tuple);

frozen! {
    [T: AnyElement] for Buffer<T>: |buffer, hasher| slice::<T, Element>(buffer, hasher);
}
