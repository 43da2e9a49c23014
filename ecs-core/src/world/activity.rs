//! What a world is in the middle of. None of it outlasts a frame, so no snapshot needs it.

use std::any::TypeId;
use std::cell::RefCell;
use std::sync::Arc;

use super::Kernel;

#[derive(Default)]
pub(crate) struct Activity {
    /// Each frame, `run_system` call and playback that is under way holds a clone. One that finds
    /// another world in place at its end thus still lets go of this one.
    entered: Arc<()>,
    /// How many of the outermost have ended.
    ended: u64,
    /// Each playback that creates entities holds a clone.
    pub(crate) creating: Arc<()>,
    /// How often the world has been cleared. Only a change in it matters.
    pub(crate) clears: u64,
    /// The arrays that a job has filled and nobody has read since, oldest first.
    pub(crate) unread_fills: RefCell<Vec<UnreadFill>>,
}

/// What `Kernel::leave` takes.
pub(crate) struct Entered(Arc<()>);

pub(crate) struct UnreadFill {
    pub(crate) element: TypeId,
    pub(crate) system: &'static str,
    pub(crate) job: &'static str,
    pub(crate) sequence: u64,
}

/// A place in the storage's log of despawns.
#[derive(Clone, Copy)]
pub(crate) struct DespawnMark {
    ended: u64,
    len: usize,
}

impl Activity {
    pub(crate) fn note_array_read(&self, element: TypeId) {
        self.unread_fills.borrow_mut().retain(|fill| fill.element != element);
    }

    /// Lets the arrays be overwritten that were filled from sequence number `first` on.
    #[inline]
    pub(crate) fn end_turn(&mut self, first: u64) {
        self.unread_fills.get_mut().retain(|fill| fill.sequence < first);
    }
}

impl Kernel {
    /// Begins a frame, a `run_system` call or a playback.
    #[inline]
    pub(crate) fn enter(&self) -> Entered {
        Entered(Arc::clone(&self.activity.entered))
    }

    /// Ends what `enter` began. It waits for no job.
    #[inline]
    pub(crate) fn leave(&mut self, entered: Entered) {
        drop(entered.0);
        if Arc::strong_count(&self.activity.entered) == 1 {
            self.activity.ended += 1;
            if !self.is_busy() && (self.unsettled.get() || self.storage().despawned.is_started()) {
                self.storage_mut().0.despawned.stop();
            }
        }
    }

    /// Has despawns logged from now until the frame ends. `None` outside a frame.
    pub(crate) fn mark_despawns(&self) -> Option<DespawnMark> {
        let Activity { ref entered, ended, .. } = self.activity;
        (Arc::strong_count(entered) > 1)
            .then(|| DespawnMark { ended, len: self.storage().despawned.start() })
    }

    /// The length that the log had at `mark`, unless that was in an earlier frame.
    pub(crate) fn despawns_before(&self, mark: DespawnMark) -> Option<usize> {
        (mark.ended == self.activity.ended).then_some(mark.len)
    }
}
