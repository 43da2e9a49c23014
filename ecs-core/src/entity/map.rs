//! Finds the entity ids inside a value, so that copies can refer to copies.

use std::borrow::Cow;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::num::NonZero;
use std::sync::{Arc, Mutex, RwLock};

use super::{Container, Entity};

/// A value whose entity ids can be rewritten.
///
/// Instantiation, scene loading and command playback use it on every field of a component whose
/// type has it. Derive it for a struct or enum that sits inside a component and holds entities:
/// without it, the component does not compile.
///
/// A generic field without `#[entities]` or this bound is rewritten only if it turns out to be an
/// `Entity`, or an `Option` or `Vec` of one. If it may hold an id in another way, a copy is refused with
/// [`NotRemappable`](crate::ErrorKind::NotRemappable). It is a panic where the value is recorded after a
/// placeholder was given out, or where the generic type is itself a field.
///
/// Where several keys of a map become one, as ids that become null do, one entry stays, and it is
/// the same one on every run.
///
/// ```
/// # use ecs_core::prelude::*;
/// # let mut world = World::new();
/// /// The derive cannot see an id that is kept as a number.
/// #[derive(Clone)]
/// struct ScriptHandle(u64);
///
/// impl MapEntities for ScriptHandle {
///     fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
///         self.0 = map(Entity::from_bits(self.0)).to_bits();
///     }
/// }
/// # #[derive(Component, Clone)] struct Script(#[entities] ScriptHandle);
///
/// let door = world.spawn(Prefab);
/// world.insert(door, Script(ScriptHandle(door.to_bits())))?;
/// let copy = world.instantiate(door)?;
/// assert_eq!(world.get::<Script>(copy).unwrap().0.0, copy.to_bits());
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "the entities in `{Self}` cannot be remapped",
    label = "instantiation and playback must be able to rewrite the ids in this field",
    note = "add `#[derive(MapEntities)]` to each type of your own in it, or keep the `Entity` in a field of its own",
    note = "to leave the ids as they are, mark the field `#[entities(skip)]`"
)]
pub trait MapEntities {
    /// False for types that never hold an id, which lets whole columns be skipped.
    const HOLDS_ENTITIES: bool = true;

    /// Replaces each id by what `map` returns for it.
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity);
}

impl MapEntities for Entity {
    #[inline]
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        *self = map(*self);
    }
}

/// These let `(Entity, f32)` and `HashMap<String, Entity>` be mapped.
macro_rules! holds_none {
    ($($ty:ty),*) => {$(
        impl MapEntities for $ty {
            const HOLDS_ENTITIES: bool = false;
            #[inline]
            fn map_entities(&mut self, _: &mut dyn FnMut(Entity) -> Entity) {}
        }
    )*};
}
holds_none!(bool, char, f32, f64, String, str, &str, Arc<str>, Cow<'_, str>, std::path::PathBuf);
holds_none!(std::time::Duration, std::time::Instant);

macro_rules! integers {
    ($($ty:ty),*) => { holds_none!($($ty, NonZero<$ty>, std::ops::Range<$ty>),*); };
}
integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

macro_rules! containers {
    ($([$($generics:tt)*] $ty:ty: $($part:ident $argument:literal),*;)*) => {$(
        impl<$($generics)*> MapEntities for $ty {
            const HOLDS_ENTITIES: bool = $($part::HOLDS_ENTITIES)||*;
            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                $(if $part::HOLDS_ENTITIES {
                    Container::<$part, $argument>::map_each(self, $part::map_entities, map);
                })*
            }
        }
    )*};
}
containers!(
    [T: MapEntities] [T]: T 0;
    [T: MapEntities, const N: usize] [T; N]: T 0;
    [T: MapEntities] Option<T>: T 0;
    [T: MapEntities, E: MapEntities] Result<T, E>: T 0, E 1;
    [T: MapEntities] Reverse<T>: T 0;
    [T: MapEntities] Vec<T>: T 0;
    [T: MapEntities] VecDeque<T>: T 0;
    [T: MapEntities] LinkedList<T>: T 0;
    [T: MapEntities + ?Sized] Box<T>: T 0;
    [T: MapEntities + ?Sized] RefCell<T>: T 0;
    [T: MapEntities + ?Sized] Mutex<T>: T 0;
    [T: MapEntities + ?Sized] RwLock<T>: T 0;
    [T: MapEntities + Ord] BTreeSet<T>: T 0;
    [T: MapEntities + Ord] BinaryHeap<T>: T 0;
    [T: MapEntities + Eq + Hash, S: BuildHasher + Default] HashSet<T, S>: T 0;
    [K: MapEntities + Ord, V: MapEntities] BTreeMap<K, V>: V 1, K 0;
    [K: MapEntities + Eq + Hash, V: MapEntities, S: BuildHasher] HashMap<K, V, S>: V 1, K 0;
);

macro_rules! tuple {
    ($($ty:ident $var:ident)*) => {
        impl<$($ty: MapEntities),*> MapEntities for ($($ty,)*) {
            const HOLDS_ENTITIES: bool = false $(|| $ty::HOLDS_ENTITIES)*;
            fn map_entities(&mut self, _map: &mut dyn FnMut(Entity) -> Entity) {
                let ($($var,)*) = self;
                $($var.map_entities(_map);)*
            }
        }
    };
}
for_tuples!(tuple);
