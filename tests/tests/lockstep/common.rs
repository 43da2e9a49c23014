pub use ecs_core::prelude::*;
pub use ecs_core::{Error, ErrorKind, WorldState};
pub use ecs_tests::{assert_error, assert_fails, assert_mentions, scaled};
pub use ecs_transforms::prelude::*;
pub use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "lockstep.count")]
pub struct Count(pub u32);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(local)]
pub struct Selected(pub u32);

/// A world on one thread, and a schedule whose simulation is `FixedStep` and ticks by hand.
pub fn driven(systems: impl ecs_core::Systems) -> (World, Schedule) {
    let mut schedule = Schedule::new();
    schedule.simulate::<FixedStep>().drive::<FixedStep>().add_all(systems);
    (World::with_threads(1), schedule)
}

pub fn tick(schedule: &mut Schedule, world: &mut World) {
    assert!(schedule.tick::<FixedStep>(world).unwrap());
}

/// In the order that queries visit them.
pub fn counts(world: &mut World) -> Vec<u32> {
    world.query::<&Count, ()>().iter().map(|count| count.0).collect()
}
