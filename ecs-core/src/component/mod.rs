//! What a component type is, and the descriptions that storage works from.

mod buffer;
mod builtin;
#[allow(unsafe_code)]
mod bundle;
#[allow(unsafe_code)]
mod duplicate;
#[allow(unsafe_code)]
mod erased;
mod generic_ids;
#[cfg(feature = "glam")]
mod glam_types;
mod ids;
#[allow(unsafe_code)]
pub mod kind;
mod probe;
mod state_hash;
#[allow(unsafe_code)]
mod thread_bound;

use std::fmt;

pub use buffer::{Buffer, BufferElement};
pub use builtin::{Disabled, LinkedEntityGroup, Prefab};
pub(crate) use builtin::{KeptInactive, Residue};
pub use bundle::{Bundle, Parts, Visitor};
pub(crate) use bundle::{Sendable, map_bundle};
pub(crate) use erased::AnyValue;
pub use erased::ComponentType;
pub use generic_ids::{Reach, map_generic};
pub use ids::{Ids, NoIds, NoParts, PartsOf, Whole};
pub(crate) use probe::Copying;
pub use probe::{Blank, CopyProof, Fallback, Keeper, PackedHash, Probe};
pub(crate) use state_hash::Unread;
pub use state_hash::{HashFn, StateHash, StateHasher, ways};

pub(crate) use thread_bound::drop_returned;

use crate::anchor::AnchorFn;
use crate::entity::MapFn;
use kind::Kind;

/// A type that entities can have. Only [the derive](macro@crate::Component) implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    label = "not a component",
    note = "add `#[derive(Component)]` to it, or wrap it in a struct of your own that has that",
    note = "the element type `T` of a dynamic buffer is written `Buffer<T>` here"
)]
pub trait Component: Sized + 'static {
    /// Where the values are kept: one of the types in [`kind`].
    type Kind: Kind<Self>;

    #[doc(hidden)]
    const SPEC: Spec<Self>;
}

/// A component with an enabled bit, declared with `#[component(enableable)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no enabled bit",
    label = "not enableable",
    note = "declare it with `#[component(enableable)]`"
)]
pub trait Enableable {
    #[doc(hidden)]
    const ONLY_A_MACRO_IMPLEMENTS_THIS: ();
}

/// What a value belongs to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Row,
    Chunk,
    Table,
}

/// The form in which a column holds `T`.
pub(crate) type Stored<T> = <<T as Component>::Kind as Kind<T>>::Stored;

/// What the derive found out about `T`. No value of any field can cause undefined behaviour.
pub struct Spec<T> {
    /// What does not depend on `T`.
    pub facts: Facts,
    /// `Clone::clone`.
    pub clone: Option<fn(&T) -> T>,
    /// Whether it is `Copy`.
    pub copy: CopyProof<T>,
    /// What a restore gives an entity that has lost its `no_snapshot` component.
    pub blank: Option<fn() -> T>,
    /// Absent if it is not `StateHash`, and its fields cannot be read one by one.
    pub state_hash: Option<HashFn<T>>,
    /// `Debug::fmt`.
    pub debug: Option<fn(&T, &mut fmt::Formatter<'_>) -> fmt::Result>,
    /// Present if a field can hold entities.
    pub map_entities: Option<MapFn<T>>,
}

/// The name and options of a component type.
#[derive(Clone, Copy)]
pub struct Facts {
    /// The name without generic arguments, for compile-time messages.
    pub ident: &'static str,
    /// Tells types apart at compile time. Zero means that it cannot.
    pub key: u64,
    /// Whether `ident` names the element of a `Buffer`.
    pub buffer: bool,
    /// `#[component(enableable)]`.
    pub enableable: bool,
    /// `#[component(cleanup)]`.
    pub cleanup: bool,
    /// `#[component(derived)]`.
    pub derived: bool,
    /// `#[component(track_rows)]`.
    pub track_rows: bool,
    /// `#[component(no_save)]`.
    pub no_save: bool,
    /// `#[component(no_snapshot)]`.
    pub no_snapshot: bool,
    /// Whether `#[state_hash(skip)]` leaves all of it out of checksums.
    pub skips_state_hash: bool,
    /// Whether a field can hold entities, whatever the generic arguments are.
    pub holds_entities: bool,
    /// Present for a generic type: what its arguments add to that.
    pub reach: Option<fn() -> Reach>,
    /// The types whose write groups this one is in.
    pub write_groups: &'static [fn() -> &'static ComponentType],
    /// Links the systems and saved types of the crate that declares it.
    pub anchor: AnchorFn,
}

impl Facts {
    pub(crate) fn is_in_write_group<T: Component>(&self) -> bool {
        self.write_groups.iter().any(|group| group() == ComponentType::of::<T>())
    }
}

/// Hashes the place where a type is declared into a [`Facts::key`], with FNV-1a.
pub const fn type_key(place: &str) -> u64 {
    let mut key = 0xcbf2_9ce4_8422_2325_u64;
    let mut bytes = place.as_bytes();
    while let [byte, rest @ ..] = bytes {
        key = (key ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
        bytes = rest;
    }
    key | 1
}
