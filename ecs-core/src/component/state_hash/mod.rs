//! Turns a value into the bytes that a checksum covers.
//!
//! It goes field by field through typed references, so it meets neither padding nor addresses, and
//! the bytes are the same on every platform. Where a part cannot be read, the hasher notes that,
//! and the checksum is refused.

mod containers;
mod hasher;
mod trace;
mod values;
pub mod ways;

pub use hasher::StateHasher;
pub(crate) use hasher::hash_of;
pub(crate) use trace::{Leaf, Trace};
pub(crate) use values::frozen;

/// Shows a `T` to a checksum.
pub type HashFn<T> = fn(&T, &mut StateHasher);

/// A value that [`World::checksum`](crate::World::checksum) can read.
///
/// Derive it for a struct or enum that sits inside a component. A component needs it only if it is
/// managed, or is to be read in another way than field by field.
///
/// Unlike `Hash`, it covers floats and hash maps. An implementation shows all that can affect the
/// game, and nothing that differs between processes, such as an address.
///
/// ```
/// use ecs_core::{StateHash, StateHasher};
///
/// struct Inventory {
///     weights: Vec<f32>,
///     cached_total: f32,
/// }
///
/// impl StateHash for Inventory {
///     fn state_hash(&self, hasher: &mut StateHasher) {
///         self.weights.state_hash(hasher);
///     }
/// }
///
/// # use ecs_core::{Component, World};
/// #[derive(Component)]
/// struct Pack(Inventory);
///
/// let [mut ours, mut theirs] = [World::new(), World::new()];
/// ours.spawn(Pack(Inventory { weights: vec![2.0], cached_total: 2.0 }));
/// theirs.spawn(Pack(Inventory { weights: vec![2.0], cached_total: 0.0 }));
/// assert_eq!(ours.checksum(), theirs.checksum());
/// ```
#[diagnostic::on_unimplemented(
    message = "a checksum cannot read `{Self}`",
    label = "not `StateHash`",
    note = "if it is a struct or enum of your own, add `#[derive(StateHash)]` to it",
    note = "for any other type, mark the field `#[state_hash(with = some_function)]`",
    note = "to leave the field out, mark it `#[state_hash(skip)]`"
)]
pub trait StateHash {
    /// Shows the value to `hasher`.
    fn state_hash(&self, hasher: &mut StateHasher);

    /// Whether what [`state_hash`](Self::state_hash) shows can change only through `&mut self`, and so not by way of
    /// a lock, a cell or an atomic. A checksum then reads the value again only after a write.
    #[inline(always)]
    fn is_frozen(&self) -> bool {
        false
    }
}

/// Why a value was not read in full.
#[derive(Clone, Copy)]
pub enum Unread {
    /// There is no way to read the type of this name.
    Type(&'static str),
    /// The same, where it is known only through the bounds of a generic parameter.
    Generic(&'static str),
    /// The fields of the component of this name cannot be read one by one.
    Component(&'static str),
    /// The lock or cell of this name was in use.
    InUse(&'static str),
}

impl Unread {
    /// For a part that depends on a generic parameter.
    fn in_generic(self) -> Self {
        if let Self::Type(name) = self { Self::Generic(name) } else { self }
    }
}
