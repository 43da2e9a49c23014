//! What is said of a replay that does not give what was recorded.

use std::fmt;

use super::record::Record;
use crate::error::{Error, ErrorKind};
use crate::schedule::Schedule;
use crate::snapshot::Difference;
use crate::world::World;

/// A replay whose checksum differs from the recorded one. [`Error::divergence`] gives it, and it prints as a sentence.
///
/// The world is left as the replay has made it. A seek to the last tick leads back to the game.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Gold(u32);
/// # let mut world = World::new();
/// # let mut schedule = Schedule::new();
/// # let mut timeline = ecs_core::Timeline::new();
/// use ecs_core::RecordOptions;
///
/// use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
///
/// static ROLLS: AtomicU32 = AtomicU32::new(1); // no snapshot holds this
///
/// #[system(single)]
/// fn gamble(gold: &mut Gold) {
///     gold.0 = ROLLS.fetch_add(1, Relaxed);
/// }
///
/// world.spawn(Gold(0));
/// timeline.record(schedule.add(GambleSystem), &mut world, RecordOptions::default())?;
/// for _ in 0..5 {
///     timeline.update(&mut schedule, &mut world, 0.01)?;
/// }
/// let error = timeline.seek(&mut schedule, &mut world, 3).unwrap_err();
/// assert_eq!(error.divergence().unwrap().tick, 1);
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Divergence {
    /// The first tick with a checksum that differs.
    pub tick: u64,
    /// What differs, and the tick at which that was seen. It is the first with a snapshot to compare with.
    pub first_difference: Option<(Difference, u64)>,
}

impl Record {
    /// The world differs from what was recorded at the cursor. It is left as it is.
    #[cold]
    #[track_caller]
    pub(super) fn explain(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<Divergence, Error> {
        let place = self.cursor;
        let next =
            (place - 1..self.entries.len()).find(|&index| self.entries[index].snapshot().is_some());
        let copy = next.filter(|&index| self.entries[index].is_copy());
        let end = copy.map_or(place, |index| index + 1);
        let difference = self.visit(schedule, world, |record, schedule, world| {
            (place..end).try_for_each(|_| record.play_entry(schedule, world))?;
            let replayed = world.digest();
            // With no snapshot of the first run, a second replay is all that there is to compare with.
            record.restore(record.keyframe_before(end), schedule, world)?;
            (record.cursor..end).try_for_each(|_| record.play_entry(schedule, world))?;
            Ok(world.digest().first_difference(&replayed))
        })?;
        // It has not reached that keyframe, and so not the present either.
        self.cursor -= usize::from(self.entries[place - 1].is_copy());
        let first_difference = difference.map(|it| (it, self.entries[end - 1].tick));
        Ok(Divergence { tick: self.entries[place - 1].tick, first_difference })
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the replay differs from the record at tick {}", self.tick)?;
        match &self.first_difference {
            Some((difference, tick)) if *tick == self.tick => write!(f, ": {difference}")?,
            Some((difference, tick)) => write!(f, "; at tick {tick}, {difference}")?,
            None => {}
        }
        f.write_str("\nhelp: a system depends on what no snapshot holds, as on a local input that has not gone through `Timeline::send`; to go on, seek to the last tick")
    }
}

impl std::error::Error for Divergence {}

impl From<Divergence> for Error {
    fn from(divergence: Divergence) -> Self {
        Self::caused_by(ErrorKind::Desync, Box::new(divergence))
    }
}

impl Error {
    /// The details of a replay that has gone otherwise than its record.
    ///
    /// See [`Divergence`](crate::Divergence) for an example.
    pub fn divergence(&self) -> Option<&Divergence> {
        std::error::Error::source(self)?.downcast_ref()
    }
}
