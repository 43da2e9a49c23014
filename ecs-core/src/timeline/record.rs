//! The list of all that has happened to a game, and how it grows and is kept within its budget.
//!
//! The first entry is a keyframe, and ticks never fall. The *cursor* says how many entries lead to the state that the world is
//! in. At the end of the list that is the *present*.

use std::collections::VecDeque;

use crate::error::{Error, ErrorKind};
use crate::schedule::{Denial, Pass, Schedule};
use crate::snapshot::{Mark, Snapshot};
use crate::world::{By, World};

/// A world gets one more frame between two checksums for so many entities.
const ENTITIES_PER_FRAME: usize = 1024;

/// How a [`Timeline`](crate::Timeline) records.
///
/// See [`Timeline::history`](crate::Timeline::history) for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordOptions {
    /// The frames from one snapshot to the next, and so the most that a seek plays again. The default is 120.
    pub every: u32,
    /// The bytes that the record may take. The oldest frames go first. The default is 256 MiB.
    pub budget: usize,
    /// The frames from one checksum to the next, by which a replay is checked. By default that is each frame for a small
    /// world, and one more for each 1,024 entities.
    pub check_every: Option<u32>,
}

impl Default for RecordOptions {
    fn default() -> Self {
        Self { every: 120, budget: 256 << 20, check_every: None }
    }
}

/// What a [`Timeline`](crate::Timeline) has recorded.
///
/// See [`Timeline::history`](crate::Timeline::history) for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct History {
    /// The oldest tick.
    pub first: u64,
    /// The newest.
    pub last: u64,
    /// The one that the world is at. Within a frame, it is the one before.
    pub current: u64,
    /// An estimate of the record's memory.
    pub bytes: usize,
}

pub(super) struct Edit {
    pub(super) by: By,
    change: Box<dyn Fn(&mut Schedule, &mut World)>,
}

impl Edit {
    pub(super) fn new(by: By, change: impl Fn(&mut Schedule, &mut World) + 'static) -> Self {
        Self { by, change: Box::new(change) }
    }

    pub(super) fn apply(&self, schedule: &mut Schedule, world: &mut World) {
        (self.change)(schedule, world);
    }
}

pub(super) enum Happening {
    /// With `is_change` the entries before it do not lead there: the program has changed the world in its own way.
    Keyframe {
        snapshot: Box<Snapshot>,
        is_change: bool,
    },
    Edit(Edit),
    Pass(Pass, Box<[Denial]>),
}

pub(super) struct Entry {
    pub(super) what: Happening,
    /// Those of the world afterwards.
    pub(super) tick: u64,
    pub(super) checksum: Option<u64>,
    bytes: usize,
}

impl Entry {
    pub(super) fn snapshot(&self) -> Option<&Snapshot> {
        if let Happening::Keyframe { snapshot, .. } = &self.what { Some(snapshot) } else { None }
    }

    /// Whether the world is the same after it as before.
    pub(super) fn is_copy(&self) -> bool {
        matches!(self.what, Happening::Keyframe { is_change: false, .. })
    }
}

#[derive(Default)]
pub(super) struct Record {
    options: RecordOptions,
    pub(super) entries: VecDeque<Entry>,
    pub(super) cursor: usize,
    /// While it holds, the world is at the cursor.
    pub(super) mark: Option<Mark>,
    bytes: usize,
    /// Those of the last keyframe.
    keyframe_bytes: usize,
    since_keyframe: u32,
    since_checksum: u32,
    /// Why the entries do not lead to the present, as long as no snapshot can be taken.
    failure: Option<String>,
    /// Whether the first keyframe has the program's changes after its frame, so that its tick is lost.
    lacks_first_tick: bool,
}

pub(super) fn tick_of(world: &World) -> u64 {
    let core = &world.core;
    if core.has_local_frames() {
        core.clocks.of_simulation().unwrap_or_default()
    } else {
        core.time
    }
    .tick
}

impl Record {
    #[track_caller]
    pub(super) fn start(
        schedule: &mut Schedule,
        world: &mut World,
        options: RecordOptions,
    ) -> Result<Self, Error> {
        let mut record = Self { options, ..Self::default() };
        record.add_keyframe(true, schedule, world)?;
        world.try_checksum()?;
        record.set_mark(schedule, world);
        Ok(record)
    }

