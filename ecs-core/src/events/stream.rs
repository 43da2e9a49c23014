//! The segments of one type of event, and when they are freed.

use std::any::TypeId;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::{Blank, Cursor, EventMarks, Segment};
use crate::error::{Error, ErrorKind};
use crate::pool::TaskId;
use crate::util::backlog::{Limit, Stall};
use crate::util::name::Label;
use crate::util::panics::Panics;
use crate::world::{Release, ReturnTo, Spares, WorldCore};

/// Gives out positions. Only the main thread uses it.
#[derive(Default)]
pub(super) struct Counter(pub(super) AtomicU64);

impl Counter {
    #[inline]
    pub(super) fn next(&self) -> u64 {
        let position = self.0.load(Relaxed) + 1;
        self.0.store(position, Relaxed);
        position
    }
}

/// Only the main thread uses it.
pub(crate) struct Stream {
    pub(crate) label: Label,
    /// Whether its events are one player's own.
    pub(crate) is_local: bool,
    pub(super) counter: Arc<Counter>,
    /// The memory of `World::send`.
    pub(super) outside: Spares<Blank>,
    pub(super) state: Mutex<State>,
}

#[derive(Default)]
pub(super) struct State {
    /// In the order of their positions.
    pub(super) entries: VecDeque<Entry>,
    /// Where the last frame's events begin, and where they end.
    pub(super) last_frame: u64,
    pub(super) fresh: u64,
    /// The furthest that any reader has come.
    pub(super) read_to: u64,
    /// By the number of the reader.
    pub(super) cursors: Vec<Option<Cursor>>,
    /// How far the systems that `run_system` has run have read. They await no more than the
    /// last frame.
    pub(super) one_shots: Vec<(TypeId, u64)>,
    pub(super) stall: Stall,
    /// What a save has held for readers that are still to come, by their names.
    #[cfg(feature = "serde")]
    pub(super) loaded: Vec<(String, Cursor)>,
}

pub(super) struct Entry {
    pub(super) position: u64,
    pub(super) segment: Arc<Segment>,
    /// The job that fills it.
    pub(super) task: Option<TaskId>,
    /// The storage's count when it was posted.
    pub(super) vacancies: u64,
    /// Whether `World::send` may add to it, since nothing has happened that would tell the two apart.
    pub(super) open: bool,
    pub(super) sender: ReturnTo<Blank>,
}

impl Entry {
    fn recycle(self) {
        if let Some(blank) = Blank::recycle(self.segment) {
            self.sender.give(blank);
        }
    }
}

/// Who posts a segment.
#[derive(Clone, Copy)]
pub(crate) enum Posting {
    Outside,
    /// With the position that it took when its run began.
    System(u64),
    /// With the job, unless it has finished.
    Job(Option<TaskId>),
}

impl State {
    /// The entries from `position` on.
    pub(super) fn entries_from(&self, position: u64) -> impl Iterator<Item = &Entry> {
        self.entries.range(self.entries.partition_point(|entry| entry.position < position)..)
    }

    /// Gives what is sent from now on a segment of its own.
    pub(super) fn close(&mut self) {
        self.entries.back_mut().into_iter().for_each(|last| last.open = false);
    }

    /// No reader of the next frame wants what lies before this.
    pub(super) fn passed(&self) -> u64 {
        self.cursors.iter().flatten().map(|cursor| cursor.position).fold(self.fresh, u64::min)
    }

    /// As `passed`, between two frames, when `run_system` may still read the last.
    pub(super) fn passed_by_all(&self) -> u64 {
        let one_shots = self.one_shots.iter().map(|&(_, position)| position.max(self.last_frame));
        one_shots.fold(self.passed(), u64::min)
    }

    fn free_before(&mut self, position: u64) {
        self.cursors.iter_mut().flatten().for_each(Cursor::end_run);
        while let Some(entry) = self.entries.pop_front_if(|entry| entry.position < position) {
            entry.recycle();
        }
    }

    /// Frees the segments from `position` on that were left empty. No job may be running.
    fn drop_empty(&mut self, position: u64) {
        let first = self.entries.partition_point(|entry| entry.position < position);
        let mut kept = first;
        for index in first..self.entries.len() {
            if self.entries[index].segment.len() > 0 {
                self.entries.swap(kept, index);
                kept += 1;
            }
        }
        self.cursors.iter_mut().flatten().for_each(Cursor::end_run);
        self.entries.drain(kept..).for_each(Entry::recycle);
    }
}

impl Stream {
    pub(crate) fn of(core: &WorldCore, label: Label) -> Arc<Self> {
        let all = AllStreams::of(core);
        let mut streams = all.streams.lock();
        if let Some(stream) = streams.iter().find(|stream| stream.label.id == label.id) {
            return Arc::clone(stream);
        }
        let (counter, outside) = (Arc::clone(&all.counter), core.spares());
        let stream = Arc::new(Self {
            label,
            is_local: EventMarks::is_local(label.id),
            counter,
            outside,
            state: Mutex::default(),
        });
        core.release_on_shrink(Arc::downgrade(&stream) as _);
        Arc::clone(streams.push_mut(stream))
    }

    /// The position of what a system that begins now will send.
    pub(crate) fn position(&self) -> u64 {
        self.counter.next()
    }

