//! Streams of events, one per type and world.
//!
//! Each system run or job that emits adds one *segment* to the stream. The main thread posts it
//! when the job is scheduled, and the job fills it when it ends, so the order never depends on
//! timing. Each reader has a cursor, and a segment is freed once all cursors have passed it.

mod backlog;

use std::any::{Any, TypeId};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

pub(crate) use backlog::Backlog;

use crate::pool::TaskId;
use crate::world::{Kernel, World};

/// The sort key of events that were given none. They come last.
const UNKEYED: usize = usize::MAX;

/// Events of one type, in the order they were sent.
pub(crate) struct EventList<T> {
    pub(crate) events: Vec<T>,
    /// The sort keys of the first events. The rest have none.
    keys: Vec<usize>,
}

impl<T> Default for EventList<T> {
    fn default() -> Self {
        Self { events: Vec::new(), keys: Vec::new() }
    }
}

impl<T> EventList<T> {
    pub(crate) fn push_keyed(&mut self, key: usize, event: T) {
        self.keys.resize(self.events.len(), UNKEYED);
        self.keys.push(key);
        self.events.push(event);
    }
}

/// An `EventList` of any type. It is padded, since each thread writes the length of its own.
pub(crate) trait AnyEvents: Any + Send + Sync {
    fn is_empty(&self) -> bool;
    fn clear(&mut self);
    /// Moves the events to the end of `merged`.
    fn append_to(&mut self, merged: &mut Option<Box<dyn AnyEvents>>);
    fn sort(&mut self);
}

/// The list in `slot`, which is made if there is none.
#[inline]
pub(crate) fn list_of<T: Send + Sync + 'static>(
    slot: &mut Option<Box<dyn AnyEvents>>,
) -> &mut EventList<T> {
    let any: &mut dyn Any =
        &mut **slot.get_or_insert_with(|| Box::<CachePadded<EventList<T>>>::default());
    any.downcast_mut::<CachePadded<EventList<T>>>().expect("a stream has one type")
}

impl<T: Send + Sync + 'static> AnyEvents for CachePadded<EventList<T>> {
    fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    fn clear(&mut self) {
        self.keys.clear();
        self.events.clear();
    }

    fn append_to(&mut self, merged: &mut Option<Box<dyn AnyEvents>>) {
        let merged = list_of::<T>(merged);
        if !self.keys.is_empty() {
            merged.keys.resize(merged.events.len(), UNKEYED);
            merged.keys.append(&mut self.keys);
        }
        merged.events.append(&mut self.events);
    }

    fn sort(&mut self) {
        let EventList { events, keys } = &mut **self;
        if keys.is_sorted() {
            return;
        }
        // The keys are followed by a permutation, in the same reused vector.
        let len = events.len();
        keys.resize(len, UNKEYED);
        keys.extend(0..len);
        let (keys, sources) = keys.split_at_mut(len);
        sources.sort_unstable_by_key(|&index| (keys[index], index));
        for start in 0..len {
            let mut place = start;
            loop {
                let source = std::mem::replace(&mut sources[place], place);
                if source == start || source == place {
                    break;
                }
                events.swap(place, source);
                place = source;
            }
        }
    }
}

/// The events of one system run or job. It stays unset if there are none, or the job panics.
#[derive(Default)]
pub(crate) struct Segment(OnceLock<Box<dyn AnyEvents>>);

impl Segment {
    #[inline]
    pub(crate) fn events<T: 'static>(&self) -> &[T] {
        let list = self
            .0
            .get()
            .and_then(|list| (&**list as &dyn Any).downcast_ref::<CachePadded<EventList<T>>>());
        list.map_or(&[], |list| &list.events)
    }
}

/// A segment that is still to be filled, with memory for its events.
#[derive(Default)]
pub(crate) struct Blank {
    pub(crate) segment: Arc<Segment>,
    list: Option<Box<dyn AnyEvents>>,
}

impl Blank {
    /// Moves the events of `parts` into the segment, in order.
    pub(crate) fn fill<'a>(mut self, parts: impl Iterator<Item = &'a mut Box<dyn AnyEvents>>) {
        parts.for_each(|part| part.append_to(&mut self.list));
        if let Some(mut list) = self.list {
            list.sort();
            self.segment.0.get_or_init(|| list);
        }
    }
}

/// Only the main thread uses it.
#[derive(Default)]
pub(crate) struct Stream(Mutex<State>);

#[derive(Default)]
struct State {
    /// Each with the job that fills it.
    segments: VecDeque<(Arc<Segment>, Option<TaskId>)>,
    /// The position of the first of `segments`.
    freed: usize,
    /// Where the last frame ended. What lies before is there only for readers that are behind.
    fresh: usize,
    cursors: Vec<Weak<AtomicUsize>>,
    spare: Vec<Blank>,
}

