//! Tells systems that a frame is being played again.

use std::panic::{self, AssertUnwindSafe};

use crate::Resource;
use crate::world::World;

/// A resource that the world has while frames are played again, by a [`Timeline`](crate::Timeline) or a search for a desync.
/// Insert it around your own rollbacks too.
///
/// It is for keeping quiet. What the simulation computes must not depend on it.
///
/// ```
/// # use ecs_core::prelude::*;
/// # struct Hit;
/// #[system]
/// fn play_sounds(hits: Events<Hit>, replay: Option<Res<ecs_core::Replay>>) {
///     if replay.is_none() {
///         hits.iter().for_each(|_| println!("thud"));
///     }
/// }
/// ```
#[derive(Resource, Clone, Copy, Debug, Default)]
#[resource(no_snapshot, no_save)]
pub struct Replay;

impl World {
    pub(crate) fn replaying<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let had_it = self.insert_resource(Replay).is_some();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(self)));
        if !had_it {
            self.remove_resource::<Replay>();
        }
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }
}
