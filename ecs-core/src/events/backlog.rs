//! The events that readers still await, as a snapshot keeps them.
//!
//! A segment that is shared never changes, so the snapshot shares it and events need not be `Clone`.
//! Positions are not wound back: what is sent after a restore lies ahead of every reader.

use std::any::TypeId;
use std::sync::Arc;

use super::stream::{Entry, State};
use super::{AllStreams, Segment};
use crate::component::StateHasher;
use crate::error::Error;
use crate::state::{SaveReader, SaveWriter, WorldState};
use crate::world::ReturnTo;

/// One for each stream, in the order that the world made them.
#[derive(Clone, Default)]
pub(crate) struct Backlog(Vec<Unread>);

#[derive(Clone, Default)]
struct Unread {
    /// Each with its position and its count of vacancies.
    segments: Vec<(Arc<Segment>, u64, u64)>,
    last_frame: u64,
    fresh: u64,
    one_shots: Vec<(TypeId, u64)>,
}

/// Checksums leave the events out: a schedule that only draws sends some too. Saves take them by way of `saved`.
impl WorldState for Arc<AllStreams> {
    type Image = Backlog;

    fn snapshot(&self) -> Result<Backlog, Error> {
        let streams = self.streams.lock();
        let unread = streams.iter().map(|stream| {
            if stream.is_local {
                return Unread::default();
            }
            let state = &*stream.state.lock();
            let State {
                entries: _,
                last_frame,
                fresh,
                read_to: _,
                cursors: _,
                one_shots,
                stall: _,
                #[cfg(feature = "serde")]
                    loaded: _,
            } = state;
            let awaited = state.entries_from(state.passed_by_all());
            let segments = awaited.map(|it| (Arc::clone(&it.segment), it.position, it.vacancies));
            let last_frame = *if one_shots.is_empty() { fresh } else { last_frame };
            Unread {
                segments: segments.collect(),
                last_frame,
                fresh: *fresh,
                one_shots: one_shots.clone(),
            }
        });
        Ok(Backlog(unread.collect()))
    }

    fn restore(&mut self, backlog: &mut Backlog) {
        let streams = self.streams.lock();
        backlog.0.resize_with(streams.len(), Unread::default);
        for (stream, unread) in
            streams.iter().zip(&mut backlog.0).filter(|(stream, _)| !stream.is_local)
        {
            let state = &mut *stream.state.lock();
            let outgoing =
                state.entries.drain(..).map(|it| (it.segment, it.position, it.vacancies));
            let incoming = std::mem::replace(&mut unread.segments, outgoing.collect());
            state.entries.extend(incoming.into_iter().map(|(segment, position, vacancies)| {
                Entry {
                    position,
                    segment,
                    task: None,
                    vacancies,
                    open: false,
                    sender: ReturnTo::NOBODY,
                }
            }));
            (state.last_frame, state.fresh) = (unread.last_frame, unread.fresh);
            std::mem::swap(&mut state.one_shots, &mut unread.one_shots);
        }
    }

    fn checksum(&self, _: &mut StateHasher) {}

    fn save(&self, _: &mut SaveWriter) -> Result<(), Error> {
        Ok(())
    }

    fn load(_: &SaveReader<'_>) -> Result<Option<Backlog>, Error> {
        Ok(None)
    }

    fn clear(&mut self) {
        self.drop_events();
    }
}