impl State {
    fn end(&self) -> usize {
        self.freed + self.segments.len()
    }

    fn positions(&self) -> impl Iterator<Item = usize> {
        self.cursors.iter().filter_map(Weak::upgrade).map(|cursor| cursor.load(Relaxed))
    }
}

/// The streams of a world.
#[derive(Default)]
pub(crate) struct AllStreams(Mutex<Vec<(TypeId, Arc<Stream>)>>);

impl AllStreams {
    pub(crate) fn of(kernel: &Kernel) -> Arc<Self> {
        kernel.channel(TypeId::of::<Self>())
    }

    /// Frees the events that no reader awaits. No job may be running.
    pub(crate) fn trim(&self) {
        self.0.lock().iter().for_each(|(_, stream)| stream.trim());
    }
}

impl Stream {
    pub(crate) fn of(kernel: &Kernel, id: TypeId) -> Arc<Self> {
        let all = AllStreams::of(kernel);
        let mut streams = all.0.lock();
        let index = streams.iter().position(|(other, _)| *other == id).unwrap_or_else(|| {
            streams.push((id, Arc::default()));
            streams.len() - 1
        });
        Arc::clone(&streams[index].1)
    }

    pub(crate) fn end(&self) -> usize {
        self.0.lock().end()
    }

    pub(crate) fn blank(&self) -> Blank {
        self.0.lock().spare.pop().unwrap_or_default()
    }

    /// Adds a segment at the end, or as near to `position` as no reader has come yet.
    pub(crate) fn post(
        &self,
        segment: Arc<Segment>,
        task: Option<TaskId>,
        position: Option<usize>,
    ) {
        let mut state = self.0.lock();
        let position = position.map_or(state.end(), |position| {
            // A restore may have changed the stream since the position was taken.
            state.positions().fold(position.clamp(state.freed, state.end()), usize::max)
        });
        let index = position - state.freed;
        state.segments.insert(index, (segment, task));
    }

    /// Frees what every reader has passed. No job may be running.
    fn trim(&self) {
        let mut state = self.0.lock();
        state.fresh = state.end();
        state.cursors.retain(|cursor| cursor.strong_count() > 0);
        let passed = state.positions().min().unwrap_or(state.end());
        while state.freed < passed {
            state.freed += 1;
            let (mut segment, _) = state.segments.pop_front().expect("no cursor is past the end");
            if let Some(unshared) = Arc::get_mut(&mut segment) {
                let mut list = unshared.0.take();
                list.iter_mut().for_each(|list| list.clear());
                state.spare.push(Blank { segment, list });
            }
        }
    }
}

/// One reader's place in a stream. Its clones share the place.
#[derive(Clone)]
pub(crate) struct Reader {
    stream: Arc<Stream>,
    cursor: Arc<AtomicUsize>,
}

impl Reader {
    /// Starts after the last frame, whatever older events other readers have kept.
    pub(crate) fn new(stream: Arc<Stream>) -> Self {
        let mut state = stream.0.lock();
        let cursor = Arc::new(AtomicUsize::new(state.fresh));
        state.cursors.push(Arc::downgrade(&cursor));
        drop(state);
        Self { stream, cursor }
    }

    /// Adds the jobs that fill the unread segments to `tasks`.
    pub(crate) fn blockers(&self, tasks: &mut Vec<TaskId>) {
        let state = self.stream.0.lock();
        tasks.extend(
            state
                .segments
                .range(self.cursor.load(Relaxed) - state.freed..)
                .filter_map(|(_, task)| *task),
        );
    }

    /// Moves past the unread segments, and adds them to `unread`.
    pub(crate) fn take(&self, unread: &mut Vec<Arc<Segment>>) {
        let state = self.stream.0.lock();
        let first = self.cursor.swap(state.end(), Relaxed) - state.freed;
        unread.extend(state.segments.range(first..).map(|(segment, _)| Arc::clone(segment)));
    }

    pub(crate) fn skip(&self) {
        self.cursor.store(self.stream.end(), Relaxed);
    }
}

impl World {
    /// Sends an event from outside the systems, such as a player's input.
    ///
    /// Readers see it in their next update. Events are freed at the end of a
    /// [`Schedule::update`](crate::Schedule::update).
    pub fn send<T: Send + Sync + 'static>(&mut self, event: T) {
        let stream = Stream::of(&self.kernel, TypeId::of::<T>());
        let mut blank = stream.blank();
        list_of(&mut blank.list).events.push(event);
        stream.post(Arc::clone(&blank.segment), None, None);
        blank.fill(std::iter::empty());
    }
}
