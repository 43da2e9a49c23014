//! The events that readers still await, as a snapshot keeps them.
//!
//! A filled segment never changes, so the snapshot shares it and events need not be `Clone`.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use super::{AllStreams, Reader, Segment, State};

/// One for each stream, in the order that the world made them. Streams never go away.
#[derive(Clone, Default)]
pub(crate) struct Backlog(Vec<Unread>);

#[derive(Clone, Default)]
struct Unread {
    segments: Vec<Arc<Segment>>,
    freed: usize,
    fresh: usize,
}

impl AllStreams {
    /// No job may be running.
    pub(crate) fn backlog(&self) -> Backlog {
        let streams = self.0.lock();
        let unread = streams.iter().map(|(_, stream)| {
            let State { segments, freed, fresh, cursors: _, spare: _ } = &*stream.0.lock();
            let segments = segments.iter().map(|(segment, _)| Arc::clone(segment)).collect();
            Unread { segments, freed: *freed, fresh: *fresh }
        });
        Backlog(unread.collect())
    }

    /// No job may be running. Each reader moves to the nearest place that still exists.
    pub(crate) fn swap_backlog(&self, backlog: &mut Backlog) {
        let streams = self.0.lock();
        backlog.0.resize_with(streams.len(), Unread::default);
        for ((_, stream), unread) in streams.iter().zip(&mut backlog.0) {
            let mut state = stream.0.lock();
            let outgoing = state.segments.drain(..).map(|(segment, _)| segment).collect();
            let incoming = std::mem::replace(&mut unread.segments, outgoing);
            state.segments.extend(incoming.into_iter().map(|segment| (segment, None)));
            std::mem::swap(&mut state.freed, &mut unread.freed);
            std::mem::swap(&mut state.fresh, &mut unread.fresh);
            for cursor in state.cursors.iter().filter_map(Weak::upgrade) {
                cursor.store(cursor.load(Relaxed).clamp(state.freed, state.end()), Relaxed);
            }
        }
    }
}

impl Reader {
    pub(crate) fn position(&self) -> usize {
        self.cursor.load(Relaxed)
    }

    /// The stream must have the backlog that it had when the reader was at `position`.
    pub(crate) fn seek(&self, position: usize) {
        self.cursor.store(position, Relaxed);
    }
}
