//! The cost of running a system.

use bevy_ecs::prelude::*;

use super::common::{entry, parallel_entry, serial_schedule};
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::components::Counter;

pub fn tiny(count: usize) -> Vec<Contestant> {
    let state = |mut schedule: Schedule| {
        for _ in 0..count {
            schedule.add_systems(|mut counter: ResMut<Counter>| counter.0 += 1);
        }
        let mut world = World::new();
        world.init_resource::<Counter>();
        (world, schedule)
    };
    [
        entry("single-threaded executor", state(serial_schedule())),
        parallel_entry("default executor", state(Schedule::default())),
    ]
    .map(|entry| {
        entry
            .run(|(world, schedule)| schedule.run(world))
            .checksum(|(world, _)| Checksum::of_total(world.resource::<Counter>().0))
    })
    .into()
}
