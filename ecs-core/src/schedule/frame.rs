//! Walks the tree of groups for one frame.

use std::sync::Arc;

use super::clock::Clock;
use super::order::{Layout, Step, ancestry};
use super::times::Times;
use crate::commands::Point;
use crate::events::Keep;
use crate::param::Switch;
use crate::system::condition::{Conditions, Reason, Skipped, Subject};
use crate::system::{AnySystem, SystemRunner, SystemSpec};
use crate::world::World;

/// A member of a schedule.
pub(super) struct Node {
    pub(super) spec: &'static SystemSpec,
    pub(super) body: Body,
    /// For a system that has been bound, its runner has the one that counts.
    pub(super) switch: Switch,
    /// Whether the schedule added it by itself, so that the user's own value may replace it.
    pub(super) implicit: bool,
    /// For a system with `on_enter` or `on_exit`: the stay in its state that it last saw, unless that was another state.
    pub(super) stay: Option<u64>,
}

impl Node {
    pub(super) fn switch(&self) -> &Switch {
        if let Body::System(runner) = &self.body { &runner.status.switch } else { &self.switch }
    }

    pub(super) fn has_clock(&self) -> bool {
        matches!(self.body, Body::Group { clock: Some(_), .. })
    }

    /// Why it did not run at its last turn, whatever the groups around it did.
    pub(super) fn skipped(&self) -> Option<Reason> {
        match &self.body {
            _ if !self.is_enabled() => Some(Reason::SwitchedOff),
            Body::System(runner) => {
                runner.skipped.clone().filter(|reason| !matches!(reason, Reason::SwitchedOff))
            }
            Body::Group { skipped, .. } => skipped.clone(),
            _ => None,
        }
    }

    pub(super) fn is_enabled(&self) -> bool {
        self.switch().is_on()
    }
}

/// What a group with a clock does around each tick. It follows from the members of the schedule.
#[derive(Default)]
pub(super) struct Tick {
    /// The systems from outside that run first.
    pub(super) derived: Vec<usize>,
    /// Whether they also run before its conditions are tested, which may read what they derive.
    pub(super) derives_for_conditions: bool,
    /// Where the plain `Commands` of its systems play. `None` if it has no system.
    pub(super) point: Option<Arc<Point>>,
    /// Whether it is the one that the frame's `overstep` refers to.
    pub(super) is_main: bool,
    /// If no clock lies around it: itself and the groups within it, as far as their overstep is of use.
    pub(super) measured: Vec<usize>,
}

#[repr(u8)]
pub(super) enum Body {
    /// A system that has not met the world yet.
    Unbound(Box<dyn AnySystem>),
    System(Box<SystemRunner>),
    Group {
        conditions: Conditions,
        clock: Option<Clock>,
        tick: Tick,
        /// Why its members did not run at its last turn.
        skipped: Option<Reason>,
    },
    Point(Option<Arc<Point>>),
    /// Only while a system is being bound.
    Vacant,
}

pub(super) struct Frame<'a> {
    pub(super) nodes: &'a mut [Node],
    pub(super) layout: &'a Layout,
    pub(super) world: &'a mut World,
    pub(super) world_id: u64,
    pub(super) max_delta: f32,
    /// The seconds since the last turn of the members that are running.
    pub(super) turn: f64,
    /// Where another schedule drives the world: the first sequence number of this frame.
    pub(super) follows_from: Option<u64>,
    /// Within a tick, if there are `on_enter` or `on_exit` systems: where its events begin.
    pub(super) tick_began: Option<u64>,
    pub(super) times: Option<&'a mut Times>,
}

