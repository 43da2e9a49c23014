//! The kinds of component, which are the values of [`AnyComponent::Kind`](super::AnyComponent::Kind), and the forms of their columns.

use std::hash::{BuildHasher, Hash};

use super::Place;
pub use super::form::{Form, Lanes, Rows};
use super::thread_bound::ThreadBound;
use crate::util::sealed::Seal;

/// One value per entity. Tags and buffers are of this kind too.
#[derive(Debug)]
pub enum Plain {}

/// One value per entity, with a field that only `insert`, `set` and `link` may write: the target of a link, or a
/// unique key. [`Sources`](crate::Sources) is of this kind too.
#[derive(Debug)]
pub enum Guarded {}

/// One value per entity, which only its own thread may use: `#[component(managed)]`.
#[derive(Debug)]
pub enum Managed {}

/// One value for all the entities that have an equal one: `#[component(shared)]`.
#[derive(Debug)]
pub enum Shared {}

/// One value per chunk: `#[component(chunk)]`.
#[derive(Debug)]
pub enum PerChunk {}

/// One value per entity that is one player's own: `#[component(local)]`. `K` is [`Plain`] or [`Managed`].
#[derive(Debug)]
pub struct Local<K = Plain>(K);

/// A kind that `T` can be of.
///
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{T}` lacks a trait that its kind of component needs",
    note = "a component is `Send + Sync`; if it cannot be, declare it `#[component(managed)]`",
    note = "a `shared` component also needs `Eq` and `Hash`, and a `chunk` component `Default`"
)]
pub trait Kind<T>: 'static {
    /// `T` itself unless `MANAGED` is set. Storage relies on that, and on the seal that keeps it so.
    #[doc(hidden)]
    type Stored: Send + Sync + 'static;
    /// What a query needs beside a row's number to find its value.
    #[doc(hidden)]
    type Owners: Owners;
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    const PLACE: Place;
    #[doc(hidden)]
    const MANAGED: bool = false;
    #[doc(hidden)]
    const EQ: Option<fn(&T, &T) -> bool> = None;
    #[doc(hidden)]
    const HASH: Option<fn(&T) -> u64> = None;
    #[doc(hidden)]
    const DEFAULT: Option<fn() -> T> = None;
    #[doc(hidden)]
    fn wrap(value: T) -> Self::Stored;
    #[doc(hidden)]
    fn peel(stored: &Self::Stored) -> &T;
    #[doc(hidden)]
    fn peel_mut(stored: &mut Self::Stored) -> &mut T;
}

/// The kinds in which each entity has a value of its own, so that `&mut T` can be had.
///
/// Only this crate implements it, for the kinds with a value for each entity.
#[diagnostic::on_unimplemented(
    message = "`{T}` cannot be written through one entity, because many share the value or the world keeps track of it",
    label = "take `&{T}` instead",
    note = "give an entity another shared value, link target or unique key with `insert`",
    note = "write the other fields of a link or of a component with a unique key through `Edit<..>`",
    note = "write a chunk component in a `#[job(chunk)]`, or with `World::get_chunk_mut`"
)]
pub trait PerEntity<T>: Kind<T> {
    #[doc(hidden)]
    const SEAL: Seal;
}

macro_rules! stored_as_itself {
    () => {
        type Stored = T;
        type Owners = ();
        #[inline(always)]
        fn wrap(value: T) -> T {
            value
        }
        #[inline(always)]
        fn peel(stored: &T) -> &T {
            stored
        }
        #[inline(always)]
        fn peel_mut(stored: &mut T) -> &mut T {
            stored
        }
    };
}

#[diagnostic::do_not_recommend]
impl<T: Send + Sync + 'static> Kind<T> for Plain {
    const SEAL: Seal = Seal;
    const PLACE: Place = Place::Row;
    stored_as_itself!();
}

#[diagnostic::do_not_recommend]
impl<T: Send + Sync + 'static> Kind<T> for Guarded {
    const SEAL: Seal = Seal;
    const PLACE: Place = Place::Row;
    stored_as_itself!();
}

#[diagnostic::do_not_recommend]
impl<T: Send + Sync + Eq + Hash + 'static> Kind<T> for Shared {
    const SEAL: Seal = Seal;
    const PLACE: Place = Place::Table;
    const EQ: Option<fn(&T, &T) -> bool> = Some(T::eq);
    const HASH: Option<fn(&T) -> u64> = Some(|value| rustc_hash::FxBuildHasher.hash_one(value));
    stored_as_itself!();
}

