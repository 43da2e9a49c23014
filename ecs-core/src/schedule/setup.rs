//! Binds the members of a schedule to a world, after any change to them.

use super::Schedule;
use super::configure::Config;
use super::frame::{Body, Node, Tick};
use super::order::{Layout, Step, ancestry};
use crate::commands::Point;
use crate::error::{Error, Faults};
use crate::events::{AllStreams, Start};
use crate::param::{Setup, Switch};
use crate::system::condition::Conditions;
use crate::system::{Pace, Role, SystemRunner};
use crate::util::name::Label;
use crate::util::panics::Panics;
use crate::world::{Time, World, WorldCore};

impl Schedule {
    /// The nearest group with a clock around a member.
    pub(super) fn clock_label(&self, member: usize, layout: &Layout) -> Option<Label> {
        let groups = ancestry(member, &layout.parents).skip(1).map(|group| &self.nodes[group]);
        groups.filter(|node| node.has_clock()).map(|node| node.spec.label).next()
    }

    /// Sorts and binds the members, and returns them in the order of creation. New readers of events
    /// begin at `start`.
    #[cold]
    pub(super) fn bind(&mut self, world: &mut World, start: Start) -> Result<Vec<usize>, Error> {
        let layout = self.lay_out()?;
        self.draw_border(&layout)?;
        for warning in &layout.warnings {
            if !self.printed.contains(warning) {
                eprintln!("warning: {warning}");
                self.printed.push(warning.clone());
            }
        }
        let core = &world.core;
        self.bound_to = Some((core.id, AllStreams::of(core)));
        let mut refusals = Faults::default();
        for member in 0..self.nodes.len() {
            let clock = self.clock_label(member, &layout);
            let node = &mut self.nodes[member];
            node.body = match std::mem::replace(&mut node.body, Body::Vacant) {
                Body::Point(None) => Body::Point(Some(Point::of(core, node.spec.label, None))),
                Body::Unbound(system) => {
                    match SystemRunner::bind(system, &Setup::new(core, clock, start)) {
                        Ok(mut runner) => {
                            runner.status.switch = node.switch.clone();
                            Body::System(Box::new(runner))
                        }
                        Err((system, error)) => {
                            refusals.push(error);
                            Body::Unbound(system)
                        }
                    }
                }
                body => body,
            };
        }
        refusals.take()?;
        for Config { placement, tests } in &self.configs {
            let member = self.by_id.get(&placement.spec.label.id);
            match member.map(|&member| &mut self.nodes[member].body) {
                Some(Body::System(runner)) => runner.set_tests(tests),
                Some(Body::Group { conditions, .. }) => {
                    *conditions = Conditions::of(placement.spec, tests)
                }
                _ => {}
            }
        }
        self.plan_ticks(&layout, core);
        self.plan_points(&layout);
        if matches!(start, Start::AfterLastFrame) {
            self.tell_world(&mut world.core);
        }
        self.created = true;
        Ok(self.layout.insert(layout).creation.clone())
    }

    /// Has every member start over if the world has been reset since the last call.
    #[inline]
    pub(super) fn follow_reset(&mut self, world: &World) {
        let resets = world.core.activity.resets;
        if std::mem::replace(&mut self.resets, resets) != resets && self.bound_to.is_some() {
            self.start_over();
        }
    }

    /// Ends the systems as a drop would, and keeps only their values and their switches.
    #[cold]
    fn start_over(&mut self) {
        let mut panics = Panics::default();
        self.abandon(&mut panics);
        for node in &mut self.nodes {
            (node.switch, node.stay) = (Switch::new(node.is_enabled()), None);
            node.body = match std::mem::replace(&mut node.body, Body::Vacant) {
                Body::System(runner) => Body::Unbound(runner.into_system()),
                Body::Group { conditions, clock, tick, .. } => Body::Group {
                    conditions,
                    clock: clock.map(|mut clock| {
                        clock.load(None);
                        clock
                    }),
                    tick,
                    skipped: None,
                },
                body => body,
            };
        }
        (self.created, self.revision, self.last_time) = (false, self.revision + 1, Time::default());
        panics.resume();
    }

    fn plan_ticks(&mut self, layout: &Layout, core: &WorldCore) {
        let is_fixed = |node: &Node| matches!(node.spec.role, Role::Group(Pace::Fixed(_)));
        let has_systems = |place: usize| {
            let within = &layout.steps[place + 1..][..layout.steps[place].within];
            within.iter().any(|step| matches!(self.nodes[step.member].body, Body::System(_)))
        };
        let groups: Vec<_> = (layout.steps.iter().enumerate())
            .filter(|(_, step)| self.nodes[step.member].has_clock())
            .map(|(place, step)| (step.member, has_systems(place)))
            .collect();
        let is_own_system = |group: usize, step: &Step| {
            matches!(self.nodes[step.member].body, Body::System(_))
                && self
                    .clock_label(step.member, layout)
                    .is_some_and(|clock| clock.id == self.nodes[group].spec.label.id)
        };
        // Where no fixed step has systems, the standard one still keeps time.
        let is_standard = |group: usize| {
            self.nodes[group].spec.label.id == std::any::TypeId::of::<super::FixedStep>()
        };
        let main = (groups.iter().map(|&(group, _)| group))
            .filter(|&group| is_fixed(&self.nodes[group]))
            .min_by_key(|&group| {
                (!layout.steps.iter().any(|step| is_own_system(group, step)), !is_standard(group))
            });
        let measured = |outermost: usize| {
            let of_use =
                groups.iter().filter(|&&(group, has_systems)| has_systems || main == Some(group));
            let is_within =
                |&group: &usize| ancestry(group, &layout.parents).any(|it| it == outermost);
            of_use.map(|&(group, _)| group).filter(is_within).collect()
        };
        self.clocked = groups.iter().map(|it| it.0).collect();
        for &(group, has_systems) in &groups {
            let node = &self.nodes[group];
            let mut around = ancestry(group, &layout.parents).skip(1).map(|it| &self.nodes[it]);
            let is_outermost =
                node.is_simulated && !around.any(|it| it.is_simulated && it.has_clock());
            let planned = Tick {
                derived: if has_systems && is_fixed(node) {
                    self.derived_for(group, layout)
                } else {
                    Vec::new()
                },
                restructuring: if is_outermost && has_systems {
                    self.restructuring(layout)
                } else {
                    Vec::new()
                },
                ends_commands: is_outermost,
                point: has_systems.then(|| Point::of(core, node.spec.label, None)),
                derives_for_conditions: ancestry(group, &layout.parents)
                    .any(|it| self.reads_anything(it)),
                is_main: main == Some(group),
                measured: if self.clock_label(group, layout).is_none() {
                    measured(group)
                } else {
                    Vec::new()
                },
            };
            if let Body::Group { tick, .. } = &mut self.nodes[group].body {
                *tick = planned;
            }
        }
    }
}
