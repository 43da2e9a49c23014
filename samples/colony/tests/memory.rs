//! A long game takes no more memory than a short one.

use std::alloc::System;

use colony::{Colony, Player};
use ecs_core::prelude::*;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[test]
#[ignore = "it takes minutes without `--release`; `.ci/slow` runs it"]
fn memory_is_flat_over_a_hundred_thousand_ticks() {
    let (mut world, mut schedule) = (World::with_threads(2), Schedule::new());
    schedule.add_plugin(&mut world, Colony { units: 300, seed: 1 }).unwrap();
    schedule.add_plugin(&mut world, Player).unwrap();
    let held = [(); 10].map(|()| {
        (0..10_000).for_each(|_| schedule.update(&mut world, 1.0 / 60.0).unwrap());
        let stats = ALLOCATOR.stats();
        stats.bytes_allocated - stats.bytes_deallocated
    });
    println!("bytes held after each 10,000 ticks: {held:?}");
    assert!(held[9] < held[3] + held[3] / 10, "{held:?}");
}
