//! Walks the tree of groups for one frame.

use std::sync::Arc;

use super::clock::Clock;
use super::gates::Gates;
use super::order::{Layout, Step, ancestry};
use super::probe::Probe;
use super::times::Times;
use crate::commands::Point;
use crate::component::ComponentType;
use crate::events::Keep;
use crate::param::Switch;
use crate::system::condition::{Conditions, Reason, Skipped, Subject};
use crate::system::{AnySystem, SystemRunner, SystemSpec};
use crate::world::{By, World};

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
    /// Whether it is part of a declared simulation.
    pub(super) is_simulated: bool,
    /// Whether it is a group that is that and lies in one that is not, or the other way round.
    pub(super) is_border: bool,
    /// Whether it is such a group, or lies around one that is part of the simulation.
    pub(super) is_gate: bool,
    /// Whether snapshots and saves hold its state.
    pub(super) is_kept: bool,
    /// For a point: the systems before it that derive something, and run again if it has entities that they have not seen.
    pub(super) derived: Vec<usize>,
}

impl Node {
    pub(super) fn switch(&self) -> &Switch {
        if let Body::System(runner) = &self.body { &runner.status.switch } else { &self.switch }
    }

    pub(super) fn clock(&self) -> Option<&Clock> {
        if let Body::Group { clock, .. } = &self.body { clock.as_ref() } else { None }
    }

    /// Whether the simulation as a whole is paused is one player's own.
    pub(super) fn keeps_switch(&self) -> bool {
        self.is_kept && !(self.is_border && self.has_clock())
    }

    pub(super) fn awaits_creation_in_tick(&self) -> bool {
        self.is_simulated && matches!(&self.body, Body::System(runner) if !runner.created)
    }

    pub(super) fn has_clock(&self) -> bool {
        self.clock().is_some()
    }

