//! Moves a world to another place in its record.

use std::panic::{self, AssertUnwindSafe};

use super::record::{Entry, Happening, Record};
use crate::error::{Error, ErrorKind};
use crate::schedule::{Pass, Schedule};
use crate::world::World;

impl Record {
    /// The cursor for a tick.
    pub(super) fn place_of(&self, tick: u64) -> Result<usize, Error> {
        let (history, first) =
            (self.history()?, self.entries.partition_point(|entry| entry.tick < tick));
        let cause = match self
            .entries
            .get(first)
            .filter(|entry| entry.tick == tick && tick >= history.first)
        {
            Some(_) if tick == history.last => return Ok(self.entries.len()),
            Some(_) => {
                return Ok(first
                    + 1
                    + self.entries.range(first + 1..).take_while(|it| it.is_copy()).count());
            }
            None if (history.first..history.last).contains(&tick) => {
                "that frame was not run through the timeline".to_owned()
            }
            None => format!("the record has the ticks {} to {}", history.first, history.last),
        };
        Err(Error::new(ErrorKind::NotRecorded, format!("cannot go to tick {tick}: {cause}")))
    }

    /// The index of the last keyframe that lies before a place.
    pub(super) fn keyframe_before(&self, place: usize) -> usize {
        self.entries
            .range(..place)
            .rposition(|entry| entry.snapshot().is_some())
            .expect("the first entry is one")
    }

    /// By the shortest way.
    #[track_caller]
    pub(super) fn jump_to(
        &mut self,
        place: usize,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<(), Error> {
        if !(self.keyframe_before(place) + 1..=place).contains(&self.cursor) {
            self.mark = None;
        }
        self.play_to(place, schedule, world)
    }

    /// Plays all entries from the cursor on. If the world is not there, it starts from a keyframe.
    #[track_caller]
    fn play_to(
        &mut self,
        place: usize,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<(), Error> {
        if !self.take_mark(schedule, world) {
            self.restore(self.keyframe_before(place), schedule, world)?;
        }
        while self.cursor < place {
            self.play_entry(schedule, world)?;
            self.check(schedule, world)?;
            // A replay counts versions otherwise. This keeps those of all keyframes comparable.
            if self.entries[self.cursor - 1].is_copy() {
                self.restore(self.cursor - 1, schedule, world)?;
            }
        }
        self.set_mark(schedule, world);
        Ok(())
    }

    #[track_caller]
    pub(super) fn play_next_frame(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<(), Error> {
        let (now, len) = (self.entries[self.cursor - 1].tick, self.entries.len());
        let is_pass = |index: &usize| matches!(self.entries[*index].what, Happening::Pass(..));
        let next = (self.cursor..len)
            .find(|&index| self.entries[index].tick > now)
            .or((self.cursor..len).find(is_pass));
        let place = match next {
            // The ticks after the last frame are played as the program asks for them.
            Some(next)
                if self.entries[next].tick == self.entries[len - 1].tick
                    && (next + 1..len).any(|it| is_pass(&it))
                    && !world.core.has_local_frames() =>
            {
                next + 1
            }
            Some(next) => self.place_of(self.entries[next].tick)?,
            None => len,
        };
        self.play_to(place, schedule, world)
    }

    pub(super) fn has_later_frames(&self) -> bool {
        self.is_in_past()
            && self
                .entries
                .back()
                .is_some_and(|last| last.tick > self.entries[self.cursor - 1].tick)
    }

    /// Goes right before the next pass of the record, and returns that. If there is none it goes to the present.
    #[track_caller]
    pub(super) fn go_to_next_pass(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<Option<Pass>, Error> {
        if !self.is_in_past() {
            return Ok(None);
        }
        let pass = |(entry, place): (&Entry, usize)| {
            if let Happening::Pass(pass, _) = entry.what { Some((pass, place)) } else { None }
        };
        let next = self.entries.range(self.cursor..).zip(self.cursor..).find_map(pass);
        self.play_to(next.map_or(self.entries.len(), |(_, place)| place), schedule, world)?;
        Ok(next.map(|(pass, _)| pass))
    }

    /// After the pass at the cursor has been stepped through.
    #[track_caller]
    pub(super) fn end_stepped_pass(
        &mut self,
        is_touched: bool,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<(), Error> {
        self.cursor += 1;
        if !is_touched {
            self.check(schedule, world)?;
            self.set_mark(schedule, world);
        }
        let place = self.place_of(self.entries[self.cursor - 1].tick)?;
        self.play_to(place.max(self.cursor), schedule, world)
    }

    /// Lets `work` move about the record, and then puts the world and the cursor back.
    #[track_caller]
    pub(super) fn visit<R>(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
        work: impl FnOnce(&mut Self, &mut Schedule, &mut World) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let (place, here) = (self.cursor, schedule.snapshot(world)?);
        let outer = std::mem::replace(&mut world.core.activity.spares_local, true);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(self, schedule, world)));
        (world.core.activity.spares_local, self.cursor) = (outer, place);
        schedule.restore(world, &here)?;
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
    }

    /// Puts the cursor right after a keyframe.
    #[track_caller]
    pub(super) fn restore(
        &mut self,
        keyframe: usize,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<(), Error> {
        schedule.restore(world, self.entries[keyframe].snapshot().expect("it is a keyframe"))?;
        self.cursor = keyframe + 1;
        Ok(())
    }

    /// The faults of a frame or an edit were returned when it first ran.
    #[track_caller]
    pub(super) fn play_entry(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<(), Error> {
        match &self.entries[self.cursor].what {
            Happening::Keyframe { is_change: false, .. } => {}
            Happening::Keyframe { snapshot, .. } => schedule.restore(world, snapshot)?,
            Happening::Edit(edit) => world.replaying(|world| edit.apply(schedule, world)),
            &Happening::Pass(pass, _) => {
                self.begin_gates(schedule);
                _ = world.replaying(|world| schedule.run_frame(world, pass));
            }
        }
        self.cursor += 1;
        Ok(())
    }

    /// Compares the world with what was recorded at the cursor.
    #[track_caller]
    pub(super) fn check(
        &mut self,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<(), Error> {
        match self.entries[self.cursor - 1].checksum {
            Some(recorded) if world.try_checksum().ok() != Some(recorded) => {
                Err(self.explain(schedule, world)?.into())
            }
            _ => Ok(()),
        }
    }
}
