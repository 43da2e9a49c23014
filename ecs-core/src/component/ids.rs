//! Lets the derives ask, in a constant, how to rewrite the ids in a type. It works as `Probe` does.

use std::marker::PhantomData;

use super::{BufferElement, Component};
use crate::entity::{Container, MapEntities, MapFn, Mapper};

/// Answers for a `T` as a whole. `INDIRECT` says that it lies on the heap.
///
/// A component can hold itself that way, so its description must not be read while that is made.
/// It is then taken to have ids, and looked at when it is mapped.
pub struct Ids<T: ?Sized, const INDIRECT: bool>(PhantomData<T>);

impl<T: MapEntities + ?Sized, const INDIRECT: bool> Ids<T, INDIRECT> {
    /// `T::map_entities`, if there can be anything to map.
    pub const OWN: Option<MapFn<T>> = if T::HOLDS_ENTITIES { Some(T::map_entities) } else { None };
}

macro_rules! described {
    ($($name:ident: $described:ident;)*) => {$(
        impl<T: $described> Ids<T, false> {
            /// The mapping that the derive made.
            pub const $name: Option<MapFn<T>> = T::SPEC.map_entities;
        }

        impl<T: $described> Ids<T, true> {
            /// A call of the mapping that the derive made, if it made one.
            pub const $name: Option<MapFn<T>> = Some(|value, map| {
                T::SPEC.map_entities.into_iter().for_each(|map_entities| map_entities(value, map));
            });
        }
    )*};
}
described! {
    COMPONENT: Component;
    ELEMENT: BufferElement;
}

/// The answers for a type that lacks the trait.
pub trait NoIds<T: ?Sized> {
    /// Not `MapEntities`.
    const OWN: Option<MapFn<T>> = None;
    /// Not a component.
    const COMPONENT: Option<MapFn<T>> = None;
    /// Not the element of a buffer.
    const ELEMENT: Option<MapFn<T>> = None;
}

impl<T: ?Sized, const INDIRECT: bool> NoIds<T> for Ids<T, INDIRECT> {}

type MapEach<C, T> = fn(&mut C, MapFn<T>, Mapper<'_>);

/// Answers for the `T`s in a `C`, whose type argument number `ARGUMENT` is `T`.
pub struct PartsOf<C: ?Sized, T: ?Sized, const ARGUMENT: usize>(PhantomData<C>, PhantomData<T>);

impl<C: Container<T, ARGUMENT> + ?Sized, T: ?Sized, const ARGUMENT: usize> PartsOf<C, T, ARGUMENT> {
    /// `Container::map_each`.
    pub const EACH: Option<MapEach<C, T>> = Some(C::map_each);
}

/// The answer for a type that only has the name of a standard container.
pub trait NoParts<C: ?Sized, T: ?Sized> {
    /// Not a container.
    const EACH: Option<MapEach<C, T>> = None;
}

impl<C: ?Sized, T: ?Sized, const ARGUMENT: usize> NoParts<C, T> for PartsOf<C, T, ARGUMENT> {}