    pub(super) fn derives(&self) -> &'static [&'static ComponentType] {
        match &self.body {
            Body::System(runner) => runner.system().derives(),
            Body::Unbound(system) => system.derives(),
            _ => &[],
        }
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

    fn has_no_conditions(&self) -> bool {
        matches!(&self.body, Body::Group { conditions, .. } if conditions.is_only_switch())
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
    /// For the outermost clock of a simulation: the systems from outside that derive something, and may move rows.
    pub(super) restructuring: Vec<usize>,
    /// Whether it is such a clock.
    pub(super) ends_commands: bool,
    /// Whether `derived` also run before its conditions are tested, which may read what they derive.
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
    /// Whether it is a frame beside a simulation that the program drives, and so must leave that alone.
    pub(super) is_beside: bool,
    pub(super) times: Option<&'a mut Times>,
    pub(super) probe: Option<&'a mut Probe>,
    pub(super) gates: Option<&'a mut Gates>,
}

impl Frame<'_> {
    /// Gives each member of `steps` its turn. It gives up if a system replaces the world.
    #[inline]
    pub(super) fn run(&mut self, steps: &[Step]) {
        match self.times {
            _ if self.has_lost_world() => {}
            _ if self.probe.is_some() => self.run_probed(steps),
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
                    self.derive_for_new(step.member);
                }
                Body::Point(_) if !node.derived.is_empty() => self.derive_for_new(step.member),
                Body::Group { conditions, clock: None, .. }
                    if node.switch.is_on()
                        && conditions.is_only_switch()
                        && !node.is_gate
                        && self.times.is_none()
                        && self.probe.is_none() =>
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
    pub(super) fn run_group(&mut self, group: usize, within: &[Step]) {
        self.derive_for_conditions(group);
        match self.check_group(group) {
            Ok(()) if self.nodes[group].has_clock() => self.run_ticks(group, within),
            Ok(()) => self.on_side_of(group, |frame| frame.run(within)),
            Err(reason) => self.hold_back(group, within, reason),
        }
    }

    /// Calls `work` within the simulation or outside it, as the member is.
    #[inline]
    pub(super) fn on_side_of(&mut self, member: usize, work: impl FnOnce(&mut Self)) {
        let is_simulated = self.nodes[member].is_simulated;
        if is_simulated == self.world.core.activity.is_simulating || self.has_lost_world() {
            return work(self);
        }
        self.world.set_simulating(is_simulated);
        work(self);
        if !self.has_lost_world() {
            self.world.set_simulating(!is_simulated);
        }
    }

    /// As `on_side_of`, for work that can fall between two ticks. The simulation then sees the clock of its last.
    pub(super) fn out_of_turn(&mut self, member: usize, work: impl FnOnce(&mut Self)) {
        let clocks = self.layout.steps.iter().map(|step| &self.nodes[step.member]);
        let is_between =
            self.nodes[member].is_simulated && self.world.core.activity.clock.is_none();
        let last = clocks.filter(|node| is_between && node.is_simulated).find_map(Node::clock);
        let Some(last) = last.map(|clock| clock.time).filter(|_| !self.has_lost_world()) else {
            return self.on_side_of(member, work);
        };
        let outer = std::mem::replace(&mut self.world.core.time, last);
        self.on_side_of(member, work);
        if !self.has_lost_world() {
            self.world.core.time = outer;
        }
    }

    /// Gives a system a turn out of its place.
    pub(super) fn run_alone(&mut self, member: usize) {
        self.out_of_turn(member, |frame| frame.run(&[Step { member, within: 0 }]));
    }

    pub(super) fn derive_for_conditions(&mut self, group: usize) {
        let node = &self.nodes[group];
        if matches!(&node.body, Body::Group { tick, .. } if tick.derives_for_conditions)
            && node.is_enabled()
        {
            self.run_derived(group, |tick| &tick.derived);
        }
    }

    /// A tick can end the state of its group or of one around it, and the next must not depend on the frame that it falls in.
    pub(super) fn check_between_ticks(&mut self, group: usize) -> Result<(), Reason> {
        self.derive_for_conditions(group);
        self.check_groups(Some(group))
    }

    /// Checks a group and those around it.
    pub(super) fn check_groups(&mut self, first: Option<usize>) -> Result<(), Reason> {
        let parents = &self.layout.parents;
        for group in first.into_iter().flat_map(|first| ancestry(first, parents)) {
            // The conditions of a group that is no part of the simulation may read what is local.
            let mut result = Ok(());
            match parents[group].filter(|_| !self.nodes[group].has_no_conditions()) {
                Some(outer) => self.on_side_of(outer, |frame| result = frame.check_group(group)),
                None => result = self.check_group(group),
            }
            result?;
        }
        Ok(())
    }

    pub(super) fn check_group(&mut self, group: usize) -> Result<(), Reason> {
        let Some(gates) = self.gates.take_if(|_| self.nodes[group].is_gate) else {
            return self.check_conditions(group);
        };
        let result = gates.pass(group, || self.check_conditions(group));
        self.gates = Some(gates);
        result
    }

    /// A fault is logged.
    fn check_conditions(&mut self, group: usize) -> Result<(), Reason> {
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

    pub(super) fn hold_back(&mut self, group: usize, within: &[Step], reason: Reason) {
        let node = &self.nodes[group];
        let (is_unmet, has_clock) = (matches!(reason, Reason::Unmet(_)), node.has_clock());
        let keep = match reason {
            // To pause a clock is to stop time, in which nothing is missed.
            Reason::SwitchedOff | Reason::Unmet(_) if has_clock => None,
            Reason::SwitchedOff => node.switch.keeps(),
            reason => reason.keeps(&self.world.core),
        };
        self.stop(group, within, keep, true);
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

    /// Plays the plain `Commands` of a group with a clock: all, or those from sequence number `first` on.
    pub(super) fn end_tick(&mut self, group: usize, first: Option<u64>) {
        if let Body::Group { tick: Tick { point: Some(point), .. }, .. } = &self.nodes[group].body
            && point.is_waiting()
            && !self.has_lost_world()
        {
            play(point, first, self.world);
        }
    }

    /// Plays what waits for those of the schedule's points that are `wanted`: all, or from sequence number `first` on.
    pub(super) fn play_all(&mut self, first: Option<u64>, wanted: impl Fn(&Node) -> bool) {
        for &Step { member, .. } in &self.layout.steps {
            if matches!(&self.nodes[member].body, Body::Point(Some(point)) if point.is_waiting())
                && wanted(&self.nodes[member])
            {
                self.on_side_of(member, |frame| {
                    if let (Body::Point(Some(point)), false) =
                        (&frame.nodes[member].body, frame.has_lost_world())
                    {
                        play(point, first, frame.world);
                    }
                });
            }
        }
    }

    /// Plays all that has been recorded from sequence number `first` on, also for points that have had their turn.
    pub(super) fn play_leftovers(&mut self, first: u64) {
        self.play_all(Some(first), |_| true);
        if !self.has_lost_world() {
            self.world.play_recorded_from(first);
        }
    }

    /// Passes over a member, and over all that lies within it. `keep` is as for `SystemRunner::stop`. `time_passes` unless a
    /// clock around it stands still.
    fn stop(
        &mut self,
        member: usize,
        mut within: &[Step],
        keep: Option<Keep>,
        mut time_passes: bool,
    ) {
        let (first, node) = (self.world.core.next_sequence(), &mut self.nodes[member]);
        if let Body::Group { clock: Some(clock), tick, .. } = &mut node.body {
            clock.pause(if std::mem::take(&mut time_passes) { self.turn } else { 0.0 });
            // To the simulation it is one more frame without a tick, of which peers have any number.
            if tick.ends_commands {
                return;
            }
        }
        self.on_side_of(member, |frame| {
            if let (false, Body::System(runner)) =
                (frame.has_lost_world(), &mut frame.nodes[member].body)
            {
                let former = frame.world.begin_act(|| By::System(runner.status.name));
                runner.stop(frame.world, keep);
                frame.world.end_act(former);
            }
            while let [step, rest @ ..] = within {
                let Node { body, switch, .. } = &frame.nodes[step.member];
                let own =
                    switch.keeps().filter(|_| matches!(body, Body::Group { clock: None, .. }));
                frame.stop(step.member, &rest[..step.within], own.or(keep), time_passes);
                within = &rest[step.within..];
            }
            // What `on_stop` records is not to wait for the end of the pause.
            frame.end_tick(member, Some(first));
        });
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
