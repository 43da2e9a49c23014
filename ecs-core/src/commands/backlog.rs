//! The commands that wait at a playback point, as a snapshot keeps them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::cargo::Obstacle;
use super::point::Turn;
use super::queue::Queue;
use super::{CommandList, Pending, Point};
use crate::error::{Error, ErrorKind};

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
            let lists = lists.iter_mut().filter(|list| !list.is_empty());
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

    pub(crate) fn duplicate(&self) -> Result<Self, Error> {
        Self::copy_of(&self.pending, &self.turns)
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

impl Point {
    /// No job may be running.
    pub(crate) fn backlog(&self) -> Result<Backlog, Error> {
        let Self { label: _, waiting: _, queue, stall: _ } = self;
        let (Queue { pending, placeholders: _, order: _, doomed: _ }, turns) = &*queue.lock();
        Backlog::copy_of(pending, turns)
    }

    /// No job may be running.
    pub(crate) fn swap_backlog(&self, backlog: &mut Backlog) {
        let (queue, turns) = &mut *self.queue.lock();
        if !(queue.pending.is_empty() && backlog.pending.is_empty()) {
            std::mem::swap(&mut queue.pending, &mut backlog.pending);
            std::mem::swap(turns, &mut backlog.turns);
            self.waiting.store(!queue.pending.is_empty(), Relaxed);
        }
    }
}
