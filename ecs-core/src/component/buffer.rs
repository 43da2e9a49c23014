//! Dynamic buffers: a growable list per entity, whose first elements live in the row.

use std::fmt;
use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::departures::Gaps;
use super::kind::{ElementKind, Plain, Rows};
use super::link::SourceElement;
use super::{AnyComponent, Component, ComponentFns, ComponentOptions, Enableable, StateHash};
use crate::entity::Entity;

/// The element type of a [`Buffer`] that can be written, declared with `#[component(buffer)]` or
/// `#[component(buffer = N)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the element of a `Buffer`",
    note = "declare it with `#[derive(Component)]` and `#[component(buffer)]`",
    note = "the edges of a link are added with `link`"
)]
pub trait BufferElement: AnyElement<Kind = Plain> {}

/// A [`BufferElement`], the edge of a buffer link, or the element of [`Sources`](crate::Sources).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the element of a `Buffer`",
    note = "declare it with `#[derive(Component)]` and `#[component(buffer)]`"
)]
pub trait AnyElement: Sized + Send + Sync + 'static {
    /// The kind of its buffer.
    type Kind: ElementKind;
    #[doc(hidden)]
    type Inline: smallvec::Array<Item = Self> + Send + Sync;
    #[doc(hidden)]
    type Gaps: Gaps<Self>;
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
pub struct Buffer<T: AnyElement>(SmallVec<T::Inline>, T::Gaps);

impl<T: AnyElement> Buffer<T> {
    /// An empty buffer.
    pub fn new() -> Self {
        Self(SmallVec::new(), T::Gaps::default())
    }

    /// How many elements fit without allocating.
    ///
    /// See [`reserve`](Self::reserve) for an example.
    pub fn capacity(&self) -> usize {
        self.0.capacity()
    }

    /// Makes room for `additional` more elements.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Debug, PartialEq)] #[component(buffer = 4)] struct Waypoint(u32);
    /// let mut route = Buffer::<Waypoint>::new();
    /// route.reserve(100); // for a long march
    /// assert!(route.capacity() >= 100);
    /// route.shrink_to_fit();
    /// assert_eq!(route.capacity(), 4);
    /// ```
    #[inline]
    pub fn reserve(&mut self, additional: usize) {
        if additional > self.capacity() - self.len() {
            let needed = self.len().saturating_add(additional);
            self.0.grow(needed.max(self.capacity().saturating_mul(2)).max(8));
        }
    }

    /// Adds an element at the end.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Debug, PartialEq)] #[component(buffer = 4)] struct Waypoint(u32);
    /// let mut route = Buffer::new();
    /// route.push(Waypoint(1));
    /// route.push(Waypoint(2));
    /// assert_eq!(route.pop(), Some(Waypoint(2)));
    /// assert_eq!(route[..], [Waypoint(1)]);
    /// ```
    #[inline]
    pub fn push(&mut self, element: T) {
        self.reserve(1);
        self.0.push(element);
    }

    /// Takes the last element.
    ///
    /// See [`push`](Self::push) for an example.
    pub fn pop(&mut self) -> Option<T> {
        self.0.pop()
    }