#[diagnostic::do_not_recommend]
impl<T: Send + Sync + Default + 'static> Kind<T> for PerChunk {
    const SEAL: Seal = Seal;
    const PLACE: Place = Place::Chunk;
    const DEFAULT: Option<fn() -> T> = Some(T::default);
    stored_as_itself!();
}

impl<T: 'static> Kind<T> for Managed {
    type Stored = ThreadBound<T>;
    type Owners = ();
    const SEAL: Seal = Seal;
    const PLACE: Place = Place::Row;
    const MANAGED: bool = true;
    fn wrap(value: T) -> ThreadBound<T> {
        ThreadBound::new(value)
    }
    fn peel(stored: &ThreadBound<T>) -> &T {
        stored.get()
    }
    fn peel_mut(stored: &mut ThreadBound<T>) -> &mut T {
        stored.get_mut()
    }
}

#[diagnostic::do_not_recommend]
impl<T, K: PerEntity<T>> Kind<T> for Local<K> {
    type Stored = K::Stored;
    type Owners = [*const (); 2];
    const SEAL: Seal = Seal;
    const PLACE: Place = Place::Local;
    const MANAGED: bool = K::MANAGED;

    #[inline(always)]
    fn wrap(value: T) -> K::Stored {
        K::wrap(value)
    }

    #[inline(always)]
    fn peel(stored: &K::Stored) -> &T {
        K::peel(stored)
    }

    #[inline(always)]
    fn peel_mut(stored: &mut K::Stored) -> &mut T {
        K::peel_mut(stored)
    }
}

impl<T, K: PerEntity<T>> PerEntity<T> for Local<K> {
    const SEAL: Seal = Seal;
}

/// Room for two addresses if the kind is local, and else for none.
#[doc(hidden)]
pub trait Owners: Copy {
    fn new(addresses: [*const (); 2]) -> Self;
    fn get(self) -> [*const (); 2];
}

impl Owners for () {
    #[inline(always)]
    fn new(_: [*const (); 2]) {}

    #[inline(always)]
    fn get(self) -> [*const (); 2] {
        [std::ptr::null(); 2]
    }
}

impl Owners for [*const (); 2] {
    #[inline(always)]
    fn new(addresses: Self) -> Self {
        addresses
    }

    #[inline(always)]
    fn get(self) -> Self {
        self
    }
}

impl<T> PerEntity<T> for Plain
where
    Self: Kind<T>,
{
    const SEAL: Seal = Seal;
}
impl<T: 'static> PerEntity<T> for Managed {
    const SEAL: Seal = Seal;
}

impl<T> PerEntity<T> for Guarded
where
    Self: Kind<T> + sealed::Unguarded<T>,
{
    const SEAL: Seal = Seal;
}

mod sealed {
    /// What a guarded component would need for `&mut T`. Nothing implements it; it is there for its message.
    #[diagnostic::on_unimplemented(
        message = "`{T}` cannot be borrowed for writing, because the world keeps track of its target or key",
        label = "a link, a list of sources, or a component with a unique key",
        note = "give it another target or key with `set`, `insert` or `link`, on a world or on commands",
        note = "to write its other fields, take `Edit<..>` of it; to reorder sources, call `move_source`"
    )]
    pub trait Unguarded<T> {}

    pub trait InRows {}

    impl InRows for super::Plain {}
    impl InRows for super::Guarded {}
}

/// The kinds that a buffer can be of.
pub trait ElementKind: 'static {
    /// `Self`, as the kind of the buffer `B`.
    type Of<B: Send + Sync + 'static>: Kind<B, Stored = B>;
}

impl ElementKind for Plain {
    type Of<B: Send + Sync + 'static> = Self;
}

impl ElementKind for Guarded {
    type Of<B: Send + Sync + 'static> = Self;
}

/// The kinds of which a chunk has a slice. Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "a chunk has no slice of `{T}`",
    note = "take a shared or chunk component as `&{T}`; a managed one cannot be used in a job",
    note = "a local component lies in no chunk; take it in an entity job, or through a `Lookup`"
)]
pub trait InRows<T>: Kind<T, Stored = T> + sealed::InRows {}

impl<T> InRows<T> for Plain where Self: Kind<T, Stored = T> {}
impl<T> InRows<T> for Guarded where Self: Kind<T, Stored = T> {}
