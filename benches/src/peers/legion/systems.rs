//! The cost of running a system.

use legion::{Resources, Schedule, SystemBuilder, World};

use super::common::entry;
use crate::contestant::Contestant;
use crate::work::Checksum;
use crate::work::components::Counter;

pub fn tiny(count: usize) -> Vec<Contestant> {
    let variant = |name, thread_local: bool| {
        let mut schedule = Schedule::builder();
        for _ in 0..count {
            let system = SystemBuilder::new("count")
                .write_resource::<Counter>()
                .build(|_, _, counter, _| counter.0 += 1);
            if thread_local {
                schedule.add_thread_local(system);
            } else {
                schedule.add_system(system);
            }
        }
        let mut resources = Resources::default();
        resources.insert(Counter::default());
        entry(name, (schedule.build(), World::default(), resources))
            .run(|(schedule, world, resources)| schedule.execute(world, resources))
            .checksum(|(.., resources)| Checksum::of_total(resources.get::<Counter>().unwrap().0))
    };
    vec![variant("thread-local", true), variant("parallel executor", false)]
}
