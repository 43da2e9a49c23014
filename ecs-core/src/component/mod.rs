//! What a component type is, and the descriptions that storage works from.

mod buffer;
mod builtin;
#[allow(unsafe_code)]
mod bundle;
mod departures;
#[allow(unsafe_code)]
mod erased;
#[allow(unsafe_code)]
pub(crate) mod form;
mod generic_ids;
#[cfg(feature = "glam")]
mod glam_types;
mod ids;
pub mod kind;
#[allow(unsafe_code)]
pub(crate) mod link;
mod place;
mod probe;
mod relations;
mod state_hash;
#[allow(unsafe_code)]
mod thread_bound;

pub use buffer::{AnyElement, Buffer, BufferElement};
pub(crate) use builtin::{AwaitsCleanup, KeptInactive};
pub use builtin::{Disabled, LinkedEntityGroup, LocalEntity, Prefab};
pub use bundle::{Bundle, BundleTypes, Visitor};
pub(crate) use bundle::{FromUser, Part, Sendable, Taker, ValueList, map_bundle};
pub use departures::Departures;
pub use erased::{
    AnyComponent, Component, ComponentFns, ComponentOptions, ComponentType, Enableable, Lends,
    Reach, ValueMut, ValueRef, type_key,
};
pub(crate) use erased::{AnyValue, Stored, TypedBox, as_float};
pub use form::{Lane, LaneMut, check_lanes};
pub use generic_ids::map_generic;
pub use ids::{Ids, NoIds, NoParts, PartsOf, Whole};
pub use place::Place;
pub(crate) use probe::Copying;
pub use probe::{Blank, CloneFn, CopyProof, Fallback, PackedHash, Probe, id_in};
pub(crate) use relations::find_rivals;
pub use relations::{ComponentSet, KeyKind, Relations, Required, RequiredDefault, SetName, Side};
pub use state_hash::{HashFn, StateHash, StateHasher, ways};
pub(crate) use state_hash::{Trace, Unread, frozen, hash_of};

pub(crate) use thread_bound::drop_returned;
