//! Valid uses of the macros compile without a warning, and do what they say.

#![deny(warnings)]
#![allow(unexpected_cfgs, reason = "`inventory` names a target that older compilers lack")]
#![forbid(unsafe_code)]

mod components;
mod generics;
mod hygiene;
mod parameters;
mod renamed;
mod systems;
pub mod visibility;