    pub(super) fn history(&self) -> Result<History, Error> {
        if let Some(failure) = &self.failure {
            return Err(Error::new(
                ErrorKind::NotRecorded,
                format!("the recording has stopped: {failure}"),
            ));
        }
        let [oldest, current, last] =
            [1, self.cursor, self.entries.len()].map(|count| self.entries[count - 1].tick);
        let ticks = self
            .entries
            .iter()
            .map(|entry| entry.tick)
            .filter(|&tick| tick > oldest || !self.lacks_first_tick);
        Ok(History { first: { ticks }.next().unwrap_or(oldest), last, current, bytes: self.bytes })
    }

    pub(super) fn is_in_past(&self) -> bool {
        self.cursor < self.entries.len()
    }

    /// Before a pass: a new one, or the one at the cursor.
    pub(super) fn begin_gates(&self, schedule: &mut Schedule) {
        schedule.gates.begin(match self.entries.get(self.cursor).map(|entry| &entry.what) {
            Some(Happening::Pass(_, denials)) => Some(denials),
            _ => None,
        });
    }

    pub(super) fn set_mark(&mut self, schedule: &Schedule, world: &mut World) {
        self.mark = Some(Mark::new(schedule, world));
    }

    /// Returns whether the world is at the cursor, and forgets that.
    pub(super) fn take_mark(&mut self, schedule: &Schedule, world: &World) -> bool {
        self.mark.take().is_some_and(|mark| mark.holds(schedule, world))
    }

    fn is_at_cursor(&self, schedule: &Schedule, world: &World) -> bool {
        self.mark.as_ref().is_some_and(|mark| mark.holds(schedule, world))
    }

    /// In the present, takes in what the program has done in its own way. It starts over if the systems have changed.
    #[track_caller]
    pub(super) fn catch_up(&mut self, schedule: &mut Schedule, world: &mut World) {
        let is_due = match self.entries.front().and_then(Entry::snapshot) {
            Some(first) if first.fits(schedule, world) => {
                !(self.is_in_past() || self.is_at_cursor(schedule, world))
            }
            Some(_) => {
                self.truncate(0);
                true
            }
            // One snapshot was past the budget, and it is costly to find out whether it still is.
            None => self.since_keyframe >= self.options.every,
        };
        if is_due {
            self.add_change(schedule, world);
        }
    }

    /// Before an edit. In the past it undoes the program's own changes. A world that the record does not lead to is edited as it is.
    pub(super) fn return_to_cursor(&mut self, schedule: &mut Schedule, world: &mut World) {
        if self.is_in_past() && !self.is_at_cursor(schedule, world) {
            _ = self.jump_to(self.cursor, schedule, world);
        }
    }

    fn add_change(&mut self, schedule: &mut Schedule, world: &mut World) {
        // The program may have rolled the world back itself.
        self.truncate(
            self.entries.partition_point(|entry| entry.tick <= tick_of(world)).min(self.cursor),
        );
        self.lacks_first_tick &= !self.entries.is_empty();
        match self.add_keyframe(true, schedule, world) {
            Ok(()) => {
                self.failure = None;
                self.trim();
                self.set_mark(schedule, world);
            }
            Err(error) => self.fail(&error),
        }
    }

    /// It has been applied.
    pub(super) fn add_edit(&mut self, edit: Edit, schedule: &mut Schedule, world: &mut World) {
        if self.failure.is_some() {
            return;
        } else if self.mark.is_none() || tick_of(world) != self.entries[self.cursor - 1].tick {
            return self.add_change(schedule, world);
        }
        self.truncate(self.cursor);
        self.add_input(edit, world);
        self.trim();
        self.set_mark(schedule, world);
    }

    /// It has been applied, in the present, and a pass follows.
    pub(super) fn add_input(&mut self, edit: Edit, world: &World) {
        if self.failure.is_none() {
            let bytes = size_of_val(&*edit.change);
            self.push(Happening::Edit(edit), world, bytes);
        }
    }

