//! The cost of running a system.

use flecs_ecs::prelude::*;

use super::access;
use super::common::{entry, progress};
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::components::Counter;

/// The counter is on a plain entity, which takes the fastest path through a cached query.
pub fn tiny(count: usize) -> Vec<Contestant> {
    let world = World::new();
    let holder = world.entity().set(Counter::default()).id();
    for _ in 0..count {
        world.system::<&mut Counter>().each(|counter| counter.0 += 1);
    }
    vec![entry("pipeline", world).run(|world| progress(world)).checksum(move |world| {
        Checksum::of_total(access::read::<Counter>(world.entity_from_id(holder)).0)
    })]
}
