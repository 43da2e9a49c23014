//! The part of `ecs-reflect` that needs only serde: values as trees, and the shapes of types. Use that crate instead.
//!
//! Serde's traits are generic, so the functions for a type have to be made where the type is still known: in the
//! derives of `ecs-core`, and in a `Bakery`. This crate lies below both for that reason. It keeps clear of
//! `serde_json`, whose impls of `PartialEq` would change type inference in every crate that uses `ecs-core`.

mod codec;
mod error;
mod ids;
mod names;
mod shape;
mod trace;
mod value;

pub use codec::Codec;
pub use error::Error;
pub use ids::{collect_ids, deserialize_id};
pub use names::{short_path, type_path};
pub use shape::{Field, Schema, Shape, Variant};
pub use trace::{ID_PATH, Traceable, trace};
pub use value::{MAX_DEPTH, Node, non_finite, too_deep};