    /// Adds an element at `index`, which is at most the length.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Debug, PartialEq)] #[component(buffer = 4)] struct Waypoint(u32);
    /// let mut route = Buffer::from([Waypoint(1), Waypoint(2)]);
    /// route.insert(1, Waypoint(9)); // a detour
    /// assert_eq!(route.remove(0), Waypoint(1)); // reached
    /// assert_eq!(route[..], [Waypoint(9), Waypoint(2)]);
    /// ```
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
    /// See [`insert`](Self::insert) for an example.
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
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Debug, PartialEq)] #[component(buffer = 4)] struct Waypoint(u32);
    /// let mut unvisited = Buffer::from([1, 2, 3].map(Waypoint));
    /// assert_eq!(unvisited.swap_remove(0), Waypoint(1));
    /// assert_eq!(unvisited[..], [Waypoint(3), Waypoint(2)]);
    /// ```
    ///
    /// # Panics
    ///
    /// If there is no element at `index`.
    #[track_caller]
    pub fn swap_remove(&mut self, index: usize) -> T {
        self.0.swap_remove(index)
    }

    /// Keeps the elements that `keep` accepts, in order.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Debug, PartialEq)] #[component(buffer = 4)] struct Waypoint(u32);
    /// let mut route = Buffer::from([1, 2, 3].map(Waypoint));
    /// let flooded = 2;
    /// route.retain(|stop| stop.0 != flooded);
    /// assert_eq!(route[..], [Waypoint(1), Waypoint(3)]);
    /// ```
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.0.retain(|element| keep(element));
    }

    /// Drops the elements from `len` on.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Debug, PartialEq)] #[component(buffer = 4)] struct Waypoint(u32);
    /// let mut route = Buffer::from([1, 2, 3].map(Waypoint));
    /// route.truncate(1); // halt at the next stop
    /// assert_eq!(route[..], [Waypoint(1)]);
    /// route.clear(); // halt now
    /// assert!(route.is_empty());
    /// ```
    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    /// Drops all elements and keeps the memory.
    ///
    /// See [`truncate`](Self::truncate) for an example.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Gives back unused memory, and returns to the row if the elements fit there.
    ///
    /// See [`reserve`](Self::reserve) for an example.
    pub fn shrink_to_fit(&mut self) {
        self.0.shrink_to_fit();
    }

    /// Hands over the elements that `is_gone` picks, and keeps the order of both parts.
    pub(super) fn extract_with(
        &mut self,
        mut is_gone: impl FnMut(&T) -> bool,
        mut take: impl FnMut(T),
    ) {
        let mut gone =
            SmallVec::<[usize; 8]>::from_iter((0..self.len()).filter(|&it| is_gone(&self.0[it])));
        if gone.len() <= gone.inline_size() {
            return gone
                .iter()
                .enumerate()
                .for_each(|(taken, place)| take(self.0.remove(place - taken)));
        }
        gone.reverse();
        for (place, element) in std::mem::take(&mut self.0).into_iter().enumerate() {
            match gone.last() {
                Some(&next) if next == place => _ = (gone.pop(), take(element)),
                _ => self.0.push(element),
            }
        }
    }
}

/// Only the world has `&mut` to a list that may have gaps, and it calls these alone.
impl<S: SourceElement> Buffer<S> {
    /// Its length, without closing the gaps.
    #[inline]
    pub(crate) fn count_sources(&self) -> usize {
        self.0.len() - self.1.count()
    }

    #[inline]
    pub(crate) fn add_source(&mut self, source: Entity) {
        self.1.settle(&mut self.0);
        self.0.push(S::new(source));
    }

    #[inline]
    pub(crate) fn remove_source(&mut self, source: Entity) {
        self.1.note(&mut self.0, source);
    }

    /// Closes the gaps, after which any method will do.
    pub(crate) fn closed(&mut self) -> &mut Self {
        self.1.closed(&self.0);
        self.1.settle(&mut self.0);
        self
    }
}

impl<T: AnyElement> Component for Buffer<T> {}

impl<T: AnyElement> AnyComponent for Buffer<T> {
    type Kind = <T::Kind as ElementKind>::Of<Self>;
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

impl<T: AnyElement + Enableable> Enableable for Buffer<T> {
    const ONLY_A_MACRO_IMPLEMENTS_THIS: () = ();
}

impl<T: AnyElement> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.1.closed(&self.0)
    }
}

impl<T: AnyElement> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: AnyElement> Default for Buffer<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: AnyElement + Clone> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        self.iter().cloned().collect()
    }
}

impl<T: AnyElement + fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(f)
    }
}

impl<T: AnyElement + PartialEq> PartialEq for Buffer<T> {
    fn eq(&self, other: &Self) -> bool {
        self[..] == other[..]
    }
}

impl<T: AnyElement + Eq> Eq for Buffer<T> {}

impl<T: AnyElement> Extend<T> for Buffer<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, elements: I) {
        elements.into_iter().for_each(|element| self.push(element));
    }
}

impl<T: AnyElement> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Self(elements.into_iter().collect(), T::Gaps::default())
    }
}

impl<T: AnyElement, const N: usize> From<[T; N]> for Buffer<T> {
    fn from(elements: [T; N]) -> Self {
        elements.into_iter().collect()
    }
}

impl<'a, T: AnyElement> IntoIterator for &'a Buffer<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: AnyElement> IntoIterator for &'a mut Buffer<T> {
    type Item = &'a mut T;
    type IntoIter = std::slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}
