//! Small tools that know nothing of entities.

#[macro_use]
mod deref;
#[macro_use]
mod tuples;

pub(crate) mod anchor;
pub(crate) mod backlog;
#[allow(unsafe_code)]
pub(crate) mod block;
#[allow(unsafe_code)]
pub(crate) mod block_vec;
pub(crate) mod name;
#[cfg(feature = "serde")]
pub(crate) mod numbers;
pub(crate) mod origin;
pub(crate) mod panics;
pub(crate) mod payload;
pub(crate) mod sealed;
pub(crate) mod slack;
pub(crate) mod sort;
pub(crate) mod sort_key;
pub(crate) mod sync;
pub(crate) mod trial;
pub(crate) mod type_list;
