//! Streams of events, one per type and world.
//!
//! Each system run or job that emits adds one *segment* to the stream. The main thread posts it
//! when the job is scheduled, and the job fills it when it ends, so the order never depends on
//! timing. Segments and readers have *positions*, from one counter for all streams of the world.
//! When a frame begins, it frees the segments of earlier frames that every reader has passed.

mod backlog;
mod cursor;
mod list;
mod marks;
mod reader;
mod recorder;
#[cfg(feature = "serde")]
pub(crate) mod saved;
mod stream;

use std::sync::Arc;

pub use cursor::Cursor;
pub use list::EventList;
pub(crate) use list::{Blank, Segment};
pub use marks::EventMarks;
pub(crate) use reader::{Keep, Reader, Start};
pub(crate) use recorder::Recorder;
pub(crate) use stream::{AllStreams, Posting, Stream};

use crate::util::name::Label;
use crate::world::{World, WorldCore};

impl World {
    /// Sends an event from outside the systems, such as a player's input.
    ///
    /// Readers see it in their next update. It is freed when the update after that begins.
    ///
    /// See [`Events`](crate::Events) for an example.
    pub fn send<T: Send + Sync + 'static>(&mut self, event: T) {
        self.core.send(event);
    }
}

impl WorldCore {
    pub(crate) fn send<T: Send + Sync + 'static>(&self, event: T) {
        let stream = Stream::of(self, Label::of::<T>());
        let vacancies = self.storage().tables().vacancies();
        let mut state = stream.state.lock();
        let last = state.entries.back_mut().filter(|last| last.open && last.vacancies == vacancies);
        if let Some(list) = last.and_then(|last| last.segment.list_mut()) {
            return list.events.push(event);
        }
        drop(state);
        let blank = stream.outside.pop().unwrap_or_default();
        let segment = Arc::clone(&blank.segment);
        blank.fill_with(event);
        stream.post(segment, &stream.outside, Posting::Outside, vacancies);
    }
}
