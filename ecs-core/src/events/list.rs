//! Lists of events, with their type erased.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use crate::util::slack::Slack;
use crate::util::sort_key::UNKEYED;

/// Events of one type, in the order they were sent.
pub struct EventList<T> {
    pub(crate) events: Vec<T>,
    /// The sort keys of the first events. The rest have none.
    keys: Vec<u64>,
    slack: Slack,
}

impl<T> Default for EventList<T> {
    fn default() -> Self {
        Self { events: Vec::new(), keys: Vec::new(), slack: Slack::default() }
    }
}

impl<T> EventList<T> {
    pub(crate) fn push_keyed(&mut self, key: u64, event: T) {
        self.keys.resize(self.events.len(), UNKEYED);
        self.keys.push(key);
        self.events.push(event);
    }

    /// The memory that it holds, in use or not.
    pub(crate) fn bytes(&self) -> usize {
        self.events.capacity() * size_of::<T>() + self.keys.capacity() * size_of::<u64>()
    }

    /// Moves the events to the end of `merged`.
    fn append_to(&mut self, merged: &mut Self) {
        if !self.keys.is_empty() {
            merged.keys.resize(merged.events.len(), UNKEYED);
            merged.keys.append(&mut self.keys);
        }
        let count = self.events.len();
        merged.events.append(&mut self.events);
        self.note_use(count);
    }

    /// For a list that has just been emptied of `count` events.
    fn note_use(&mut self, count: usize) {
        if self.slack.is_overdue(count * size_of::<T>(), self.events.capacity() * size_of::<T>()) {
            *self = Self::default();
        }
    }
}

/// An `EventList` of any type.
trait AnyEvents: Any + Send + Sync {
    fn len(&self) -> usize;
    fn clear(&mut self);
    fn sort(&mut self);
}

/// The list in `slot`, which is made if there is none.
#[inline]
fn list_of<T: Send + Sync + 'static>(slot: &mut Option<Box<dyn AnyEvents>>) -> &mut EventList<T> {
    let any: &mut dyn Any = &mut **slot.get_or_insert_with(|| Box::<EventList<T>>::default());
    any.downcast_mut::<EventList<T>>().expect("a stream has one type")
}

impl<T: Send + Sync + 'static> AnyEvents for EventList<T> {
    fn len(&self) -> usize {
        self.events.len()
    }

    fn clear(&mut self) {
        let count = self.events.len();
        self.keys.clear();
        self.events.clear();
        self.note_use(count);
    }

    fn sort(&mut self) {
        let EventList { events, keys, .. } = self;
        if keys.is_sorted() {
            return;
        }
        // The keys are followed by a permutation, in the same reused vector.
        let len = events.len();
        keys.resize(len, UNKEYED);
        keys.extend(0..len as u64);
        let (keys, sources) = keys.split_at_mut(len);
        sources.sort_unstable_by_key(|&index| (keys[index as usize], index));
        for start in 0..len {
            let mut place = start;
            loop {
                let source = std::mem::replace(&mut sources[place], place as u64) as usize;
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
    #[cfg(feature = "serde")]
    pub(crate) fn of<T: Send + Sync + 'static>(events: Vec<T>) -> Arc<Self> {
        let list: Box<dyn AnyEvents> = Box::new(EventList { events, ..EventList::default() });
        Arc::new(Self(list.into()))
    }

    pub(crate) fn len(&self) -> usize {
        self.0.get().map_or(0, |list| list.len())
    }

    /// The list of a segment that is filled, and that nobody else has.
    pub(super) fn list_mut<T: 'static>(self: &mut Arc<Self>) -> Option<&mut EventList<T>> {
        let list: &mut dyn Any = &mut **Arc::get_mut(self)?.0.get_mut()?;
        list.downcast_mut::<EventList<T>>()
    }

    #[inline]
    pub(crate) fn events<T: 'static>(&self) -> &[T] {
        let list =
            self.0.get().and_then(|list| (&**list as &dyn Any).downcast_ref::<EventList<T>>());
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
    /// Drops the events of a segment that nobody else has, and keeps their memory.
    pub(super) fn recycle(mut segment: Arc<Segment>) -> Option<Self> {
        let mut list = Arc::get_mut(&mut segment)?.0.take();
        list.iter_mut().for_each(|list| list.clear());
        Some(Self { segment, list })
    }

    pub(super) fn fill_with<T: Send + Sync + 'static>(mut self, event: T) {
        list_of(&mut self.list).events.push(event);
        self.fill::<T>([]);
    }

    /// Moves the events of `parts` into the segment, in order.
    pub(crate) fn fill<'a, T: Send + Sync + 'static>(
        mut self,
        parts: impl IntoIterator<Item = &'a mut EventList<T>>,
    ) {
        parts.into_iter().for_each(|part| part.append_to(list_of(&mut self.list)));
        if let Some(mut list) = self.list {
            list.sort();
            self.segment.0.get_or_init(|| list);
        }
    }
}
