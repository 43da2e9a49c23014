//! Who reads and writes what.
//!
//! Every query type and parameter type describes itself as a constant tree: a [`Term`] or an
//! [`Access`]. The same trees are matched against archetypes, turned into job dependencies, and
//! checked for conflicts. The check is one `const fn` that runs twice: in the user's crate, where
//! types are told apart by a hash, and on binding to a world, where they are told apart by
//! `TypeId`. Soundness rests on the second run alone.

mod check;
mod exact;
mod loop_hints;
mod loops;
mod names;
mod signature;
mod term;
#[cfg(test)]
mod tests;
mod text;
mod uses;

pub use check::{blocks_parallel, check_param, has_fault};
pub(crate) use exact::{AccessItem, AccessKind, accesses_of, accesses_of_terms, check_exactly};
pub use loop_hints::{LoopHints, Maths, Variant};
pub use loops::LoopPlan;
pub(crate) use loops::{COPIED_BYTES, TILE_ROW_BYTES};
pub(crate) use signature::leaves;
pub use signature::{Access, Channel, Owner, Parameter, ResourceUse, Signature, StateAccess};
pub use term::{Join, Term};
pub(crate) use term::{Leaf, Sort, flatten};
