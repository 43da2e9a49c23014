//! Walks the tree of groups for one frame.

use std::any::TypeId;
use std::sync::Arc;

use super::bound::AnySystem;
use super::clock::Clock;
use super::inspect::Times;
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
    pub(super) members: &'a [Vec<usize>],
    pub(super) world: &'a mut World,
    pub(super) world_id: u64,
    pub(super) max_delta: f32,
    pub(super) times: Option<&'a mut Times>,
}

impl Frame<'_> {
    /// Gives each of `members` its turn. It gives up if a system replaces the world.
    #[inline]
    pub(super) fn run(&mut self, members: &[usize]) {
        if self.times.is_some() { self.run_timed(members) } else { self.run_untimed(members) }
    }

    pub(super) fn run_untimed(&mut self, members: &[usize]) {
        for &member in members {
            if self.world.kernel.id != self.world_id {
                return;
            }
            let node = &mut self.nodes[member];
            match &mut node.body {
                Body::System(runner) => _ = runner.turn(self.world),
                Body::Point(Some(point)) if node.enabled => {
                    if let Err(error) = point.play(self.world) {
                        self.world.kernel.faults.push(self.world.kernel.next_sequence(), error);
                    }
                }
                Body::Group { requirements, clock } => {
                    if !node.enabled || !requirements.are_met(&self.world.kernel) {
                        self.stop(member);
                    } else if clock.is_some() {
                        self.run_ticks(member);
                    } else {
                        self.run(&self.members[member]);
                    }
                }
                _ => {}
            }
        }
    }

    fn clock(&mut self, group: usize) -> &mut Clock {
        match &mut self.nodes[group].body {
            Body::Group { clock: Some(clock), .. } => clock,
            _ => unreachable!("only a group with a clock ticks"),
        }
    }

    fn run_ticks(&mut self, group: usize) {
        let (mut outer, max_delta) = (self.world.kernel.time, self.max_delta);
        let allowance = self.clock(group).allowance(outer, max_delta);
        while let Some(time) = self.clock(group).tick(&allowance) {
            self.world.kernel.time = time;
            self.run(&self.members[group]);
            if self.world.kernel.id != self.world_id {
                return;
            }
        }
        if self.nodes[group].spec.label.id == TypeId::of::<FixedStep>() {
            outer.overstep = self.clock(group).overstep(outer);
        }
        self.world.kernel.time = outer;
    }

    /// Passes over a member, and over all members within it.
    fn stop(&mut self, member: usize) {
        match &mut self.nodes[member].body {
            Body::System(runner) if self.world.kernel.id == self.world_id => {
                runner.stop(self.world)
            }
            Body::Group { clock, .. } => {
                clock.iter_mut().for_each(Clock::pause);
                self.members[member].iter().for_each(|&inner| self.stop(inner));
            }
            _ => {}
        }
    }
}
