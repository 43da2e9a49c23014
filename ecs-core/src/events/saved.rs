//! The events that readers await, and how far each has come, as a save keeps them. A reader is known by its name.
//!
//! Of positions only the order matters, so a save holds *ranks*: how many of its segments lie before each.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

use super::stream::{Entry, State};
use super::{AllStreams, Cursor, Segment, Stream};
use crate::util::name::Label;
use crate::util::origin::Origin;
use crate::world::{ReturnTo, WorldCore};

/// The positions of all segments of a save, rising.
pub(crate) struct Ranks(Vec<u64>);

impl Ranks {
    pub(crate) fn of(&self, position: u64) -> u64 {
        self.0.partition_point(|&other| other < position) as u64
    }
}

/// The positions that a world has set aside for the ranks of a save.
#[derive(Clone, Copy)]
pub(crate) struct Positions {
    first: u64,
    last: u64,
}

impl Positions {
    pub(crate) fn of(self, rank: u64) -> u64 {
        self.first.saturating_add(rank).min(self.last)
    }
}

/// All of a stream but its events.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Places {
    /// For each of the first segments its rank, and whether a table has been emptied since. The rest are only held.
    queue: Vec<(u64, bool)>,
    /// Where a new reader starts.
    fresh: u64,
    /// Each with its rank, the segments from before that which it holds, and whether it has been reading.
    readers: Vec<(String, u64, Vec<usize>, bool)>,
}

impl Places {
    /// Whether it fits so many segments.
    pub(crate) fn fits(&self, segments: usize) -> bool {
        let holds_known = |held: &[usize]| {
            held.is_sorted_by(|a, b| a < b) && held.iter().all(|&it| it < segments)
        };
        self.queue.len() <= segments
            && self.queue.is_sorted_by_key(|it| it.0)
            && self.readers.iter().all(|it| holds_known(&it.2))
    }
}

/// What waits in one stream.
pub(crate) struct Awaited {
    pub(crate) label: Label,
    /// None is empty.
    pub(crate) segments: Vec<Arc<Segment>>,
    pub(crate) places: Places,
    /// The first reader that counts.
    pub(crate) reader: Option<Origin>,
}

impl Awaited {
    /// With positions in place of ranks. `None` if only readers that do not count are there.
    fn of(stream: &Stream, core: &WorldCore) -> Option<Self> {
        let state = stream.state.lock();
        let (all, vacancies) =
            (state.cursors.iter().flatten(), core.storage().tables().vacancies());
        let cursors =
            Vec::from_iter(all.clone().filter(|cursor| core.keeps_state_of(cursor.owner)));
        (all.count() == 0 || !cursors.is_empty()).then_some(())?;

        fn kept(cursor: &Cursor) -> impl Iterator<Item = &Arc<Segment>> {
            cursor.held.iter().map(|it| &it.0).filter(|it| cursor.run.is_none() && it.len() > 0)
        }
        let first = cursors.iter().map(|cursor| cursor.position).min().unwrap_or(state.fresh);
        let queue =
            Vec::from_iter(state.entries_from(first).filter(|entry| entry.segment.len() > 0));
        let mut segments = Vec::from_iter(queue.iter().map(|entry| Arc::clone(&entry.segment)));
        let mut reader = |cursor: &&Cursor| {
            let start = segments.len();
            segments.extend(kept(cursor).cloned());
            (
                cursor.owner.key(),
                cursor.position,
                (start..segments.len()).collect(),
                cursor.is_reading,
            )
        };
        let readers = cursors.iter().map(&mut reader).collect();
        let queue =
            queue.iter().map(|entry| (entry.position, entry.vacancies < vacancies)).collect();
        let places = Places { queue, fresh: state.fresh, readers };
        Some(Self {
            label: stream.label,
            segments,
            places,
            reader: cursors.first().map(|it| it.owner),
        })
    }

