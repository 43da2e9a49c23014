//! Walks the tree of groups for one frame.

use std::any::TypeId;
use std::sync::Arc;

use super::bound::AnySystem;
use super::clock::Clock;
use super::inspect::Times;
use super::order::Step;
use super::runner::{Requirements, Runner};
use super::{FixedStep, SystemSpec};
use crate::commands::Point;
use crate::world::World;

/// A member of a schedule.
pub(super) struct Node {
    pub(super) spec: &'static SystemSpec,
    pub(super) body: Body,
    /// For a system that has been created, its runner has the flag.
    pub(super) enabled: bool,
    /// Whether the schedule added it by itself, so that the user's own value may replace it.
    pub(super) implicit: bool,
}

impl Node {
    pub(super) fn is_enabled(&self) -> bool {
        if let Body::System(runner) = &self.body {
            runner.bound.run.enabled.get()
        } else {
            self.enabled
        }
    }

    pub(super) fn set_enabled(&mut self, enabled: bool) {
        self.enabled = enabled;
        if let Body::System(runner) = &self.body {
            runner.bound.run.enabled.set(enabled);
        }
    }
}

#[repr(u8)]
pub(super) enum Body {
    /// A system that has not met the world yet.
    Unbound(Box<dyn AnySystem>),
    System(Box<Runner>),
    Group {
        requirements: Requirements,
        clock: Option<Clock>,
    },
    Point(Option<Arc<Point>>),
    /// Only while a system is being bound.
    Vacant,
}

pub(super) struct Frame<'a> {
    pub(super) nodes: &'a mut [Node],
    pub(super) steps: &'a [Step],
    pub(super) world: &'a mut World,
    pub(super) world_id: u64,
    pub(super) max_delta: f32,
    /// The seconds since the last turn of the members that are running.
    pub(super) turn: f64,
    /// Where another schedule drives the world: the first sequence number of this frame.
    pub(super) follows_from: Option<u64>,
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
        self.world.kernel.id != self.world_id
    }

    /// The members of a plain group run in this same loop, unless they are to be timed.
    pub(super) fn run_untimed(&mut self, steps: &[Step]) {
        let mut steps = steps.iter();
        while let Some(step) = steps.next() {
            let node = &mut self.nodes[step.member];
            match &mut node.body {
                Body::System(runner) => _ = runner.turn(self.world),
                Body::Point(Some(point)) if point.is_waiting() && node.enabled => {
                    play(point, self.follows_from, self.world)
                }
                Body::Group { requirements, clock: None }
                    if node.enabled && requirements.is_empty() && self.times.is_none() =>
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
        let Node { body: Body::Group { requirements, clock }, enabled, .. } =
            &mut self.nodes[group]
        else {
            unreachable!("only a group has members")
        };
        if !*enabled || !requirements.are_met(&self.world.kernel) {
            self.stop(group, within);
        } else if clock.is_some() {
            self.run_ticks(group, within);
        } else {
            self.run(within);
        }
    }

    fn clock(&mut self, group: usize) -> &mut Clock {
        match &mut self.nodes[group].body {
            Body::Group { clock: Some(clock), .. } => clock,
            _ => unreachable!("only a group with a clock ticks"),
        }
    }

    fn run_ticks(&mut self, group: usize, within: &[Step]) {
        let (mut outer, max_delta, turn) = (self.world.kernel.time, self.max_delta, self.turn);
        if self.follows_from.is_some() {
            self.clock(group).restart_if_ahead_of(outer);
        }
        let allowance = self.clock(group).allowance(outer, max_delta);
        while let Some(time) = self.clock(group).tick(&allowance) {
            (self.world.kernel.time, self.turn) = (time, time.delta.into());
            self.run(within);
            if self.has_lost_world() {
                return;
            }
        }
        if self.follows_from.is_none()
            && self.nodes[group].spec.label.id == TypeId::of::<FixedStep>()
        {
            outer.overstep = self.clock(group).overstep(outer);
        }
        (self.world.kernel.time, self.turn) = (outer, turn);
    }

    /// Ends a frame that follows, by playing what it recorded for points that have had their turn.
    #[inline]
    pub(super) fn play_leftovers(&mut self) {
        let Some(first) = self.follows_from else { return };
        for step in self.steps {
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

    /// Passes over a group, and over all that lies within it.
    fn stop(&mut self, group: usize, within: &[Step]) {
        for member in std::iter::once(group).chain(within.iter().map(|step| step.member)) {
            match &mut self.nodes[member].body {
                Body::System(runner) if self.world.kernel.id == self.world_id => {
                    runner.stop(self.world)
                }
                Body::Group { clock: Some(clock), .. } => clock.pause(self.turn),
                _ => {}
            }
        }
    }
}

#[inline(never)]
fn play(point: &Point, first: Option<u64>, world: &mut World) {
    let played = match first {
        None => point.play(world),
        Some(first) => point.play_from(first, world),
    };
    if let Err(error) = played {
        world.kernel.faults.push(world.kernel.next_sequence(), error);
    }
}
