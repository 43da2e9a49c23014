//! Valid uses of the macros compile without a warning, and do what they say.

#![deny(warnings)]
#![forbid(unsafe_code)]

mod common;
mod components;
mod conditional;
mod generics;
mod hygiene;
mod parameters;
mod systems;
pub mod visibility;
