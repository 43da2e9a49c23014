//! Dynamic buffers: a growable list per entity, whose first elements live in the row.

use std::fmt;
use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::kind::{Plain, Rows};
use super::{AnyComponent, Component, ComponentFns, ComponentOptions, Enableable, StateHash};

/// The element type of a [`Buffer`], declared with `#[component(buffer)]` or
/// `#[component(buffer = N)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the element of a `Buffer`",
    note = "declare it with `#[derive(Component)]` and `#[component(buffer)]`"
)]
pub trait BufferElement: Sized + Send + Sync + 'static {
    #[doc(hidden)]
    type Inline: smallvec::Array<Item = Self> + Send + Sync;
    #[doc(hidden)]
    const SPEC: ComponentFns<Self>;
}

/// A component that is a list of `T`. It derefs to a slice.
///
/// Elements stay in the entity's row up to the inline capacity of `T`, and move to the heap past
/// it. Changing the length is no structural change.
///
/// ```
/// # use ecs_core::prelude::*;
/// #[derive(Component)]
/// #[component(buffer = 4)]
/// struct Waypoint([f32; 2]);
///
/// let mut world = World::new();
/// let guard = world.spawn(Buffer::from([Waypoint([0.0, 0.0])]));
/// world.get_mut::<Buffer<Waypoint>>(guard).unwrap().push(Waypoint([5.0, 0.0]));
/// assert_eq!(world.get::<Buffer<Waypoint>>(guard).unwrap().len(), 2);
/// ```
pub struct Buffer<T: BufferElement>(SmallVec<T::Inline>);

impl<T: BufferElement> Buffer<T> {
    /// An empty buffer.
    pub fn new() -> Self {
        Self(SmallVec::new())
    }

    /// How many elements fit without allocating.
    pub fn capacity(&self) -> usize {
        self.0.capacity()
    }

    /// Makes room for `additional` more elements.
    #[inline]
    pub fn reserve(&mut self, additional: usize) {
        if additional > self.capacity() - self.len() {
            let needed = self.len().saturating_add(additional);
            self.0.grow(needed.max(self.capacity().saturating_mul(2)).max(8));
        }
    }

    /// Adds an element at the end.
    #[inline]
    pub fn push(&mut self, element: T) {
        self.reserve(1);
        self.0.push(element);
    }

    /// Takes the last element.
    pub fn pop(&mut self) -> Option<T> {
        self.0.pop()
    }

    /// Adds an element at `index`, which is at most the length.
    ///
    /// # Panics
    ///
    /// If `index` is past the length.
    #[track_caller]
    pub fn insert(&mut self, index: usize, element: T) {
        self.reserve(1);
        self.0.insert(index, element);
    }

    /// Takes the element at `index` and keeps the order of the rest.
    ///
    /// # Panics
    ///
    /// If there is no element at `index`.
    #[track_caller]
    pub fn remove(&mut self, index: usize) -> T {
        self.0.remove(index)
    }

    /// Takes the element at `index` and puts the last one in its place.
    ///
    /// # Panics
    ///
    /// If there is no element at `index`.
    #[track_caller]
    pub fn swap_remove(&mut self, index: usize) -> T {
        self.0.swap_remove(index)
    }

    /// Keeps the elements that `keep` accepts, in order.
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.0.retain(|element| keep(element));
    }

    /// Drops the elements from `len` on.
    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    /// Drops all elements and keeps the memory.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Gives back unused memory, and returns to the row if the elements fit there.
    pub fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }
}

impl<T: BufferElement> Component for Buffer<T> {}

impl<T: BufferElement> AnyComponent for Buffer<T> {
    type Kind = Plain;
    type ColumnForm = Rows;

    const SPEC: ComponentFns<Self> = ComponentFns {
        options: ComponentOptions { buffer: true, ..T::SPEC.options },
        clone: match T::SPEC.clone {
            None => None,
            Some(_) => Some(|buffer| {
                let clone = T::SPEC.clone.expect("matched above");
                buffer.iter().map(clone).collect()
            }),
        },
        copy: T::SPEC.copy.for_list(),
        first_id: None,
        blank: if T::SPEC.options.no_snapshot { Some(Self::new) } else { None },
        state_hash: Some(Self::state_hash),
        debug: match T::SPEC.debug {
            None => None,
            Some(_) => Some(|buffer, f| {
                let debug = T::SPEC.debug.expect("matched above");
                let entries = buffer.iter().map(|element| fmt::from_fn(move |f| debug(element, f)));
                f.debug_list().entries(entries).finish()
            }),
        },
        map_entities: match T::SPEC.map_entities {
            None => None,
            Some(_) => Some(|buffer, map| {
                let map_entities = T::SPEC.map_entities.expect("matched above");
                buffer.iter_mut().for_each(|element| map_entities(element, map));
            }),
        },
    };
}

impl<T: BufferElement + Enableable> Enableable for Buffer<T> {
    const ONLY_A_MACRO_IMPLEMENTS_THIS: () = ();
}

impl<T: BufferElement> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: BufferElement> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: BufferElement> Default for Buffer<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: BufferElement + Clone> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: BufferElement + fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: BufferElement + PartialEq> PartialEq for Buffer<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: BufferElement + Eq> Eq for Buffer<T> {}

impl<T: BufferElement> Extend<T> for Buffer<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, elements: I) {
        elements.into_iter().for_each(|element| self.push(element));
    }
}

impl<T: BufferElement> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Self(elements.into_iter().collect())
    }
}

impl<T: BufferElement, const N: usize> From<[T; N]> for Buffer<T> {
    fn from(elements: [T; N]) -> Self {
        elements.into_iter().collect()
    }
}

impl<'a, T: BufferElement> IntoIterator for &'a Buffer<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: BufferElement> IntoIterator for &'a mut Buffer<T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}