    /// Those of all streams that are not local. No job may be running.
    pub(crate) fn all(core: &WorldCore) -> (Vec<Self>, Ranks) {
        let streams = AllStreams::of(core).streams.lock().clone();
        let mut all = Vec::from_iter(
            streams.iter().filter(|it| !it.is_local).filter_map(|it| Self::of(it, core)),
        );
        let mut ranks = Ranks(all.iter().flat_map(|it| &it.places.queue).map(|it| it.0).collect());
        ranks.0.sort_unstable();
        for Places { queue, fresh, readers } in all.iter_mut().map(|it| &mut it.places) {
            let positions =
                queue.iter_mut().map(|it| &mut it.0).chain(readers.iter_mut().map(|it| &mut it.1));
            positions.chain([fresh]).for_each(|position| *position = ranks.of(*position));
        }
        (all, ranks)
    }
}

impl State {
    fn deliver(&mut self) {
        for cursor in self.cursors.iter_mut().flatten() {
            let name = cursor.owner.key();
            if let Some(place) = self.loaded.iter().position(|it| it.0 == name) {
                *cursor = Cursor {
                    owner: cursor.owner,
                    one_shot: cursor.one_shot,
                    ..self.loaded.remove(place).1
                };
            }
        }
    }
}

impl AllStreams {
    /// Sets aside the positions for a save with so many segments.
    pub(crate) fn make_room(&self, segments: usize) -> Positions {
        let first = self.now();
        let last = first + segments as u64;
        self.counter.0.store(last + 1, Relaxed);
        Positions { first, last }
    }

    /// Drops the events of each stream that is not local. They are returned, since their destructors may panic.
    pub(crate) fn take_events(&self) -> Vec<Arc<Segment>> {
        let mut taken = Vec::new();
        for stream in self.streams.lock().iter().filter(|it| !it.is_local) {
            let State { entries, cursors, loaded, .. } = &mut *stream.state.lock();
            taken.extend(entries.drain(..).map(|entry| entry.segment));
            let cursors = cursors.iter_mut().flatten().chain(loaded.iter_mut().map(|it| &mut it.1));
            taken.extend(cursors.flat_map(|cursor| cursor.held.drain(..)).map(|it| it.0));
            loaded.clear();
        }
        taken
    }

    /// Gives the readers that have come since a load their places, and forgets the others.
    pub(crate) fn deliver_loaded(&self) {
        for stream in self.streams.lock().iter() {
            let state = &mut *stream.state.lock();
            if !state.loaded.is_empty() {
                state.deliver();
                state.loaded.clear();
            }
        }
    }
}

impl Places {
    /// Puts the segments in place of those of the stream, and returns these. It must fit them, and the storage's count of
    /// vacancies must be above zero.
    pub(crate) fn load(
        self,
        label: Label,
        segments: &[Arc<Segment>],
        core: &WorldCore,
        positions: Positions,
    ) -> Vec<Arc<Segment>> {
        let (stream, now) = (Stream::of(core, label), core.storage().tables().vacancies());
        let state = &mut *stream.state.lock();
        let State { entries, cursors, .. } = state;
        let held =
            cursors.iter_mut().flatten().flat_map(|cursor| cursor.held.drain(..)).map(|it| it.0);
        let former = entries.drain(..).map(|entry| entry.segment).chain(held).collect();
        state.entries.extend(self.queue.iter().zip(segments).map(
            |(&(rank, is_older), segment)| Entry {
                position: positions.of(rank),
                segment: Arc::clone(segment),
                task: None,
                vacancies: now - u64::from(is_older),
                open: false,
                sender: ReturnTo::NOBODY,
            },
        ));
        (state.last_frame, state.fresh) = (positions.of(self.fresh), positions.of(self.fresh));
        state
            .cursors
            .iter_mut()
            .flatten()
            .for_each(|cursor| cursor.position = positions.of(self.fresh));
        let reader = |(name, rank, held, is_reading): (String, u64, Vec<usize>, bool)| {
            let held = held.into_iter().map(|index| (Arc::clone(&segments[index]), None)).collect();
            let (owner, position) = (Origin::default(), positions.of(rank));
            (name, Cursor { owner, position, held, run: None, is_reading, one_shot: None })
        };
        state.loaded = self.readers.into_iter().map(reader).collect();
        state.deliver();
        former
    }
}
