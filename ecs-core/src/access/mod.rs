//! Who reads and writes what.
//!
//! Every query type and parameter type describes itself as a constant tree: a [`Term`] or an
//! [`Access`]. The same trees are matched against archetypes, turned into job dependencies, and
//! checked for conflicts. The check is one `const fn` that runs twice: in the user's crate, where
//! types are told apart by a hash, and on binding to a world, where they are told apart by
//! `TypeId`. Soundness rests on the second run alone.

mod check;
mod exact;
#[cfg(test)]
mod tests;
mod signature;
mod term;
mod text;
mod uses;

pub use check::{blocks_parallel, check_param};
pub(crate) use exact::{AccessKind, Claim, check_exactly, claims_of, claims_of_terms};
pub use signature::{Access, Channel, Owner, Parameter, ResourceUse, Signature, StateAccess};
pub(crate) use signature::leaves;
pub use term::Term;
pub(crate) use term::{Leaf, flatten};
