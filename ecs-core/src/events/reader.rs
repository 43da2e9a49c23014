//! A reader's place in a stream.

use std::any::TypeId;
use std::sync::Arc;

use super::Cursor;
use super::stream::State;
use super::{Segment, Stream};
use crate::pool::TaskId;
use crate::util::origin::Origin;

/// Where a new reader starts.
#[derive(Clone, Copy, Default)]
pub(crate) enum Start {
    /// After the last frame, whatever older events other readers have kept.
    #[default]
    AfterLastFrame,
    /// With the last frame, for a schedule that follows.
    WithLastFrame,
    /// For `run_system`: where the system of this type left off, or else after the last frame.
    OneShot(TypeId),
}

/// Which of its unread events a reader keeps when it is passed over. It misses the rest.
#[derive(Clone, Copy)]
pub(crate) enum Keep {
    Nothing,
    /// It was switched off at this position.
    Before(u64),
    /// Its tick began at this position.
    From(u64),
    /// All of them, unless it was passed over at its last turn too.
    IfReading,
    /// A requirement does not hold, and this is the storage's count of vacancies. Since only a
    /// vacancy ends a requirement, all that was sent while it held was sent at a lower count.
    BeforeVacancy(u64),
}

/// Its clones share the place, which goes with the last of them.
#[derive(Clone)]
pub(crate) struct Reader(Arc<Registration>);

struct Registration {
    stream: Arc<Stream>,
    number: usize,
}

impl Drop for Registration {
    fn drop(&mut self) {
        let cursor = self.stream.state.lock().cursors[self.number].take();
        drop(cursor);
    }
}

impl Reader {
    pub(crate) fn new(stream: Arc<Stream>, owner: Origin, start: Start) -> Self {
        let mut state = stream.state.lock();
        let (position, one_shot) = match start {
            Start::AfterLastFrame => (state.fresh, None),
            Start::WithLastFrame => (state.last_frame, None),
            Start::OneShot(id) => {
                let earlier = state.one_shots.iter().find(|(other, _)| *other == id);
                (
                    earlier.map_or(state.fresh, |&(_, position)| position.max(state.last_frame)),
                    Some(id),
                )
            }
        };
        let number = state.cursors.iter().position(Option::is_none).unwrap_or_else(|| {
            state.cursors.push(None);
            state.cursors.len() - 1
        });
        let (held, run, is_reading) = (Vec::new(), None, false);
        state.cursors[number] = Some(Cursor { owner, position, held, run, is_reading, one_shot });
        drop(state);
        Self(Arc::new(Registration { stream, number }))
    }

    /// Lends out the cursor beside the rest of the stream.
    fn with<R>(&self, work: impl FnOnce(&mut Cursor, &mut State) -> R) -> R {
        let state = &mut *self.0.stream.state.lock();
        let place = state.cursors[self.0.number].as_mut().expect("it is registered");
        let mut cursor = Cursor { held: std::mem::take(&mut place.held), ..*place };
        let result = work(&mut cursor, state);
        state.cursors[self.0.number] = Some(cursor);
        result
    }

    fn move_to_end(&self, cursor: &mut Cursor, state: &mut State) {
        state.close();
        state.read_to = self.0.stream.counter.next();
        cursor.position = state.read_to;
    }

    /// Adds to `tasks` the jobs that fill the segments which `take` would give.
    pub(crate) fn blockers(&self, run: Option<u64>, tasks: &mut Vec<TaskId>) {
        self.with(|cursor, state| {
            if cursor.run.is_none() || cursor.run == run {
                tasks.extend(cursor.held.iter().filter_map(|(_, task)| *task));
            }
            if run.is_none() || cursor.run != run {
                tasks.extend(state.entries_from(cursor.position).filter_map(|entry| entry.task));
            }
        });
    }

    /// Moves past the unread segments, and adds them to `unread`. Calls with one `run`, which is the
    /// version of a system that schedules jobs, all get the same.
    pub(crate) fn take(&self, run: Option<u64>, unread: &mut Vec<Arc<Segment>>) {
        self.with(|cursor, state| {
            if run.is_none() || cursor.run != run {
                cursor.end_run();
                let new = state.entries_from(cursor.position);
                cursor.held.extend(new.map(|entry| (Arc::clone(&entry.segment), entry.task)));
                (cursor.run, cursor.is_reading) = (run, true);
                self.move_to_end(cursor, state);
                if let Some(id) = cursor.one_shot {
                    state.one_shots.retain(|(other, _)| *other != id);
                    state.one_shots.push((id, cursor.position));
                }
            }
            match run {
                Some(_) => {
                    unread.extend(cursor.held.iter().map(|(segment, _)| Arc::clone(segment)))
                }
                None => unread.extend(cursor.held.drain(..).map(|(segment, _)| segment)),
            }
        });
    }

    /// For the turn of a reader that is not running.
    pub(crate) fn pass_over(&self, keep: Keep) {
        self.with(|cursor, state| {
            cursor.end_run();
            let was_reading = std::mem::take(&mut cursor.is_reading);
            let kept = state.entries_from(cursor.position).filter(|entry| match keep {
                Keep::Nothing => false,
                Keep::Before(position) => entry.position < position,
                Keep::From(position) => entry.position >= position,
                Keep::IfReading => was_reading,
                Keep::BeforeVacancy(count) => was_reading && entry.vacancies < count,
            });
            cursor.held.extend(kept.map(|entry| (Arc::clone(&entry.segment), entry.task)));
            self.move_to_end(cursor, state);
        });
    }

    /// Its place, for a snapshot. No job may be running.
    pub(crate) fn cursor(&self) -> Cursor {
        self.with(|cursor, _| {
            let mut copy = cursor.clone();
            copy.end_run();
            copy
        })
    }

    /// The stream must have the backlog that it had when the reader was at `cursor`.
    pub(crate) fn swap_cursor(&self, other: &mut Cursor) {
        if !self.0.stream.is_local {
            self.with(|cursor, _| std::mem::swap(cursor, other));
        }
    }
}