    /// It has run, in the present.
    pub(super) fn add_pass(&mut self, pass: Pass, schedule: &mut Schedule, world: &mut World) {
        self.since_keyframe = self.since_keyframe.saturating_add(1);
        if self.failure.is_some() {
            return;
        }
        let denials = &schedule.gates.denials[..];
        self.push(Happening::Pass(pass, denials.into()), world, size_of_val(denials));
        self.since_checksum += 1;
        let by_size = 1 + (world.len() / ENTITIES_PER_FRAME) as u32;
        if self.since_checksum >= self.options.check_every.unwrap_or(by_size) {
            self.add_checksum(world);
        }
        // What cannot be snapshotted now, such as a closure that waits, may be gone in the next frame.
        if self.since_keyframe >= self.options.every
            && let Err(error) = self.add_keyframe(false, schedule, world)
            && (self.bytes > self.options.budget || error.kind() == ErrorKind::NotRecorded)
        {
            self.truncate(0);
            return self.fail(&error);
        }
        self.trim();
        self.set_mark(schedule, world);
    }

    /// Before it leaves the present: gives a replay something to be compared with, and a short way back. Without that snapshot,
    /// the way back is a replay.
    #[track_caller]
    pub(super) fn close(&mut self, schedule: &mut Schedule, world: &mut World) {
        if !self.is_in_past()
            && self.entries.back().is_some_and(|last| last.snapshot().is_none())
            && self.push_keyframe(Box::default(), false, schedule, world).is_ok()
        {
            self.set_mark(schedule, world);
        }
    }

    pub(super) fn count_bytes(&mut self, bytes: usize) {
        if let Some(last) = self.entries.back_mut() {
            (last.bytes, self.bytes) = (last.bytes + bytes, self.bytes + bytes);
        }
    }

    /// It makes room first, and reuses the memory.
    #[track_caller]
    fn add_keyframe(
        &mut self,
        is_change: bool,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<(), Error> {
        let is_full = self.bytes + self.keyframe_bytes > self.options.budget;
        let spare = is_full.then(|| self.drop_oldest()).flatten().unwrap_or_default();
        self.push_keyframe(spare, is_change, schedule, world)?;
        let (bytes, budget) = (self.keyframe_bytes, self.options.budget);
        let message = || {
            format!(
                "one snapshot takes {bytes} bytes, and the budget is {budget}\nhelp: raise `budget`"
            )
        };
        if bytes > budget { Err(Error::new(ErrorKind::NotRecorded, message())) } else { Ok(()) }
    }

    #[track_caller]
    fn push_keyframe(
        &mut self,
        mut snapshot: Box<Snapshot>,
        is_change: bool,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<(), Error> {
        schedule.snapshot_into(world, &mut snapshot)?;
        (self.keyframe_bytes, self.since_keyframe) = (snapshot.bytes(world), 0);
        self.push(Happening::Keyframe { snapshot, is_change }, world, self.keyframe_bytes);
        if !is_change {
            self.add_checksum(world);
        }
        Ok(())
    }

    fn add_checksum(&mut self, world: &World) {
        self.since_checksum = 0;
        self.entries
            .back_mut()
            .into_iter()
            .for_each(|last| last.checksum = world.try_checksum().ok());
    }

    fn push(&mut self, what: Happening, world: &World, owned: usize) {
        let bytes = size_of::<Entry>() + owned;
        self.entries.push_back(Entry { what, tick: tick_of(world), checksum: None, bytes });
        (self.cursor, self.bytes) = (self.entries.len(), self.bytes + bytes);
    }

    fn truncate(&mut self, len: usize) {
        self.bytes -= self.entries.drain(len..).map(|entry| entry.bytes).sum::<usize>();
        self.cursor = len;
    }

    /// `catch_up` tries again.
    fn fail(&mut self, error: &Error) {
        if error.kind() == ErrorKind::NotRecorded {
            self.truncate(0);
        }
        (self.failure, self.mark) = (Some(error.to_string()), None);
        self.since_keyframe = 0;
    }

    fn trim(&mut self) {
        while self.bytes > self.options.budget && self.drop_oldest().is_some() {}
    }

    /// Drops all before the second keyframe, if there is one, and returns the first. It is in the present.
    fn drop_oldest(&mut self) -> Option<Box<Snapshot>> {
        let count = 1 + self.entries.iter().skip(1).position(|entry| entry.snapshot().is_some())?;
        self.bytes -= self.entries.range(..count).map(|entry| entry.bytes).sum::<usize>();
        self.cursor -= count;
        self.lacks_first_tick = !self.entries[count].is_copy();
        match self.entries.drain(..count).next()?.what {
            Happening::Keyframe { snapshot, .. } => Some(snapshot),
            _ => unreachable!("the first entry is a keyframe"),
        }
    }
}
