//! What bevy's contestants share.

use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_ecs::system::ScheduleSystem;
use bevy_tasks::ComputeTaskPool;

use crate::contestant::Entry;

pub(super) fn entry<S: 'static>(variant: impl Into<String>, state: S) -> Entry<S> {
    Entry::new("bevy", variant, state)
}

/// An entry that plays on one of the pool's threads while the main thread sleeps.
///
/// Whoever starts a parallel loop joins in, so the main thread would be one too
/// many. A smaller pool is no way out: with one thread, bevy's loops are serial.
pub(super) fn parallel_entry<S: Send + 'static>(variant: impl Into<String>, state: S) -> Entry<S> {
    entry(variant, state).host(|state, rounds| {
        ComputeTaskPool::get().scope_with_executor(false, None, |scope| {
            scope.spawn(async move { rounds(state) });
        });
    })
}

/// Runs its systems one after another. Their loops may still be parallel.
pub(super) fn serial_schedule() -> Schedule {
    let mut schedule = Schedule::default();
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule
}

pub(super) fn schedule_of<M>(systems: impl IntoScheduleConfigs<ScheduleSystem, M>) -> Schedule {
    let mut schedule = serial_schedule();
    schedule.add_systems(systems);
    schedule
}
