//! Where the id that `spawn` returns comes from.
//!
//! A system takes real ids, in the order of its calls. The threads of a job cannot, since none knows
//! how many the others will take. Most jobs use a new id only in further commands, and get
//! placeholders, which cost nothing. A job that may keep one gets real ids from a [`Lease`].

use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

use crate::entity::Entity;
use crate::world::NextIds;

#[derive(Clone, Default)]
pub(crate) enum IdSource {
    #[default]
    Placeholders,
    InOrder(Arc<NextIds>),
    /// With the lease's number for the first chunk's lane.
    Leased(Arc<Lease>, usize),
}

impl IdSource {
    /// As `clone_from`, without touching a count where the two are the same.
    #[inline(always)]
    pub(super) fn set_to(&mut self, other: &Self) {
        match (&*self, other) {
            (Self::Placeholders, Self::Placeholders) => {}
            (Self::InOrder(ours), Self::InOrder(theirs)) if Arc::ptr_eq(ours, theirs) => {}
            _ => *self = other.clone(),
        }
    }

    pub(super) fn next_ids(&self) -> Option<&NextIds> {
        match self {
            Self::Placeholders => None,
            Self::InOrder(next) => Some(next),
            Self::Leased(lease, _) => Some(&lease.next),
        }
    }
}

/// How many ids a lane gets without waiting for the others.
const ROUNDS: usize = 16;

/// The next ids of a world, while the main thread waits for one job.
///
/// Each chunk has a *lane* for each `Commands`. The ids are dealt out over the lanes round by round,
/// so which one a call gets follows from its lane and ordinal alone. What a lane needs beyond
/// [`ROUNDS`] comes after all those, in the order of the chunks: its batch waits for the earlier
/// ones. That wait ends, since the main thread runs the batches that nobody has taken from the first
/// on.
pub(crate) struct Lease {
    next: Arc<NextIds>,
    state: Mutex<Dealt>,
    batch_ended: Condvar,
}

#[derive(Default)]
struct Dealt {
    lanes: usize,
    /// Null where one has been used.
    ids: Vec<Entity>,
    /// The batches that have ended: all before the first number, and those listed.
    ended: (usize, Vec<usize>),
}

impl Lease {
    pub(crate) fn new(next: Arc<NextIds>) -> Self {
        Self { next, state: Mutex::default(), batch_ended: Condvar::new() }
    }

    pub(crate) fn begin(&self, lanes: usize) {
        let mut state = self.state.lock();
        (state.lanes, state.ended.0) = (lanes, 0);
        state.ended.1.clear();
    }

    pub(super) fn take(&self, batch: usize, lane: usize, ordinal: usize) -> Entity {
        let mut state = self.state.lock();
        if ordinal >= ROUNDS {
            self.batch_ended.wait_while(&mut state, |state| state.ended.0 < batch);
        }
        let Dealt { lanes, ids, .. } = &mut *state;
        let place =
            if ordinal < ROUNDS { ordinal * *lanes + lane } else { ids.len().max(ROUNDS * *lanes) };
        self.next.take((place + 1).saturating_sub(ids.len()), ids);
        std::mem::take(&mut ids[place])
    }

    /// To be called for each batch, even one that panics.
    pub(crate) fn end_batch(&self, batch: usize) {
        let (first_running, later) = &mut self.state.lock().ended;
        later.push(batch);
        while let Some(index) = later.iter().position(|other| other == first_running) {
            later.swap_remove(index);
            *first_running += 1;
        }
        self.batch_ended.notify_all();
    }

    pub(crate) fn end(&self) {
        self.next.give_back(self.state.lock().ids.drain(..).filter(|id| !id.is_null()));
    }
}