impl Frame<'_> {
    /// Gives each member of `steps` its turn. It gives up if a system replaces the world.
    #[inline]
    pub(super) fn run(&mut self, steps: &[Step]) {
        match self.times {
            _ if self.has_lost_world() => {}
            Some(_) => self.run_timed(steps),
            None => self.run_untimed(steps),
        }
    }

    #[inline(always)]
    pub(super) fn has_lost_world(&self) -> bool {
        self.world.core.id != self.world_id
    }

    /// The members of a plain group run in this same loop, unless they are to be timed.
    pub(super) fn run_untimed(&mut self, steps: &[Step]) {
        let mut steps = steps.iter();
        while let Some(step) = steps.next() {
            let node = &mut self.nodes[step.member];
            match &mut node.body {
                Body::System(runner) => runner.turn(self.world),
                Body::Point(Some(point))
                    if (point.is_waiting() | self.world.core.activity.states_are_due)
                        && node.switch.is_on() =>
                {
                    play(point, self.follows_from, self.world);
                    self.change_states();
                }
                Body::Group { conditions, clock: None, .. }
                    if node.switch.is_on()
                        && conditions.is_only_switch()
                        && self.times.is_none() =>
                {
                    continue;
                }
                Body::Group { .. } => {
                    let (within, rest) = steps.as_slice().split_at(step.within);
                    steps = rest.iter();
                    self.run_group(step.member, within);
                }
                _ => continue,
            }
            if self.has_lost_world() {
                return;
            }
        }
    }

    #[inline(never)]
    fn run_group(&mut self, group: usize, within: &[Step]) {
        self.derive_for_conditions(group);
        match self.check_group(group) {
            Ok(()) if self.nodes[group].has_clock() => self.run_ticks(group, within),
            Ok(()) => self.run(within),
            Err(reason) => self.hold_back(group, within, reason),
        }
    }

    fn derive_for_conditions(&mut self, group: usize) {
        let node = &self.nodes[group];
        if matches!(&node.body, Body::Group { tick, .. } if tick.derives_for_conditions)
            && node.is_enabled()
        {
            self.run_derived(group);
        }
    }

    /// A tick can end the state of its group or of one around it, and the next must not depend on the frame that it falls in.
    fn check_between_ticks(&mut self, group: usize) -> Result<(), Reason> {
        self.derive_for_conditions(group);
        ancestry(group, &self.layout.parents).try_for_each(|group| self.check_group(group))
    }

    /// A fault is logged.
    fn check_group(&mut self, group: usize) -> Result<(), Reason> {
        let Node { body: Body::Group { conditions, skipped, .. }, switch, spec, .. } =
            &mut self.nodes[group]
        else {
            unreachable!("only a group has members")
        };
        *skipped = None;
        if switch.is_on() && conditions.is_only_switch() {
            return Ok(());
        }
        let core = &self.world.core;
        conditions.check(Subject { switch, update: None }, self.world).map_err(|cause| {
            let reason = match cause {
                Skipped::For(reason) => reason,
                Skipped::Fault(error) => {
                    let error = error.within(&format_args!("group `{}`", spec.name));
                    core.faults.push(core.next_sequence(), error);
                    Reason::Fault
                }
                Skipped::LostWorld => Reason::Fault,
            };
            *skipped = (!matches!(reason, Reason::SwitchedOff)).then(|| reason.clone());
            reason
        })
    }

    fn hold_back(&mut self, group: usize, within: &[Step], reason: Reason) {
        let node = &self.nodes[group];
        let (is_unmet, has_clock) = (matches!(reason, Reason::Unmet(_)), node.has_clock());
        let keep = match reason {
            // To pause a clock is to stop time, in which nothing is missed.
            Reason::SwitchedOff | Reason::Unmet(_) if has_clock => None,
            Reason::SwitchedOff => node.switch.keeps(),
            reason => reason.keeps(&self.world.core),
        };
        self.stop(group, within, keep);
        if is_unmet && !has_clock {
            self.play_points(within);
        }
    }

    /// For a group that a condition holds back. Systems outside it record for its points too, and one of those commands
    /// may be what ends the pause.
    fn play_points(&mut self, mut steps: &[Step]) {
        while let [step, rest @ ..] = steps {
            let node = &self.nodes[step.member];
            steps =
                if node.has_clock() || !node.is_enabled() { &rest[step.within..] } else { rest };
            if let Body::Point(_) = node.body {
                self.run(std::slice::from_ref(step));
            }
        }
    }

    fn ticking(&mut self, group: usize) -> (&mut Clock, &Tick) {
        match &mut self.nodes[group].body {
            Body::Group { clock: Some(clock), tick, .. } => (clock, tick),
            _ => unreachable!("only a group with a clock ticks"),
        }
    }

    fn run_ticks(&mut self, group: usize, within: &[Step]) {
        let (mut outer, max_delta, turn) = (self.world.core.time, self.max_delta, self.turn);
        if self.follows_from.is_some() {
            self.ticking(group).0.restart_if_ahead_of(outer);
        }
        let (allowance, mut last_began) = (self.ticking(group).0.allowance(outer, max_delta), None);
        let around = self.world.core.activity.clock.replace(self.nodes[group].spec.label);
        while let Some(time) = self.ticking(group).0.next_tick(&allowance) {
            if let Some(Err(reason)) = last_began.map(|_| self.check_between_ticks(group)) {
                self.ticking(group).0.pass_over(&allowance);
                self.turn = 0.0;
                self.hold_back(group, within, reason);
                break;
            }
            self.ticking(group).0.begin_tick(time);
            (self.world.core.time, self.turn) = (time, time.delta.into());
            if let Some(first) = last_began.replace(self.world.core.next_sequence()) {
                self.world.core.activity.end_turn(first);
            }
            let outer_tick = self.begin_tick_of_transitions(within);
            self.run_derived(group);
            self.run(within);
            self.end_tick(group, self.follows_from);
            self.change_states();
            if self.has_lost_world() {
                return;
            }
            self.tick_began = outer_tick;
        }
        if let (Body::Group { skipped, tick, .. }, None) = (&mut self.nodes[group].body, last_began)
        {
            *skipped = tick.point.as_ref().map(|_| Reason::NoTick);
        }
        for index in 0..self.ticking(group).1.measured.len() {
            let group = self.ticking(group).1.measured[index];
            let (id, (clock, tick)) = (self.nodes[group].spec.label.id, self.ticking(group));
            let (overstep, is_main, has_systems) =
                (clock.overstep(outer), tick.is_main, tick.point.is_some());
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

    /// Runs the systems that derive what the group reads, unless their own groups are held back.
    fn run_derived(&mut self, group: usize) {
        if self.ticking(group).1.derived.is_empty() {
            return;
        }
        let first = self.world.core.next_sequence();
        for index in 0..self.ticking(group).1.derived.len() {
            let member = self.ticking(group).1.derived[index];
            let may_run = !self.has_lost_world()
                && ancestry(member, &self.layout.parents).skip(1).all(|outer| {
                    let Node { body: Body::Group { conditions, .. }, switch, .. } =
                        &mut self.nodes[outer]
                    else {
                        return true;
                    };
                    conditions.check(Subject { switch, update: None }, self.world).is_ok()
                });
            if may_run {
                self.run(&[Step { member, within: 0 }]);
            }
        }
        self.end_tick(group, Some(first));
    }

    /// Plays the plain `Commands` of a group with a clock: all, or those from sequence number `first` on.
    pub(super) fn end_tick(&mut self, group: usize, first: Option<u64>) {
        if let Body::Group { tick: Tick { point: Some(point), .. }, .. } = &self.nodes[group].body
            && point.is_waiting()
            && !self.has_lost_world()
        {
            play(point, first, self.world);
        }
    }

    /// Plays what waits for the schedule's points, before its time.
    pub(super) fn play_early(&mut self) {
        for step in &self.layout.steps {
            let node = &self.nodes[step.member];
            if let Body::Point(Some(point)) = &node.body
                && node.is_enabled()
                && !self.has_lost_world()
            {
                play(point, None, self.world);
            }
        }
    }

    /// Ends a frame that follows, by playing what it recorded for points that have had their turn.
    #[inline]
    pub(super) fn play_leftovers(&mut self) {
        let Some(first) = self.follows_from else { return };
        for step in &self.layout.steps {
            if let (Body::Point(Some(point)), false) =
                (&self.nodes[step.member].body, self.has_lost_world())
            {
                play(point, Some(first), self.world);
            }
        }
        if !self.has_lost_world() {
            self.world.play_recorded_from(first);
        }
    }

    /// Passes over a member, and over all that lies within it. `keep` is as for `SystemRunner::stop`.
    fn stop(&mut self, member: usize, mut within: &[Step], keep: Option<Keep>) {
        let (first, has_lost_world) = (self.world.core.next_sequence(), self.has_lost_world());
        match &mut self.nodes[member].body {
            Body::System(runner) if !has_lost_world => runner.stop(self.world, keep),
            Body::Group { clock: Some(clock), .. } => clock.pause(self.turn),
            _ => {}
        }
        while let [step, rest @ ..] = within {
            let Node { body, switch, .. } = &self.nodes[step.member];
            let own = switch.keeps().filter(|_| matches!(body, Body::Group { clock: None, .. }));
            self.stop(step.member, &rest[..step.within], own.or(keep));
            within = &rest[step.within..];
        }
        // What `on_stop` records is not to wait for the end of the pause.
        self.end_tick(member, Some(first));
    }
}

#[inline(never)]
fn play(point: &Point, first: Option<u64>, world: &mut World) {
    let played = match first {
        None => point.play(world),
        Some(first) => point.play_from(first, world),
    };
    if let Err(error) = played {
        world.core.faults.push(world.core.next_sequence(), error);
    }
}
