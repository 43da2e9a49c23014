//! Runs the source of `ecs-core`'s pool under loom, which tries the ways its threads can interleave.
//!
//! The pool names two modules of its crate, `util` and `access`, and this crate has its own of each.
//! A model fails if an assertion does, if every thread is blocked, or if two uses of a
//! `Value` are not ordered.

#![cfg(test)]

mod access;
mod models;
#[allow(dead_code, unused_imports, reason = "some of it serves only the rest of ecs-core")]
#[path = "../../../ecs-core/src/pool/mod.rs"]
mod pool;

mod util;
