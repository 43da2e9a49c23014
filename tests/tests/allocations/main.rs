//! Tests that count allocations. The counter is global, so each begins with [`take_turn`].

#![forbid(unsafe_code)]

#[expect(dead_code, reason = "the other tests of saves use the rest")]
#[path = "../saves/forge.rs"]
mod forge;
mod many_systems;
mod memory;
mod queries;
mod relations;
mod saves;
mod steady_frame;

use std::alloc::System;
use std::sync::{Mutex, MutexGuard, PoisonError};

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Keeps the other tests waiting.
fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}
