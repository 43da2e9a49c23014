//! Decides whether a job asks early for the entities that its rows name.
//!
//! A lookup waits for memory twice: for the slot, and then for the value. A job whose rows hold ids, and which has a
//! query, can ask for both some rows ahead. That is wasted if it looks few of them up, so it is timed both ways
//! now and then. The loop is the same machine code either way.

use std::time::Instant;

use crate::query::View;
use crate::util::trial::Trial;

/// The slots and values of a world with fewer entities stay in the cache.
const FROM_ENTITIES: usize = 16 * 1024;

pub(super) struct Foresight(Trial);

impl Foresight {
    /// How many rows ahead the values are asked for, and the slots.
    pub(super) const AHEAD: [usize; 2] = [12, 24];

    pub(super) fn new() -> Self {
        Self(Trial::new(true))
    }

    /// Returns whether the run looks ahead, and its start if it is to be timed.
    #[inline]
    pub(super) fn begin_run(&mut self, view: &View<'_>) -> (bool, Option<Instant>) {
        match view.storage.slots().index_bound() {
            ..FROM_ENTITIES => (false, None),
            _ => (self.0.is_on(), self.0.begin_run().then(Instant::now)),
        }
    }

    pub(super) fn end_run(&mut self, start: Instant, view: &View<'_>) {
        self.0.note(start.elapsed().as_secs_f32() / view.unfiltered_rows().max(1) as f32);
    }
}
