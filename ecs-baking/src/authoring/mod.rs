//! What is baked: trees of nodes, and the types in which authoring components speak of them.

pub(crate) mod forest;
pub(crate) mod index;
pub(crate) mod names;
pub(crate) mod node;
pub(crate) mod pose;
pub(crate) mod reference;
pub(crate) mod tree;
pub(crate) mod usage;
