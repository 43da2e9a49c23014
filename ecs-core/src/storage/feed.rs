//! Brings the log of a watch to each of its readers.
//!
//! When a reader has its turn, what has gathered is sealed and shared out to the inboxes of all. A sealed log never
//! changes, so snapshots share it too, and its values are dropped with the last who holds it.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::typed::LostValues;
use crate::entity::{Entity, EntitySet};
use crate::error::{Error, ErrorKind};
use crate::util::backlog::{Limit, Stall};
use crate::util::origin::Origin;
use crate::util::slack::Slack;

#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub(crate) enum Happening {
    Came,
    /// Where the log has values, this and `Hidden` stand for one each.
    Went,
    /// A loss that no reader is told of.
    Hidden,
    /// Its enabled bits kept it from passing, and now its types do. The reader may have seen it pass earlier.
    WentUnseen,
    Nothing,
}

#[derive(Clone, Copy)]
pub(crate) struct Note {
    pub(crate) entity: Entity,
    /// The target, for one edge of a buffer link. Otherwise null.
    pub(crate) other: Entity,
    pub(crate) what: Happening,
}

#[derive(Default)]
pub struct Log {
    pub(crate) notes: Vec<Note>,
    pub(super) values: Option<Box<dyn LostValues>>,
    slack: Slack,
}

impl Log {
    pub(crate) fn with_values(values: Box<dyn LostValues>) -> Self {
        Self { values: Some(values), ..Self::default() }
    }

    /// An empty one for the same values.
    pub(super) fn like(&self) -> Self {
        Self { values: self.values.as_ref().map(|values| values.like()), ..Self::default() }
    }

    pub(crate) fn values<V: LostValues>(&self) -> &V {
        let values = self.values.as_deref().map(|values| values as &dyn Any);
        values.and_then(<dyn Any>::downcast_ref).expect("a log has one type of value")
    }

    /// Takes a value that is in no table, if it is of the log's type.
    pub(super) fn take_loose(&mut self, value: &mut dyn Any) -> bool {
        self.values.as_mut().is_some_and(|values| values.take_loose(value))
    }

    /// Drops the values, and keeps the memory while it is of use.
    fn clear(&mut self) {
        let sizes =
            [self.notes.len(), self.notes.capacity()].map(|count| count * size_of::<Note>());
        self.notes.clear();
        self.values.iter_mut().for_each(|values| values.clear());
        if self.slack.is_overdue(sizes[0], sizes[1]) {
            *self = self.like();
        }
    }
}

/// What one reader has yet to read, and what it remembers.
#[derive(Clone, Default)]
pub(crate) struct Inbox {
    pub(crate) unread: Vec<Arc<Log>>,
    /// Whether it has had a turn since it started.
    pub(crate) has_read: bool,
    pub(crate) was_reset: bool,
    /// For a filter that tests enabled bits: the entities that passed at the last turn, and the version then.
    pub(crate) passed: (EntitySet, u64),
}

pub(super) struct Subscription {
    pub(super) inbox: Inbox,
    /// The parameter's type, and who has it.
    pub(super) name: (String, Origin),
    /// How often it has been emptied.
    turns: u64,
    stall: Stall,
}

pub(super) struct State {
    pub(super) open: Log,
    pub(super) readers: Vec<Option<Subscription>>,
    spare: Vec<Arc<Log>>,
}

pub(crate) struct Feed {
    pub(super) state: Mutex<State>,
    is_closed: AtomicBool,
    /// Whether it is of a local component, which no restore winds back.
    pub(super) is_local: bool,
}

impl State {
    pub(super) fn seal(&mut self) {
        if !self.open.notes.is_empty() {
            let mut sealed = self.spare.pop().unwrap_or_else(|| Arc::new(self.open.like()));
            std::mem::swap(
                Arc::get_mut(&mut sealed).expect("a spare log is not shared"),
                &mut self.open,
            );
            self.readers
                .iter_mut()
                .flatten()
                .for_each(|it| it.inbox.unread.push(Arc::clone(&sealed)));
        }
    }
}

impl Feed {
    pub(super) fn new(open: Log, is_local: bool) -> Self {
        let state = Mutex::new(State { open, readers: Vec::new(), spare: Vec::new() });
        Self { state, is_closed: AtomicBool::new(false), is_local }
    }

