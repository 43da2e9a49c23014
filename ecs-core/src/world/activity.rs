//! What a world is in the middle of. No result of a later frame depends on it, so no snapshot needs it.

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use crate::util::name::Label;

#[derive(Default)]
pub(crate) struct Activity {
    /// Each frame, `run_system` call and playback that is under way holds a clone. One that finds
    /// another world in place at its end thus still lets go of this one.
    pub(super) entered: Arc<()>,
    /// How many of the outermost have ended.
    pub(crate) ended: u64,
    /// Each playback that creates entities holds a clone.
    pub(crate) creating: Arc<()>,
    /// How often the world has been cleared. Only a change in it matters.
    pub(crate) clears: u64,
    /// How often it has been reset. A schedule starts over when it sees a change.
    pub(crate) resets: u64,
    /// The innermost group whose tick is running.
    pub(crate) clock: Option<Label>,
    /// Whether a member of a declared simulation has its turn.
    pub(crate) is_simulating: bool,
    /// The longest step of a group in any schedule that has followed.
    pub(crate) slowest_follower: f32,
    /// The arrays that a job has filled and nobody has read since, oldest first.
    pub(crate) unread_fills: RefCell<Vec<UnreadFill>>,
    /// Whether a state may have a change to make, or a schedule one to catch up with. It only saves looking.
    pub(crate) states_are_due: bool,
    /// Rises with what may leave no stamp: a request for a state that is not local, a `run_system` call, and a fill of an array.
    pub(crate) unstamped: Cell<u64>,
    /// Whether frames are played and restored only to be looked at. What is local then neither comes by a command, nor goes
    /// with an entity.
    pub(crate) spares_local: bool,
    pub(crate) witness: Option<Box<super::Witness>>,
    pub(crate) sharing: Sharing,
    /// What the jobs of this frame took when they were last timed.
    pub(crate) job_work: Cell<Duration>,
}

/// What is known of handing light work to other threads.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// In a search for a desync, whatever it costs.
    Always,
    /// Outside a frame, where the workers may well be asleep.
    #[default]
    Unknown,
    Pays,
    Costs,
}

pub(crate) struct UnreadFill {
    pub(crate) element: TypeId,
    pub(crate) system: Option<&'static str>,
    pub(crate) job: &'static str,
    pub(crate) sequence: u64,
    /// The address of the job's slot, and the version of the run that scheduled it.
    pub(crate) filler: (usize, u64),
}

/// Names the storage's log of despawns as it is in one frame.
#[derive(Clone, Copy)]
pub(crate) struct DespawnMark {
    pub(super) ended: u64,
}

impl Activity {
    pub(crate) fn note_unstamped(&self) {
        self.unstamped.update(|count| count + 1);
    }

    pub(crate) fn note_array_read(&self, element: TypeId) {
        self.unread_fills.borrow_mut().retain(|fill| fill.element != element);
    }

    /// Lets the arrays be overwritten that were filled from sequence number `first` on.
    #[inline]
    pub(crate) fn end_turn(&mut self, first: u64) {
        self.unread_fills.get_mut().retain(|fill| fill.sequence < first);
    }
}
