//! The turn of a group with a clock: the ticks that are due, or the one that the program asks for.

use super::clock::{Allowance, Clock, Due};
use super::frame::{Body, Frame, Tick};
use super::order::{Step, ancestry};
use crate::system::condition::Reason;
use crate::util::name::Label;
use crate::world::Time;

/// What the turn of a group keeps from tick to tick.
pub(super) struct Ticks {
    allowance: Allowance,
    /// The sequence number at which the last tick began.
    last_began: Option<u64>,
    /// The clock around the group, its name, and the seconds that the turn covers.
    outer: Time,
    around: Option<Label>,
    turn: f64,
}

/// What one tick keeps from its start to its end.
#[derive(Clone, Copy)]
pub(super) struct Ticking {
    outer_tick: Option<u64>,
    first: u64,
}

impl Frame<'_> {
    pub(super) fn ticking(&mut self, group: usize) -> (&mut Clock, &Tick) {
        match &mut self.nodes[group].body {
            Body::Group { clock: Some(clock), tick, .. } => (clock, tick),
            _ => unreachable!("only a group with a clock ticks"),
        }
    }

    pub(super) fn run_ticks(&mut self, group: usize, within: &[Step]) {
        let mut ticks = self.begin_ticks(group);
        while let Some(due) = self.next_tick(group, within, &mut ticks) {
            self.run_tick(group, within, due);
            if self.has_lost_world() {
                return;
            }
        }
        self.end_ticks(group, ticks);
    }

    #[inline(always)]
    pub(super) fn begin_ticks(&mut self, group: usize) -> Ticks {
        let (outer, max_delta, turn) = (self.world.core.time, self.max_delta, self.turn);
        if self.follows_from.is_some() {
            self.ticking(group).0.restart_if_ahead_of(outer);
        }
        let allowance = self.ticking(group).0.allowance(outer, max_delta);
        let around = self.world.core.activity.clock.replace(self.nodes[group].spec.label);
        Ticks { allowance, last_began: None, outer, around, turn }
    }

    #[inline(always)]
    pub(super) fn next_tick(
        &mut self,
        group: usize,
        within: &[Step],
        ticks: &mut Ticks,
    ) -> Option<Due> {
        let due = self.ticking(group).0.next_tick(&ticks.allowance)?;
        if self.ticking(group).0.has_ended() {
            self.ticking(group).0.pass_over(&ticks.allowance);
            return None;
        } else if let Some(Err(reason)) = ticks.last_began.map(|_| self.check_between_ticks(group))
        {
            self.ticking(group).0.pass_over(&ticks.allowance);
            self.turn = 0.0;
            self.hold_back(group, within, reason);
            return None;
        }
        if let Some(first) = ticks.last_began.replace(self.world.core.next_sequence()) {
            self.world.core.activity.end_turn(first);
        }
        Some(due)
    }

    #[inline(always)]
    pub(super) fn end_ticks(&mut self, group: usize, ticks: Ticks) {
        let Ticks { last_began, mut outer, around, turn, .. } = ticks;
        if let (Body::Group { skipped, tick, clock: Some(clock), .. }, None) =
            (&mut self.nodes[group].body, last_began)
        {
            *skipped = (tick.point.is_some() && clock.by_hand.is_none()).then_some(Reason::NoTick);
        }
        for index in 0..self.ticking(group).1.measured.len() {
            let inner = self.ticking(group).1.measured[index];
            let overstep = self.overstep_of(inner, outer);
            let (id, (_, tick)) = (self.nodes[inner].spec.label.id, self.ticking(inner));
            let (is_main, has_systems) = (tick.is_main, tick.point.is_some());
            if self.follows_from.is_none() || has_systems {
                self.world.core.set_overstep(id, overstep);
            }
            if is_main && self.follows_from.is_none() {
                outer.overstep = overstep;
            }
        }
        self.world.core.activity.clock = around;
        (self.world.core.time, self.turn) = (outer, turn);
    }

    /// How far the frame, whose clock is `frame`, is ahead of a group's last tick.
    fn overstep_of(&mut self, group: usize, frame: Time) -> f32 {
        let mut outer = ancestry(group, &self.layout.parents).skip(1);
        let around = outer.find(|&it| self.nodes[it].has_clock()).map_or(frame, |it| {
            let ahead = f64::from(self.overstep_of(it, frame));
            let (clock, _) = self.ticking(it);
            Time {
                elapsed: clock.time.elapsed + ahead * f64::from(clock.step().unwrap_or(0.0)),
                ..frame
            }
        });
        self.ticking(group).0.overstep(around)
    }

    /// Returns whether the group has had its tick.
    pub(super) fn tick_by_hand(&mut self, group: usize) -> bool {
        let (outer, within) =
            ((self.world.core.time, self.world.core.activity.clock), self.layout.within(group));
        let within = &self.layout.steps[within];
        let Some(due) = self.begin_by_hand(group, within) else { return false };
        self.run_tick(group, within, due);
        if !self.has_lost_world() {
            (self.world.core.time, self.world.core.activity.clock) = outer;
        }
        true
    }

    /// `None` if a pause or a condition denies the tick.
    pub(super) fn begin_by_hand(&mut self, group: usize, within: &[Step]) -> Option<Due> {
        if self.ticking(group).0.has_ended() {
            return None;
        } else if let Err(reason) = self.check_between_ticks(group) {
            self.hold_back(group, within, reason);
            return None;
        }
        self.world.core.activity.clock = Some(self.nodes[group].spec.label);
        Some(self.ticking(group).0.tick_by_hand())
    }

    fn run_tick(&mut self, group: usize, within: &[Step], due: Due) {
        let ticking = self.begin_tick(group, within, due);
        self.on_side_of(group, |frame| {
            frame.run(within);
            frame.finish_tick(group, ticking);
        });
        self.leave_tick(group, ticking);
    }

    #[inline(always)]
    pub(super) fn begin_tick(&mut self, group: usize, within: &[Step], due: Due) -> Ticking {
        self.ticking(group).0.begin_tick(due);
        let time =
            if self.nodes[group].is_simulated { self.ticking(group).0.time } else { due.time };
        (self.world.core.time, self.turn) = (time, time.delta.into());
        let (outer_tick, first) =
            (self.begin_tick_of_transitions(within), self.world.core.next_sequence());
        self.run_derived(group, |tick| &tick.restructuring);
        self.run_derived(group, |tick| &tick.derived);
        Ticking { outer_tick, first }
    }

    /// After the members, on the group's side of the border.
    #[inline(always)]
    pub(super) fn finish_tick(&mut self, group: usize, ticking: Ticking) {
        self.end_tick(group, self.follows_from);
        if self.ticking(group).1.ends_commands && !self.has_lost_world() {
            self.world.play_recorded_from(ticking.first);
        }
        self.change_states();
        self.look_at(group);
    }

    #[inline(always)]
    pub(super) fn leave_tick(&mut self, group: usize, ticking: Ticking) {
        self.run_derived(group, |tick| &tick.restructuring);
        self.tick_began = ticking.outer_tick;
    }

    /// Runs systems from outside that derive something for the group, unless their own groups are held back.
    #[inline]
    pub(super) fn run_derived(&mut self, group: usize, list: fn(&Tick) -> &[usize]) {
        if list(self.ticking(group).1).is_empty() {
            return;
        }
        let first = self.world.core.next_sequence();
        for index in 0..list(self.ticking(group).1).len() {
            let member = list(self.ticking(group).1)[index];
            if !self.has_lost_world() && self.check_groups(self.layout.parents[member]).is_ok() {
                self.run_alone(member);
            }
        }
        self.end_tick(group, Some(first));
    }
}
