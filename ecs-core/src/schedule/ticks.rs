//! The turn of a group with a clock: the ticks that are due, or the one that the program asks for.

use super::clock::{Clock, Due};
use super::frame::{Body, Frame, Tick};
use super::order::{Step, ancestry};
use crate::system::condition::Reason;
use crate::world::Time;

impl Frame<'_> {
    fn ticking(&mut self, group: usize) -> (&mut Clock, &Tick) {
        match &mut self.nodes[group].body {
            Body::Group { clock: Some(clock), tick, .. } => (clock, tick),
            _ => unreachable!("only a group with a clock ticks"),
        }
    }

    pub(super) fn run_ticks(&mut self, group: usize, within: &[Step]) {
        let (mut outer, max_delta, turn) = (self.world.core.time, self.max_delta, self.turn);
        if self.follows_from.is_some() {
            self.ticking(group).0.restart_if_ahead_of(outer);
        }
        let (allowance, mut last_began) = (self.ticking(group).0.allowance(outer, max_delta), None);
        let around = self.world.core.activity.clock.replace(self.nodes[group].spec.label);
        while let Some(due) = self.ticking(group).0.next_tick(&allowance) {
            if let Some(Err(reason)) = last_began.map(|_| self.check_between_ticks(group)) {
                self.ticking(group).0.pass_over(&allowance);
                self.turn = 0.0;
                self.hold_back(group, within, reason);
                break;
            }
            if let Some(first) = last_began.replace(self.world.core.next_sequence()) {
                self.world.core.activity.end_turn(first);
            }
            self.run_tick(group, within, due);
            if self.has_lost_world() {
                return;
            }
        }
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

    /// Returns whether the group has had its tick, which a pause or a condition can deny it.
    pub(super) fn tick_by_hand(&mut self, group: usize) -> bool {
        let place =
            self.layout.steps.iter().position(|step| step.member == group).expect("it is laid out");
        let within = &self.layout.steps[place + 1..][..self.layout.steps[place].within];
        if let Err(reason) = self.check_between_ticks(group) {
            self.hold_back(group, within, reason);
            return false;
        }
        let (outer, due) = (self.world.core.time, self.ticking(group).0.tick_by_hand());
        let around = self.world.core.activity.clock.replace(self.nodes[group].spec.label);
        self.run_tick(group, within, due);
        if !self.has_lost_world() {
            (self.world.core.time, self.world.core.activity.clock) = (outer, around);
        }
        true
    }

    fn run_tick(&mut self, group: usize, within: &[Step], due: Due) {
        self.ticking(group).0.begin_tick(due);
        let time =
            if self.nodes[group].is_simulated { self.ticking(group).0.time } else { due.time };
        (self.world.core.time, self.turn) = (time, time.delta.into());
        let (outer_tick, first) =
            (self.begin_tick_of_transitions(within), self.world.core.next_sequence());
        self.run_derived(group, |tick| &tick.restructuring);
        self.run_derived(group, |tick| &tick.derived);
        self.on_side_of(group, |frame| {
            frame.run(within);
            frame.end_tick(group, frame.follows_from);
            if frame.ticking(group).1.ends_commands && !frame.has_lost_world() {
                frame.world.play_recorded_from(first);
            }
            frame.change_states();
            frame.look_at(group);
        });
        self.run_derived(group, |tick| &tick.restructuring);
        self.tick_began = outer_tick;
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
