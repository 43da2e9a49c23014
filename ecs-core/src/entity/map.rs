//! Finds the entity ids inside a value, so that copies can refer to copies.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, Hash};

use smallvec::SmallVec;

use super::Entity;

/// A value whose entity ids can be rewritten.
///
/// Instantiation, scene loading and command playback use it on every field of a component whose
/// type has it. Derive it for a struct or enum that sits inside a component and holds entities.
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
holds_none!(bool, char, f32, f64, String, &str, std::time::Duration);
holds_none!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

macro_rules! in_place {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<T: MapEntities, $($generics)*> MapEntities for $ty {
            const HOLDS_ENTITIES: bool = T::HOLDS_ENTITIES;
            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                self.iter_mut().for_each(|item| item.map_entities(map));
            }
        }
    )*};
}
in_place!([] [T], [const N: usize] [T; N], [] Option<T>, [] Vec<T>, [] VecDeque<T>, [] LinkedList<T>);

/// An id decides where an item sits in these, so they are rebuilt.
macro_rules! rebuilt {
    ($([$($generics:tt)*] $ty:ty: $item:ty),* $(,)?) => {$(
        impl<$($generics)*> MapEntities for $ty {
            const HOLDS_ENTITIES: bool = <$item>::HOLDS_ENTITIES;
            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                let mapped = |mut item: $item| {
                    item.map_entities(map);
                    item
                };
                *self = std::mem::take(self).into_iter().map(mapped).collect();
            }
        }
    )*};
}
rebuilt!(
    [T: MapEntities + Ord] BTreeSet<T>: T,
    [T: MapEntities + Ord] BinaryHeap<T>: T,
    [K: MapEntities + Ord, V: MapEntities] BTreeMap<K, V>: (K, V),
    [T: MapEntities + Eq + Hash, S: BuildHasher + Default] HashSet<T, S>: T,
);

/// Where several keys become one, as ids that become null do, the entry whose key had the highest
/// ids stays. The order of the hashes plays no part.
impl<K, V, S> MapEntities for HashMap<K, V, S>
where
    K: MapEntities + Eq + Hash,
    V: MapEntities,
    S: BuildHasher,
{
    const HOLDS_ENTITIES: bool = K::HOLDS_ENTITIES || V::HOLDS_ENTITIES;

    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.values_mut().for_each(|value| value.map_entities(map));
        if K::HOLDS_ENTITIES {
            let mapped = |(mut key, value): (K, V)| {
                let mut former = SmallVec::<[Entity; 2]>::new();
                key.map_entities(&mut |entity| {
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
}

impl<T: MapEntities + ?Sized> MapEntities for Box<T> {
    const HOLDS_ENTITIES: bool = T::HOLDS_ENTITIES;
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        (**self).map_entities(map);
    }
}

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