    /// Adds a segment. That of a system goes before those of its jobs, as far as no reader has come.
    pub(crate) fn post(
        &self,
        segment: Arc<Segment>,
        sender: &Spares<Blank>,
        posting: Posting,
        vacancies: u64,
    ) {
        let mut state = self.state.lock();
        let (position, task) = match posting {
            Posting::Outside => (self.counter.next(), None),
            Posting::System(position) => (position.max(state.read_to), None),
            Posting::Job(task) => (self.counter.next(), task),
        };
        let (open, sender) = (matches!(posting, Posting::Outside), sender.return_to());
        let index = match state.entries.back() {
            Some(last) if last.position > position => {
                state.entries.partition_point(|entry| entry.position <= position)
            }
            _ => {
                state.close();
                state.entries.len()
            }
        };
        state.entries.insert(index, Entry { position, segment, task, vacancies, open, sender });
    }

    fn check_backlog(&self, limit: &Limit) -> Option<Error> {
        let state = &mut *self.state.lock();
        let slowest = state.cursors.iter().flatten().min_by_key(|cursor| cursor.position)?;
        let oldest = state.entries_from(slowest.position).next()?.position;
        state.stall.has_lasted(oldest, limit).then_some(())?;
        let count: usize = state.entries_from(oldest).map(|entry| entry.segment.len()).sum();
        let remedy = match slowest.owner.system {
            Some(_) => "let it run, or switch its system off",
            None => "schedule it regularly, or read them once with `run_system`",
        };
        let message = || {
            format!(
                "{count} `{}` events wait for {}, which is not reading them\nhelp: {remedy}; to \
                 keep more than {}, call `Schedule::set_backlog_limit`",
                self.label, slowest.owner, limit.values
            )
        };
        (count > limit.values).then(|| Error::new(ErrorKind::Backlog, message()))
    }
}

/// The streams of a world, oldest first. They never go away.
#[derive(Default)]
pub(crate) struct AllStreams {
    pub(super) counter: Arc<Counter>,
    pub(super) streams: Mutex<Vec<Arc<Stream>>>,
}

impl AllStreams {
    pub(crate) fn of(core: &WorldCore) -> Arc<Self> {
        core.shared()
    }

    #[inline]
    fn each(&self, mut visit: impl FnMut(&mut State)) {
        // Nothing has been sent or read in this world.
        if self.counter.0.load(Relaxed) > 0 {
            self.streams.lock().iter().for_each(|stream| visit(&mut stream.state.lock()));
        }
    }

    /// A position that lies after all that has been sent, and before all that will be.
    pub(crate) fn now(&self) -> u64 {
        self.each(State::close);
        self.counter.next()
    }

    /// Whether an event that is not local has been sent since `now` gave `position`. No job may be running.
    pub(crate) fn any_sent_since(&self, position: u64) -> bool {
        let has_new = |it: &Arc<Stream>| {
            it.state.lock().entries_from(position).any(|entry| entry.segment.len() > 0)
        };
        self.streams.lock().iter().filter(|it| !it.is_local).any(has_new)
    }

    /// Frees the events of earlier frames that no reader awaits.
    #[inline]
    pub(crate) fn begin_frame(&self) {
        self.each(|state| state.free_before(state.passed()));
    }

    /// No job may be running.
    #[inline]
    pub(crate) fn end_frame(&self) {
        self.each(|state| {
            state.drop_empty(state.fresh);
            state.close();
            (state.last_frame, state.fresh) = (state.fresh, self.counter.next());
        });
    }

    /// Frees the segments from `position` on that were left empty. No job may be running.
    pub(crate) fn drop_empty(&self, position: u64) {
        self.each(|state| state.drop_empty(position));
    }

    /// For a world that `run_system` drives, and in which no frame ends: frees all but the latest of the
    /// segments that its systems have read. No job or system may be running.
    pub(crate) fn free_read_by_one_shots(&self) {
        const KEPT: usize = 256;
        self.each(|state| {
            let read = state.one_shots.iter().map(|&(_, position)| position).min();
            if let (Some(read), Some(first_kept)) = (read, state.entries.len().checked_sub(KEPT)) {
                state.fresh = state.fresh.max(read.min(state.entries[first_kept].position));
                state.free_before(state.passed_by_all());
            }
        });
    }

    /// An error for each stream in which too much has waited for too long. No job may be running.
    pub(crate) fn check_backlogs(&self, limit: &Limit, report: impl FnMut(Error)) {
        self.streams.lock().iter().filter_map(|it| it.check_backlog(limit)).for_each(report);
    }

    /// Drops every event. No job may be running.
    pub(crate) fn drop_events(&self) {
        let mut panics = Panics::default();
        self.each(|state| {
            for cursor in state.cursors.iter_mut().flatten() {
                cursor.held.drain(..).for_each(|held| panics.hold(|| drop(held)));
            }
            state.entries.drain(..).for_each(|entry| panics.hold(|| entry.recycle()));
        });
        panics.resume();
    }
}

impl Release for Stream {
    fn release(&self) {
        let state = &mut *self.state.lock();
        state.free_before(state.passed_by_all());
        state.entries.shrink_to_fit();
        state.cursors.iter_mut().flatten().for_each(|cursor| cursor.held.shrink_to_fit());
    }
}
