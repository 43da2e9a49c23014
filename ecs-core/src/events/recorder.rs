//! Keeps all events of a world for a test to look at.

use std::any::TypeId;
use std::sync::Arc;

use super::{AllStreams, Reader, Segment, Start};
use crate::util::origin::Origin;
use crate::world::WorldCore;

/// A reader for each stream, and what it has read.
#[derive(Default)]
pub(crate) struct Recorder(Vec<(TypeId, Reader, Vec<Arc<Segment>>)>);

impl Recorder {
    /// To be called after each frame.
    pub(crate) fn read(&mut self, core: &WorldCore) {
        let streams = AllStreams::of(core).streams.lock().clone();
        for stream in streams {
            if !self.0.iter().any(|(id, ..)| *id == stream.label.id) {
                let (id, start) = (stream.label.id, Start::WithLastFrame);
                self.0.push((id, Reader::new(stream, Origin::default(), start), Vec::new()));
            }
        }
        self.0.iter_mut().for_each(|(_, reader, segments)| reader.take(None, segments));
    }

    pub(crate) fn forget(&mut self) {
        self.0.iter_mut().for_each(|(.., segments)| segments.clear());
    }

    pub(crate) fn events<T: 'static>(&self) -> impl Iterator<Item = &T> {
        let of_type = self.0.iter().filter(|(id, ..)| *id == TypeId::of::<T>());
        of_type.flat_map(|(.., segments)| segments).flat_map(|segment| segment.events())
    }
}
