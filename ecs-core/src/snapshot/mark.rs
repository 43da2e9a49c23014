//! Tells whether anything that a snapshot holds has been written since some moment, without reading a value.

use std::hash::{Hash, Hasher};
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHasher;

use super::reading::Reading;
use crate::events::AllStreams;
use crate::schedule::Schedule;
use crate::state::StateKind;
use crate::world::World;

pub(crate) struct Mark {
    stamps: u64,
    events: u64,
}

impl Mark {
    #[track_caller]
    pub(crate) fn new(schedule: &Schedule, world: &mut World) -> Self {
        let stamps = hash_stamps(schedule, world);
        // Any later write then leaves a stamp that there is not yet.
        world.checkpoint();
        Self { stamps, events: AllStreams::of(&world.core).now() }
    }

    /// It may be false after a mutable borrow that changed nothing.
    #[track_caller]
    pub(crate) fn holds(&self, schedule: &Schedule, world: &World) -> bool {
        hash_stamps(schedule, world) == self.stamps
            && !AllStreams::of(&world.core).any_sent_since(self.events)
    }
}

#[track_caller]
fn hash_stamps(schedule: &Schedule, world: &World) -> u64 {
    let (reading, core, hasher) = (Reading::new(world), &world.core, &mut FxHasher::default());
    for (id, table) in reading.tables() {
        (id, table.len(), table.order.newest()).hash(hasher);
        let kept =
            table.columns.iter().filter(|it| it.ty.blank.is_none() && !reading.is_derived(it.ty));
        kept.for_each(|column| column.versions.newest().hash(hasher));
    }
    for ty in world
        .state_types()
        .into_iter()
        .filter(|ty| ty.kind == StateKind::Resource && !ty.no_snapshot)
    {
        let cell = world.state_of(ty).0;
        if cell.is_present() {
            (ty.label.id, cell.changed.load(Relaxed)).hash(hasher);
        }
    }
    let (slots, activity) = (core.storage().slots(), &core.activity);
    (slots.index_bound(), slots.reusable().next(), world.waiting_commands().len()).hash(hasher);
    (core.lineage.branch(), activity.clears, activity.unstamped.get(), schedule.touches)
        .hash(hasher);
    core.clocks
        .list
        .iter()
        .filter(|it| it.is_simulated || !core.has_local_frames())
        .for_each(|it| it.time.tick.hash(hasher));
    (!core.has_local_frames()).then_some(core.time.tick).hash(hasher);
    hasher.finish()
}
