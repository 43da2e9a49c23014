//! Lets the derives ask, in a constant, whether a type implements a trait.
//!
//! `Probe::<T>::CLONE` finds the inherent constant where its bound holds, and the constant of
//! `Fallback` otherwise.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;

use super::ways::{Own, Way};
use super::{HashFn, StateHash, StateHasher};
use crate::entity::Entity;

/// Clones what a `Local` or an output array holds.
pub type CloneFn = fn(&(dyn Any + Send)) -> Box<dyn Any + Send>;

type DebugFn<T> = fn(&T, &mut fmt::Formatter<'_>) -> fmt::Result;

/// How a snapshot copies the values of a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Copying {
    /// Bit for bit, in the chunks that were stamped.
    Bits,
    /// With `Clone`, in the chunks that were stamped.
    Stamped,
    /// With `Clone`, everywhere: it may hold an atomic or a lock, which changes without a stamp.
    Always,
}

/// How `T` is copied. Only this crate makes one, so unsafe code can trust it.
pub struct CopyProof<T>(pub(crate) Copying, PhantomData<fn(T) -> T>);

impl<T: Copy> CopyProof<T> {
    pub(super) const fn of_copy() -> Self {
        Self(Copying::Bits, PhantomData)
    }
}

impl<T> CopyProof<T> {
    /// For a type that owns `T`s on the heap, and nothing else.
    pub(super) const fn for_list<L>(&self) -> CopyProof<L> {
        let is_copy = matches!(self.0, Copying::Bits);
        CopyProof(if is_copy { Copying::Stamped } else { Copying::Always }, PhantomData)
    }
}

/// `Default`, with a message for `no_snapshot` components.
#[diagnostic::on_unimplemented(
    message = "a `no_snapshot` component must be `Default`, and `{Self}` is not",
    note = "an entity that a restore brings back gets the default; wrap a handle in an `Option`"
)]
pub trait Blank {
    /// `Default::default`.
    fn blank() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> Blank for T {
    fn blank() -> Self {
        Self::default()
    }
}

/// A packed component whose fields are `Copy`, which alone lets them be read.
pub trait PackedHash {
    /// Shows a copy of each field to `hasher`.
    fn hash_copies(this: &Self, hasher: &mut StateHasher);
}

/// Answers questions about `T`.
pub struct Probe<T>(PhantomData<T>);

impl<T: Clone> Probe<T> {
    /// `T::clone`.
    pub const CLONE: Option<fn(&T) -> T> = Some(T::clone);
}

impl<T: Copy> Probe<T> {
    /// It is `Copy`.
    pub const COPY: CopyProof<T> = CopyProof(Copying::Bits, PhantomData);
}

impl<T: Default> Probe<T> {
    /// `T::default`.
    pub const DEFAULT: Option<fn() -> T> = Some(T::default);
}

impl<T: fmt::Debug> Probe<T> {
    /// `T::fmt`.
    pub const DEBUG: Option<DebugFn<T>> = Some(T::fmt);
}

impl<T: StateHash> Probe<T> {
    /// `T::state_hash`.
    pub const STATE_HASH: Option<HashFn<T>> = Some(<Own as Way<T>>::read);
}

impl<T: PackedHash> Probe<T> {
    /// `T::hash_copies`.
    pub const PACKED_HASH: Option<HashFn<T>> = Some(T::hash_copies);
}

impl<T: Clone + Send + 'static> Probe<T> {
    /// Makes a clone for another thread.
    pub const SENT_CLONE: Option<fn(&T) -> Box<dyn Any + Send>> =
        Some(|value| Box::new(value.clone()));
}

/// The answers for a type that lacks the trait.
pub trait Fallback<T> {
    /// Not `Clone`.
    const CLONE: Option<fn(&T) -> T> = None;
    /// Not `Copy`.
    const COPY: CopyProof<T> = CopyProof(Copying::Always, PhantomData);
    /// Not a parameter that keeps a `Clone` value.
    const CLONE_FN: Option<CloneFn> = None;
    /// Not `Clone` and `Send`.
    const SENT_CLONE: Option<fn(&T) -> Box<dyn Any + Send>> = None;
    /// Not `Default`.
    const DEFAULT: Option<fn() -> T> = None;
    /// Not `Debug`.
    const DEBUG: Option<DebugFn<T>> = None;
    /// Not `StateHash`.
    const STATE_HASH: Option<HashFn<T>> = None;
    /// A field is not `Copy`.
    const PACKED_HASH: Option<HashFn<T>> = None;
}

impl<T> Fallback<T> for Probe<T> {}

/// The id that a field is or holds in an `Option`, or else null.
#[inline(always)]
pub fn id_in<T: Any>(field: &T) -> Entity {
    let field: &dyn Any = field;
    let optional = || field.downcast_ref::<Option<Entity>>().copied().flatten();
    field.downcast_ref().copied().or_else(optional).unwrap_or(Entity::NULL)
}
