//! Links, requirements, reactions, hooks and indexes, through the public API.

#![forbid(unsafe_code)]

mod common;
mod copies;
mod families;
mod hooks;
mod indexes;
mod joins;
mod likes;
mod links;
mod orders;
mod reactions;
mod requirements;
