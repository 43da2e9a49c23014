//! The start and end of a frame, a `run_system` call or a playback.

use std::sync::Arc;

use super::WorldCore;
use super::activity::DespawnMark;

/// What `WorldCore::leave` takes.
pub(crate) struct Entered(Arc<()>);

impl WorldCore {
    /// Begins a frame, a `run_system` call or a playback.
    #[inline]
    pub(crate) fn enter(&self) -> Entered {
        self.storage().despawned.start();
        Entered(Arc::clone(&self.activity.entered))
    }

    /// Whether anything that `enter` begins is under way.
    pub(crate) fn is_entered(&self) -> bool {
        Arc::strong_count(&self.activity.entered) > 1
    }

    /// Ends what `enter` began. It waits for no job.
    #[inline]
    pub(crate) fn leave(&mut self, entered: Entered) {
        drop(entered.0);
        if Arc::strong_count(&self.activity.entered) == 1 {
            self.activity.ended += 1;
            if !self.is_busy() {
                self.storage_mut().despawned.stop();
            }
        }
    }

    /// `None` outside a frame.
    pub(crate) fn mark_despawns(&self) -> Option<DespawnMark> {
        let ended = self.activity.ended;
        self.is_entered().then_some(DespawnMark { ended })
    }

    /// Whether the log reaches back to `mark`, which it does unless that was in an earlier frame.
    pub(crate) fn logs_despawns_since(&self, mark: DespawnMark) -> bool {
        mark.ended == self.activity.ended
    }
}