    /// Whether its last reader has gone.
    #[inline]
    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }

    pub(super) fn append(&self, log: &mut Log) {
        let open = &mut self.state.lock().open;
        if open.notes.is_empty() && log.notes.len() > open.notes.capacity() {
            return std::mem::swap(open, log);
        }
        open.notes.append(&mut log.notes);
        if let (Some(ours), Some(theirs)) = (&mut open.values, &mut log.values) {
            ours.append(&mut **theirs);
        }
    }

    /// Makes every reader start anew.
    pub(super) fn restart(&self) {
        let mut state = self.state.lock();
        state.seal();
        let mut dropped = Vec::new();
        for Subscription { inbox, turns, .. } in state.readers.iter_mut().flatten() {
            dropped.append(&mut inbox.unread);
            (inbox.has_read, inbox.was_reset, *turns) = (false, true, *turns + 1);
        }
        drop(state);
    }

    /// Spares the readers that see no local entity the logs that tell of nothing else, as in a pause of the simulation.
    pub(crate) fn drop_local_logs(&self, is_simulated: impl Fn(Origin) -> bool) {
        let (mut state, mut dropped) = (self.state.lock(), Vec::new());
        state.seal();
        for reader in state.readers.iter_mut().flatten().filter(|it| is_simulated(it.name.1)) {
            let is_local = |log: &mut Arc<Log>| log.notes.iter().all(|note| note.entity.is_local());
            dropped.extend(reader.inbox.unread.extract_if(.., is_local));
        }
        drop(state);
    }

    /// An error for each reader for which too much has waited for too long.
    pub(crate) fn check_backlog(&self, limit: &Limit, report: &mut dyn FnMut(Error)) {
        let State { open, readers, .. } = &mut *self.state.lock();
        for Subscription { inbox, name: (ty, owner), turns, stall } in readers.iter_mut().flatten()
        {
            let count =
                open.notes.len() + inbox.unread.iter().map(|log| log.notes.len()).sum::<usize>();
            if stall.has_lasted(*turns, limit) && count > limit.values {
                let message = format!(
                    "{count} changes wait for the `{ty}` of {owner}, which is not reading them\nhelp: let it run, or \
                     remove its system; to keep more than {}, call `Schedule::set_backlog_limit`",
                    limit.values
                );
                report(Error::new(ErrorKind::Backlog, message));
            }
        }
    }
}

/// A reader's place at a feed. Its clones share the place, which goes with the last of them.
#[derive(Clone)]
pub(crate) struct Subscriber(Arc<Place>);

struct Place(Arc<Feed>, usize);

impl Subscriber {
    /// It hears of what happens from now on.
    pub(crate) fn new(feed: &Arc<Feed>, name: (String, Origin)) -> Self {
        let mut state = feed.state.lock();
        let _unheard = feed.is_closed.swap(false, Relaxed).then(|| {
            let empty = state.open.like();
            std::mem::replace(&mut state.open, empty)
        });
        state.seal();
        let number = state.readers.iter().position(Option::is_none).unwrap_or(state.readers.len());
        let places = state.readers.len().max(number + 1);
        state.readers.resize_with(places, || None);
        state.readers[number] =
            Some(Subscription { inbox: Inbox::default(), name, turns: 0, stall: Stall::default() });
        drop(state);
        Self(Arc::new(Place(Arc::clone(feed), number)))
    }

    /// Trades its inbox, with all that has happened so far, for another.
    pub(crate) fn swap(&self, other: &mut Inbox) {
        let mut state = self.0.0.state.lock();
        state.seal();
        let ours = state.readers[self.0.1].as_mut().expect("it has subscribed");
        ours.turns += 1;
        std::mem::swap(&mut ours.inbox, other);
    }

    /// Takes the inbox of a snapshot.
    pub(crate) fn restore(&self, inbox: &mut Inbox) {
        if !self.0.0.is_local {
            self.swap(inbox);
        }
    }

    /// A copy of its inbox, for a snapshot.
    pub(crate) fn inbox(&self) -> Inbox {
        let mut state = self.0.0.state.lock();
        state.seal();
        state.readers[self.0.1].as_ref().expect("it has subscribed").inbox.clone()
    }

    /// Lets go of logs that have been read, and keeps the memory of those that nobody else has.
    pub(crate) fn release(&self, logs: &mut Vec<Arc<Log>>) {
        for mut log in logs.drain(..) {
            if let Some(unshared) = Arc::get_mut(&mut log) {
                unshared.clear();
                let spare = &mut self.0.0.state.lock().spare;
                spare.extend((spare.len() < 8).then_some(log));
            }
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        let _unread = state.readers[self.1].take();
        let _unheard = state.readers.iter().all(Option::is_none).then(|| {
            self.0.is_closed.store(true, Relaxed);
            let empty = state.open.like();
            std::mem::replace(&mut state.open, empty)
        });
        drop(state);
    }
}
