//! The commands that wait at a playback point, as a snapshot keeps them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::data::Obstacle;
use super::point::{AllPoints, Turn};
use super::queue::Queue;
use super::{CommandList, Pending};
use crate::component::StateHasher;
use crate::error::{Error, ErrorKind};
use crate::state::{SaveReader, SaveWriter, WorldState};

/// Recordings that no recorder shares, and the turn of each.
#[derive(Default)]
pub(crate) struct Backlog {
    pending: Vec<Pending>,
    turns: Vec<Turn>,
}

impl Backlog {
    fn copy_of(pending: &[Pending], turns: &[Turn]) -> Result<Self, Error> {
        let mut backlog = Self::default();
        for (Pending { recording, origin, .. }, &turn) in pending.iter().zip(turns) {
            let mut lists = recording.lock();
            #[expect(clippy::len_zero, reason = "`is_empty` counts local commands too")]
            let lists = lists.iter_mut().filter(|list| list.len() > 0);
            let lists: Result<Vec<_>, _> = lists.map(CommandList::duplicate).collect();
            let lists = lists.map_err(|obstacle| refusal(obstacle).within(origin))?;
            if !lists.is_empty() {
                let recording = Arc::new(Mutex::new(lists));
                backlog.pending.push(Pending::finished(recording, *origin));
                backlog.turns.push(turn);
            }
        }
        Ok(backlog)
    }
}

impl Backlog {
    /// Moves the commands for what is local to a queue that a restore has filled, as they are in no snapshot.
    fn hand_local_to(&mut self, pending: &mut Vec<Pending>, turns: &mut Vec<Turn>) {
        for (outgoing, &turn) in self.pending.iter().zip(&self.turns) {
            if let Some(local) = outgoing.take_local() {
                let place = turns.partition_point(|other| *other <= turn);
                turns.insert(place, turn);
                pending.insert(place, local);
            }
        }
    }
}

impl Clone for Backlog {
    fn clone(&self) -> Self {
        Self::copy_of(&self.pending, &self.turns).expect("it is a copy itself")
    }
}

#[cold]
fn refusal(obstacle: Obstacle) -> Error {
    let cause = match obstacle {
        Obstacle::NotClone(ty) => format!("carries `{ty}`, which is not `Clone`"),
        Obstacle::Closure => "is a closure, which cannot be cloned".to_owned(),
    };
    let message = format!(
        "a command that waits for its playback {cause}\nhelp: record it for a point that comes \
         later in the same frame"
    );
    Error::new(ErrorKind::NotCloneable, message)
}

/// Snapshots hold the commands. Checksums do not, as their effects show once they have played, and saves refuse them.
impl WorldState for Arc<AllPoints> {
    /// One for each point, in the order that the world made them.
    type Image = Vec<Backlog>;

    fn snapshot(&self) -> Result<Vec<Backlog>, Error> {
        let points = self.0.lock();
        let backlogs = points.iter().map(|point| {
            let (Queue { pending, placeholders: _, order: _ }, turns) = &*point.queue.lock();
            Backlog::copy_of(pending, turns)
        });
        backlogs.collect()
    }

    fn restore(&mut self, image: &mut Vec<Backlog>) {
        let points = self.0.lock();
        image.resize_with(points.len(), Backlog::default);
        for (point, backlog) in points.iter().zip(image) {
            let (queue, turns) = &mut *point.queue.lock();
            if !(queue.pending.is_empty() && backlog.pending.is_empty()) {
                std::mem::swap(&mut queue.pending, &mut backlog.pending);
                std::mem::swap(turns, &mut backlog.turns);
                backlog.hand_local_to(&mut queue.pending, turns);
                point.waiting.store(!queue.pending.is_empty(), Relaxed);
            }
        }
    }

    fn checksum(&self, _: &mut StateHasher) {}

    fn save(&self, _: &mut SaveWriter) -> Result<(), Error> {
        Ok(())
    }

    fn load(_: &SaveReader<'_>) -> Result<Option<Vec<Backlog>>, Error> {
        Ok(None)
    }

    /// `World::clear` has emptied the points, by playing what they held for cleanup components.
    fn clear(&mut self) {}
}
