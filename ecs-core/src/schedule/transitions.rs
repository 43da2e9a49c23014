//! Makes the changes of state that were asked for, and runs the systems that wait for them.
//!
//! Each such system remembers the stay in its state that it last saw, and runs when that has ended or another has begun.
//! So a schedule that follows, or that has just taken over, catches up by the same rule.

use super::frame::{Body, Frame, Node};
use super::order::Step;
use crate::error::{Error, ErrorKind};
use crate::events::{AllStreams, Keep};
use crate::system::Stage;

/// The systems of a change may ask for another, this many times over.
const ROUNDS: usize = 100;

impl Frame<'_> {
    /// Catches up with what has happened since this schedule's last frame. Only here is a missing state a fault.
    #[inline]
    pub(super) fn begin_states(&mut self) {
        if self.world.core.activity.states_are_due || !self.layout.transitions.is_empty() {
            self.settle_states(true);
        }
    }

    /// For a playback point. A schedule that follows leaves the changes to the other.
    #[inline]
    pub(super) fn change_states(&mut self) {
        if self.world.core.activity.states_are_due && self.follows_from.is_none() {
            self.settle_states(false);
        }
    }

    #[inline(never)]
    fn settle_states(&mut self, is_first: bool) {
        let drives = |frame: &Self| frame.follows_from.is_none() && !frame.has_lost_world();
        for round in 0..ROUNDS {
            // What was recorded in the old state is not to arrive in the new.
            if drives(self) && !self.is_beside && self.world.will_leave_a_state(false) {
                self.play_all(None, Node::is_enabled);
            } else if drives(self) && self.world.will_leave_a_state(true) {
                self.play_local_commands();
            }
            if drives(self) {
                self.world.change_states(self.is_beside);
            }
            self.run_transitions(false, is_first && round == 0);
            if drives(self) {
                self.world.despawn_scoped();
            }
            self.run_transitions(true, is_first && round == 0);
            if !(drives(self) && self.world.core.activity.states_are_due) {
                return;
            }
        }
        let message = format!(
            "the states were still changing after {ROUNDS} rounds\nhelp: look for `on_enter` or `on_exit` \
             systems that lead back to each other"
        );
        let core = &mut self.world.core;
        core.activity.states_are_due = false;
        core.faults.push(core.next_sequence(), Error::new(ErrorKind::InvalidSchedule, message));
    }

    /// For the end of a local state, which must not bring a command of the simulation forward.
    fn play_local_commands(&mut self) {
        if let Err(error) = self.world.play_local_commands() {
            self.world.core.faults.push(self.world.core.next_sequence(), error);
        }
    }

    /// Runs the exits or the enters that are due, and plays their commands.
    fn run_transitions(&mut self, enters: bool, reports: bool) {
        let (mut first, mut simulated) = (None, None);
        for &member in &self.layout.transitions {
            let spec = self.nodes[member].spec;
            let waits = self.is_beside && self.nodes[member].is_simulated;
            let transition = spec.transition.filter(|it| it.is_enter == enters && !waits);
            let Some(transition) = transition.filter(|_| !self.has_lost_world()) else { continue };
            let mut now = Ok(None);
            self.on_side_of(member, |frame| now = (transition.stay)(frame.world));
            let core = &self.world.core;
            let now = now.unwrap_or_else(|error| {
                if reports {
                    let place = format_args!("system `{}`: `{}`", spec.name, transition.text);
                    core.faults.push(core.next_sequence(), error.within(&place));
                }
                None
            });
            let before = std::mem::replace(&mut self.nodes[member].stay, now);
            if now != before && if enters { now } else { before }.is_some() {
                first.get_or_insert_with(|| core.next_sequence());
                simulated = simulated.or(self.nodes[member].is_simulated.then_some(member));
                if let (Body::System(runner), Some(began)) =
                    (&mut self.nodes[member].body, self.tick_began)
                {
                    runner.update_params().for_each(|it| it.pass_over_events(Keep::From(began)));
                }
                self.run_alone(member);
            }
        }
        if let Some(first) = first.filter(|_| !self.has_lost_world()) {
            match simulated {
                Some(member) => self.out_of_turn(member, |it| it.world.play_recorded_from(first)),
                None => self.world.play_recorded_from(first),
            }
        }
    }

    /// What came before a tick in its frame depends on the frame rate, so a change within it sees none of that. Returns
    /// `tick_began` as it was.
    #[inline]
    pub(super) fn begin_tick_of_transitions(&mut self, within: &[Step]) -> Option<u64> {
        if self.layout.transitions.is_empty() || within.is_empty() {
            return self.tick_began;
        }
        for &member in &self.layout.transitions {
            if let Body::System(runner) = &mut self.nodes[member].body {
                runner.update_params().for_each(|params| params.drop_reactions());
            }
        }
        self.tick_began.replace(self.world.core.shared::<AllStreams>().now())
    }

    /// At the end of a frame. Those systems may never run again, and must keep no event waiting. For those of the
    /// simulation, time passes only if that `has_run`.
    #[inline]
    pub(super) fn pass_over_transitions(&mut self, has_run: bool) {
        for &member in &self.layout.transitions {
            let node = &mut self.nodes[member];
            if let (true, Body::System(runner)) =
                (has_run && !self.is_beside || !node.is_simulated, &mut node.body)
            {
                runner.pass_over(&[Stage::Update]);
            }
        }
    }
}
