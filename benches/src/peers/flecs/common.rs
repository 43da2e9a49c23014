//! What flecs's contestants share.

use flecs_ecs::prelude::*;

use crate::contestant::Entry;
use crate::work::components::Universal;
use crate::work::{Checksum, DT, THREADS};

pub(super) fn entry<S: 'static>(variant: impl Into<String>, state: S) -> Entry<S> {
    Entry::new("flecs", variant, state)
}

pub(super) fn cached<T: QueryTuple>(world: &World) -> Query<T> {
    world.query::<T>().set_cached().build()
}

/// A world whose parallel systems run on the main thread and on workers.
pub(super) fn parallel_world() -> World {
    let world = World::new();
    world.set_threads(THREADS as i32);
    world
}

/// Runs every system once. Giving the frame's length saves reading the clock.
pub(super) fn progress(world: &World) {
    world.progress_time(DT);
}

pub(super) fn sum<T: Universal>(world: &World, checksum: impl Fn(&T) -> Checksum) -> Checksum {
    let mut sum = Checksum::default();
    (world.new_query::<&T>()).each(|component| sum += checksum(component));
    sum
}

/// Where flecs keeps a component or the pairs of a relationship.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Storage {
    Table,
    DontFragment,
}

impl Storage {
    pub(super) const BOTH: [(&str, Self); 2] =
        [("table", Self::Table), ("DontFragment", Self::DontFragment)];

    pub(super) fn choose_for<T: ComponentId>(self, world: &World) {
        if self == Self::DontFragment {
            world.component::<T>().add_trait::<flecs::DontFragment>();
        }
    }
}
