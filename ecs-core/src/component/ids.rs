//! Lets the derives ask, in a constant, how to rewrite the ids in a type. It works as `Probe` does.

use std::marker::PhantomData;
use std::panic::UnwindSafe;

use super::{AnyComponent, AnyElement, ComponentFns};
use crate::entity::{Container, Entity, MapEntities, MapFn, Mapper};

/// What one trait of `T` says about its ids.
pub struct Whole<T: ?Sized> {
    /// Whether `T` has the trait. Nothing in it needs to be looked at then.
    pub is_given: bool,
    /// Present if there can be anything to map.
    pub map: Option<MapFn<T>>,
    /// Whether `map` is there only in case a generic argument holds an id.
    is_tentative: bool,
}

impl<T: ?Sized> Whole<T> {
    const NOT_GIVEN: Self = Self { is_given: false, map: None, is_tentative: false };

    const fn given(map: Option<MapFn<T>>) -> Self {
        Self { is_given: true, map, is_tentative: false }
    }

    /// The first of the three answers that has a mapping. A type that `is_unwind_safe` has no
    /// generic argument with an id.
    #[inline(always)]
    pub const fn or(self, component: Self, element: Self, is_unwind_safe: bool) -> Self {
        let described = if component.is_given { component } else { element };
        if self.map.is_some() || !described.is_given {
            self
        } else if described.is_tentative && is_unwind_safe {
            Self::given(None)
        } else {
            described
        }
    }
}

/// Answers for a `T` as a whole. `INDIRECT` says that it lies on the heap.
///
/// A component can hold itself that way, so its description must not be read while that is made.
/// It is then taken to have ids, and looked at when it is mapped.
pub struct Ids<T: ?Sized, const INDIRECT: bool>(PhantomData<T>);

impl<T: MapEntities + ?Sized, const INDIRECT: bool> Ids<T, INDIRECT> {
    /// `T::map_entities`.
    pub const OWN: Whole<T> =
        Whole::given(if T::HOLDS_ENTITIES { Some(T::map_entities) } else { None });
}

macro_rules! described {
    ($($name:ident: $described:ident;)*) => {$(
        impl<T: $described> Ids<T, false> {
            /// The mapping that the derive made.
            pub const $name: Whole<T> = Whole {
                is_given: true,
                map: if T::SPEC.map_entities.is_some() { Ids::<T, true>::$name.map } else { None },
                is_tentative: !T::SPEC.options.holds_entities,
            };
        }

        impl<T: $described> Ids<T, true> {
            /// A call of the mapping that the derive made, if it made one.
            pub const $name: Whole<T> =
                Whole::given(Some(|value, map| map_nested(&T::SPEC, value, map)));
        }
    )*};
}
described! {
    COMPONENT: AnyComponent;
    ELEMENT: AnyElement;
}

#[inline(always)]
fn map_nested<T>(spec: &ComponentFns<T>, value: &mut T, map: Mapper<'_>) {
    if let Some(reach) = spec.options.reach {
        reach().require::<T>();
    }
    if let Some(map_entities) = spec.map_entities {
        map_entities(value, map);
    }
}

impl<T: UnwindSafe + ?Sized, const INDIRECT: bool> Ids<T, INDIRECT> {
    /// It holds no id, unless behind a lock. See `entity/marker.rs`.
    pub const IS_UNWIND_SAFE: bool = true;
}

impl<T: Send + ?Sized, const INDIRECT: bool> Ids<T, INDIRECT> {
    /// It is `Send`.
    pub const IS_SEND: bool = true;
}

impl<T, const INDIRECT: bool> Ids<T, INDIRECT> {
    /// Whether an id fits in it, or in what it owns. None does in a marker or a handle of `u32`s that
    /// only names a type with ids. An alignment of 1 proves nothing, as the type may be packed.
    pub const HAS_ROOM: bool = {
        let is_aligned = align_of::<T>() == 1 || align_of::<T>() >= align_of::<Entity>();
        std::mem::needs_drop::<T>() && size_of::<T>() > 0
            || size_of::<T>() >= size_of::<Entity>() && is_aligned
    };
}

/// The answers for a type that lacks the trait.
pub trait NoIds<T: ?Sized> {
    /// Not `MapEntities`.
    const OWN: Whole<T> = Whole::NOT_GIVEN;
    /// Not a component.
    const COMPONENT: Whole<T> = Whole::NOT_GIVEN;
    /// Not the element of a buffer.
    const ELEMENT: Whole<T> = Whole::NOT_GIVEN;
    /// Not `UnwindSafe`.
    const IS_UNWIND_SAFE: bool = false;
    /// Not `Send`.
    const IS_SEND: bool = false;
    /// Not `Sized`.
    const HAS_ROOM: bool = true;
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
