//! Where the id that `spawn` returns comes from.
//!
//! A system takes real ids, in the order of its calls. The threads of a job cannot, since none knows
//! how many the others will take. Most jobs use a new id only as a command's target, and get
//! placeholders, which cost nothing. A job that may keep one gets real ids from a [`Lease`].

use std::sync::Arc;

use parking_lot::Mutex;

use crate::entity::Entity;
use crate::world::NextIds;

#[derive(Clone, Default)]
pub(crate) enum IdSource {
    #[default]
    Placeholders,
    InOrder(Arc<NextIds>),
    Leased(Arc<Lease>),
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
            Self::Leased(lease) => Some(&lease.next),
        }
    }
}

/// The next ids of a world, while the main thread waits for one job.
///
/// The job is cut into the same batches on any number of threads, and the ids are dealt out over
/// those round by round. So no batch waits for another, which could be for ever if that one waits for
/// a lock of the user's. The ids that a batch leaves go back.
pub(crate) struct Lease {
    next: Arc<NextIds>,
    /// For the ids of the simulation, and for local ones.
    state: Mutex<[Dealt; 2]>,
}

#[derive(Default)]
struct Dealt {
    /// How many rounds each batch has taken.
    rounds: Vec<usize>,
    /// Null where one has been taken.
    ids: Vec<Entity>,
}

impl Lease {
    /// The batches of a parallel job. More would use more threads, but if one batch alone spawns,
    /// each of its entities passes over this many slots.
    pub(crate) const BATCHES: usize = 8;

    pub(crate) fn new(next: Arc<NextIds>) -> Self {
        Self { next, state: Mutex::default() }
    }

    pub(crate) fn begin(&self, batches: usize) {
        self.state.lock().iter_mut().for_each(|dealt| dealt.rounds.resize(batches, 0));
    }

    /// Appends the next `count` ids of `batch`.
    pub(super) fn take(&self, is_local: bool, batch: usize, count: usize, taken: &mut Vec<Entity>) {
        let Dealt { rounds, ids } = &mut self.state.lock()[usize::from(is_local)];
        let (batches, first) = (rounds.len(), rounds[batch]);
        self.next.take(is_local, ((first + count) * batches).saturating_sub(ids.len()), ids);
        rounds[batch] += count;
        let places = (first..first + count).map(|round| round * batches + batch);
        taken.extend(places.map(|place| std::mem::take(&mut ids[place])));
    }

    pub(crate) fn end(&self) {
        for Dealt { rounds, ids } in &mut *self.state.lock() {
            rounds.clear();
            self.next.give_back(ids.drain(..).filter(|id| !id.is_null()));
        }
    }
}
