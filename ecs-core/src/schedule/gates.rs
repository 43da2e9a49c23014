//! Notes when a declared simulation was held back, so that a replay can do the same.
//!
//! A *gate* is the group of such a simulation, or one around it. Its switch and its conditions may be one player's own, as a
//! pause menu is, so no snapshot brings them back.

use crate::system::condition::Reason;

/// A gate, how often it had been checked before in the pass, and why it was shut.
pub(crate) type Denial = (usize, u32, Reason);

/// For one frame or tick.
#[derive(Default)]
pub(crate) struct Gates {
    pub(crate) denials: Vec<Denial>,
    /// It is cleared when the pass ends.
    pub(crate) is_on: bool,
    /// Whether those decide, and are not being noted.
    is_replay: bool,
    /// By member.
    checks: Vec<u32>,
}

impl Gates {
    pub(crate) fn begin(&mut self, replayed: Option<&[Denial]>) {
        self.checks.clear();
        self.denials.clear();
        self.denials.extend_from_slice(replayed.unwrap_or_default());
        (self.is_on, self.is_replay) = (true, replayed.is_some());
    }

    /// `check` finds out whether the gate is open now.
    pub(super) fn pass(
        &mut self,
        gate: usize,
        check: impl FnOnce() -> Result<(), Reason>,
    ) -> Result<(), Reason> {
        self.checks.resize(self.checks.len().max(gate + 1), 0);
        let nth = self.checks[gate];
        self.checks[gate] += 1;
        if self.is_replay {
            let denial = self.denials.iter().find(|it| (it.0, it.1) == (gate, nth));
            return denial.map_or(Ok(()), |(.., reason)| Err(reason.clone()));
        }
        check().inspect_err(|reason| self.denials.push((gate, nth, reason.clone())))
    }
}
