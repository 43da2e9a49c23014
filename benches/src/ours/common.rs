//! What our contestants share.

use ecs_core::{Schedule, System, World};

use crate::contestant::{Entry, OURS};
use crate::work::DT;

pub(super) fn entry<S: 'static>(variant: &str, state: S) -> Entry<S> {
    Entry::new(OURS, variant, state)
}

/// A world and the systems that run on it.
pub struct Game {
    pub world: World,
    pub schedule: Schedule,
}

impl Game {
    pub(super) fn new(threads: usize) -> Self {
        Self { world: World::with_threads(threads), schedule: Schedule::new() }
    }

    pub(super) fn with(mut self, system: impl System) -> Self {
        self.schedule.add(system);
        self
    }

    pub fn frame(&mut self) {
        self.schedule.update(&mut self.world, DT).unwrap();
    }
}
