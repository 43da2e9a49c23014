//! Plays each tick twice, under other conditions, and compares the two.

use std::panic::{self, AssertUnwindSafe};

use super::Snapshot;
use super::desync::Desync;
use super::recording::{Recording, Step, Wanted};
use super::survey::{Spot, Survey};
use crate::error::Error;
use crate::isa::{Isa, IsaChoice};
use crate::schedule::Schedule;
use crate::world::World;

/// Every so many ticks are played a third time, after a save and a resume.
const SAVE_PERIOD: u64 = 8;

/// What a [`sync_test`](Schedule::sync_test) that found no desync has tried.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct SyncReport {
    /// How many ticks were played again after a rollback.
    pub rollbacks: u64,
    /// How many were also played after a save and a resume.
    pub saves: u64,
    /// Why the first save that was refused was.
    pub save_refusal: Option<Error>,
}

impl Schedule {
    /// Plays `ticks` ticks of a game, and finds what would make two peers differ. `step` feeds the inputs of a tick, whose
    /// number from zero it is given, and runs it.
    ///
    /// After each tick it rolls back and plays that again, on another number of threads and with a narrower instruction
    /// set. With the feature `serde`, it plays every eighth once more after a save and a resume, as a peer that joins would.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone)] struct Mood { level: u64 }
    /// use std::hash::{BuildHasher, RandomState};
    ///
    /// #[system(single, group = FixedStep)]
    /// fn brood(mood: &mut Mood) {
    ///     mood.level = RandomState::new().hash_one(0);
    /// }
    ///
    /// let (mut world, mut schedule) = (World::new(), Schedule::new());
    /// world.spawn(Mood { level: 0 });
    /// schedule.add(BroodSystem);
    /// let error = schedule.sync_test(&mut world, 100, |schedule, world, _| schedule.tick::<FixedStep>(world)).unwrap_err();
    /// assert!(error.to_string().starts_with("desync in tick 1, system `brood`: `Mood.level` of Entity(0v1) is"));
    /// ```
    ///
    /// # Errors
    ///
    /// The first [`Desync`], which [`Error::desync`] gives. Also those of `step`, and of taking a snapshot or a checksum. A save
    /// that is refused is only noted in the report.
    #[track_caller]
    pub fn sync_test<R>(
        &mut self,
        world: &mut World,
        ticks: u64,
        mut step: impl FnMut(&mut Self, &mut World, u64) -> Result<R, Error>,
    ) -> Result<SyncReport, Error> {
        self.test_ticks(world, ticks, &mut |schedule, world, nth| {
            step(schedule, world, nth).map(drop)
        })
    }

    fn test_ticks(
        &mut self,
        world: &mut World,
        ticks: u64,
        step: Step<'_>,
    ) -> Result<SyncReport, Error> {
        let (mut report, mut before, mut after) =
            (SyncReport::default(), self.snapshot(world)?, Snapshot::default());
        for nth in 0..ticks {
            let isa = IsaChoice::new();
            let first = Recording::of(self, world, nth..nth + 1, step, Wanted::Nowhere)?;
            self.snapshot_into(world, &mut after)?;
            let tries_save = cfg!(feature = "serde")
                && (nth % SAVE_PERIOD == SAVE_PERIOD - 1 || nth + 1 == ticks);
            for by_save in [false, true].into_iter().take(1 + usize::from(tries_save)) {
                self.restore(world, &before)?;
                if by_save && !self.pass_through_save(world, &mut report)? {
                    continue;
                }
                isa.cap(if nth % 2 == 0 || crate::isa::available() < Isa::Avx512 {
                    Isa::Baseline
                } else {
                    Isa::Avx2
                });
                let wanted = Wanted::Unlike(first.checksums.clone());
                let again = on_other_threads(world, |world| {
                    world.replaying(|world| Recording::of(self, world, nth..nth + 1, step, wanted))
                });
                isa.cap(Isa::Avx512);
                let again = again?;
                if again.checksums != first.checksums {
                    let error = Error::from(self.explain_desync(
                        world,
                        (nth, step),
                        [&before, &after],
                        again,
                    )?);
                    return Err(if by_save {
                        error.within(&"after a save and a resume")
                    } else {
                        error
                    });
                }
            }
            report.rollbacks += 1;
            self.restore(world, &after)?;
            std::mem::swap(&mut before, &mut after);
        }
        Ok(report)
    }

    /// Returns false if the save is refused.
    fn pass_through_save(
        &mut self,
        _world: &mut World,
        _report: &mut SyncReport,
    ) -> Result<bool, Error> {
        #[cfg(feature = "serde")]
        match self.save(_world) {
            Ok(save) => {
                return self.resume(_world, save).map(|_| _report.saves += 1).map(|()| true);
            }
            Err(refusal) => _ = _report.save_refusal.get_or_insert(refusal),
        }
        Ok(false)
    }

    /// The world is as `again` has left it. The first run lay between the snapshots, and is played anew for its values.
    fn explain_desync(
        &mut self,
        world: &mut World,
        (nth, step): (u64, Step<'_>),
        [before, after]: [&Snapshot; 2],
        again: Recording,
    ) -> Result<Desync, Error> {
        let at_end = Survey::of(world);
        let (index, theirs) = again
            .survey
            .as_ref()
            .map_or((again.places.len() - 1, &at_end), |(index, survey)| (*index, survey));
        self.restore(world, before)?;
        let ours = world
            .replaying(|world| Recording::of(self, world, nth..nth + 1, step, Wanted::At(index)))?
            .survey;
        self.restore(world, after)?;
        // What differs only once can still be seen at the end of the tick.
        let spots = ours
            .and_then(|(_, ours)| compare(&ours, theirs))
            .or_else(|| compare(&Survey::of(world), &at_end));
        Ok(Desync::new(again.places[index].clone(), spots))
    }
}

fn compare(ours: &Survey, theirs: &Survey) -> Option<[Spot; 2]> {
    let offset = ours.bytes.iter().zip(&theirs.bytes).take_while(|(a, b)| a == b).count();
    (ours.bytes != theirs.bytes).then(|| [ours.spot(offset), theirs.spot(offset)])
}

fn on_other_threads<R>(world: &mut World, run: impl FnOnce(&mut World) -> R) -> R {
    let has_one = world.workers().threads() == 1 && !cfg!(target_family = "wasm");
    let former = world.core.set_threads(if has_one { 3 } else { 1 });
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| run(world)));
    world.core.set_threads(former);
    outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
}
