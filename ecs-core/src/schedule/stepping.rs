//! Runs a frame one member at a time.
//!
//! A whole frame keeps its place on the call stack. Here the same pieces are called from a list of what is still to do, which
//! outlasts the call. Between two steps the world looks as it does between two frames: it has the frame's clock, shows its
//! local entities, and has no job running.

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};

use super::clock::Due;
use super::frame::{Body, Frame};
use super::order::{Layout, Step};
use super::ticks::{Ticking, Ticks};
use super::update::{Opening, Pass};
use super::{MemberKind, Schedule};
use crate::error::{Error, ErrorKind};
use crate::system::Group;
use crate::util::name::Label;
use crate::world::{Entered, Time, World};

/// One place at which [`Timeline::step_system`](crate::Timeline::step_system) stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Turn {
    /// That of the member.
    pub name: &'static str,
    /// A group stands for the start of its tick, where values are derived for it, or for the end, where its commands play.
    pub kind: MemberKind,
    /// Within a group that has a clock, the number of that group's tick.
    pub group_tick: Option<u64>,
}

/// What one [`Timeline::step_system`](crate::Timeline::step_system) has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stepped {
    /// `None` for a frame in which there was nothing to do.
    pub ran: Option<Turn>,
    /// Whether that is a system which its conditions or requirements held back.
    pub was_skipped: bool,
    /// `None` if the frame has ended.
    pub next: Option<Turn>,
    /// The tick that this frame leads to.
    pub tick: u64,
}

/// A range is of the places of steps, and a number is a group.
enum Todo {
    Open(Opening),
    Steps(Range<usize>),
    /// Go back to this side of the simulation's border.
    Side(bool),
    Ticks(usize, Range<usize>, Ticks),
    BeginTick(usize, Range<usize>, Due),
    FinishTick(usize, Ticking),
    LeaveTick(usize, Ticking),
    /// Put the clock back, after a tick that the program asked for.
    Clock(Time, Option<Label>),
}

/// Where in its groups a world is.
#[derive(Clone, Copy)]
struct Depth {
    time: Time,
    clock: Option<Label>,
    is_simulating: bool,
}

impl Depth {
    fn of(world: &World) -> Self {
        let activity = &world.core.activity;
        Self { time: world.core.time, clock: activity.clock, is_simulating: activity.is_simulating }
    }

    fn set(self, world: &mut World) {
        // Outside the ticks the frame's clock is the one that counts, with its newest overstep.
        if self.clock.is_some() || world.core.activity.clock.is_some() {
            (world.core.time, world.core.activity.clock) = (self.time, self.clock);
        }
        if self.is_simulating != world.core.activity.is_simulating {
            world.set_simulating(self.is_simulating);
        }
    }
}

pub(super) struct Stepping {
    /// The schedule may gain members between two steps. They join the next frame.
    layout: Option<Layout>,
    entered: Entered,
    first: u64,
    progress: Progress,
}

struct Progress {
    pass: Pass,
    /// The last comes first.
    todo: Vec<Todo>,
    depth: Depth,
    /// Those of the `Frame`.
    turn: f64,
    tick_began: Option<u64>,
    is_beside: bool,
    has_run: bool,
}

impl Schedule {
    pub(crate) fn is_stepping(&self) -> bool {
        self.stepping.is_some()
    }

    pub(crate) fn check_between_frames(&self) -> Result<(), Error> {
        let message =
            "a frame is being stepped through\nhelp: finish it with `step_frame` or `resume`";
        self.stepping
            .as_ref()
            .map_or(Ok(()), |_| Err(Error::new(ErrorKind::WithinFrame, message.to_owned())))
    }

    pub(crate) fn tick_pass<G: Group>(&self) -> Pass {
        Pass::Tick(self.index_of::<G>())
    }

    /// What moves the game on: a tick of a simulation that the program drives, or else a frame.
    pub(crate) fn usual_pass(&self, delta: f32) -> Pass {
        let is_driven = |node: &super::frame::Node| {
            node.is_simulated && node.clock().is_some_and(|clock| clock.by_hand.is_some())
        };
        self.nodes.iter().position(is_driven).map_or(Pass::Update(delta), Pass::Tick)
    }

    /// It runs nothing yet. `pass` does not follow.
    #[track_caller]
    pub(crate) fn begin_stepping(&mut self, world: &mut World, pass: Pass) -> Result<(), Error> {
        self.check_driver(world)?;
        let todo = vec![Todo::Open(self.open_pass(world, pass)?)];
        let (depth, (turn, tick_began, is_beside)) = (Depth::of(world), Default::default());
        let progress = Progress { pass, todo, depth, turn, tick_began, is_beside, has_run: true };
        let (first, entered) = (world.core.next_sequence(), world.core.enter());
        self.stepping =
            Some(Box::new(Stepping { layout: self.layout.clone(), entered, first, progress }));
        Ok(())
    }

    /// Runs up to the next stop, or with `to_end` all the rest. The last step returns the faults of the frame.
    #[track_caller]
    pub(crate) fn step(&mut self, world: &mut World, to_end: bool) -> Result<Stepped, Error> {
        self.check_world(world)?;
        let Some(mut stepping) = self.stepping.take() else { return Ok(Stepped::default()) };
        let (Stepping { layout, progress, .. }, mut stepped) = (&mut *stepping, Stepped::default());
        std::mem::swap(&mut self.layout, layout);
        self.is_in_step = true;
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            self.guarded(world, |frame| stepped = progress.step(frame, to_end))
        }));
        self.is_in_step = false;
        std::mem::swap(&mut self.layout, layout);
        if matches!(outcome, Ok(Ok(_))) && stepped.next.is_some() {
            self.stepping = Some(stepping);
            return Ok(stepped);
        }
        if self.check_world(world).is_ok() {
            world.core.activity.end_turn(stepping.first);
            world.core.leave(stepping.entered);
        }
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        self.close_pass(world, matches!(stepping.progress.pass, Pass::Tick(_))).map(|()| stepped)
    }

    #[cold]
    #[track_caller]
    pub(super) fn finish_stepping(&mut self, world: &mut World) -> Result<(), Error> {
        self.step(world, true).map(drop)
    }
}

impl Progress {
    fn step(&mut self, frame: &mut Frame<'_>, to_end: bool) -> Stepped {
        let outside = Depth::of(frame.world);
        self.depth.set(frame.world);
        (frame.turn, frame.tick_began, frame.is_beside) =
            (self.turn, self.tick_began, self.is_beside);
        let mut stepped = Stepped::default();
        while !frame.has_lost_world()
            && let Some(todo) = self.todo.last()
        {
            let stop = stop_at(todo, frame);
            if stepped.ran.is_some()
                && !to_end
                && let Some((_, turn)) = stop
            {
                stepped.next = Some(turn);
                break;
            }
            self.do_next(frame);
            if let Some((member, turn)) = stop {
                frame.world.core.wait_all();
                stepped.was_skipped =
                    turn.kind == MemberKind::System && frame.nodes[member].skipped().is_some();
                stepped.ran = Some(turn);
            }
        }
        if frame.has_lost_world() {
            return stepped;
        }
        (self.turn, self.tick_began, self.is_beside) =
            (frame.turn, frame.tick_began, frame.is_beside);
        self.depth = Depth::of(frame.world);
        stepped.tick =
            if frame.world.core.has_local_frames() { outer_tick(frame) } else { outside.time.tick };
        outside.set(frame.world);
        if stepped.next.is_none() {
            frame.pass_over_transitions(self.has_run);
        }
        stepped
    }

    fn do_next(&mut self, frame: &mut Frame<'_>) {
        let steps = &frame.layout.steps;
        match self.todo.pop().expect("there is something to do") {
            Todo::Open(opening) => {
                frame.open(&opening);
                self.open(frame);
            }
            Todo::Steps(places) if places.is_empty() => {}
            Todo::Steps(Range { start, end }) => {
                let Step { member, within } = steps[start];
                self.todo.push(Todo::Steps(start + 1 + within..end));
                match frame.nodes[member].body {
                    Body::Group { .. } => {
                        self.enter_group(frame, member, start + 1..start + 1 + within)
                    }
                    _ => frame.run(&steps[start..=start]),
                }
            }
            Todo::Side(is_simulating) => _ = frame.world.set_simulating(is_simulating),
            Todo::Ticks(group, within, mut ticks) => {
                match frame.next_tick(group, &steps[within.clone()], &mut ticks) {
                    Some(due) => self.todo.extend([
                        Todo::Ticks(group, within.clone(), ticks),
                        Todo::BeginTick(group, within, due),
                    ]),
                    None => frame.end_ticks(group, ticks),
                }
            }
            Todo::BeginTick(group, within, due) => {
                let ticking = frame.begin_tick(group, &steps[within.clone()], due);
                self.todo.push(Todo::LeaveTick(group, ticking));
                self.cross_to(frame, group);
                self.todo.extend([Todo::FinishTick(group, ticking), Todo::Steps(within)]);
            }
            Todo::FinishTick(group, ticking) => frame.finish_tick(group, ticking),
            Todo::LeaveTick(group, ticking) => frame.leave_tick(group, ticking),
            Todo::Clock(time, clock) => {
                (frame.world.core.time, frame.world.core.activity.clock) = (time, clock)
            }
        }
    }

    fn open(&mut self, frame: &mut Frame<'_>) {
        let Pass::Tick(group) = self.pass else {
            return self.todo.push(Todo::Steps(0..frame.layout.steps.len()));
        };
        let (Depth { time, clock, .. }, within) =
            (Depth::of(frame.world), frame.layout.within(group));
        match frame.begin_by_hand(group, &frame.layout.steps[within.clone()]) {
            Some(due) => {
                self.todo.extend([Todo::Clock(time, clock), Todo::BeginTick(group, within, due)])
            }
            None => self.has_run = false,
        }
    }

    fn enter_group(&mut self, frame: &mut Frame<'_>, group: usize, within: Range<usize>) {
        frame.derive_for_conditions(group);
        match frame.check_group(group) {
            Ok(()) if frame.nodes[group].has_clock() => {
                self.todo.push(Todo::Ticks(group, within, frame.begin_ticks(group)))
            }
            Ok(()) => {
                self.cross_to(frame, group);
                self.todo.push(Todo::Steps(within));
            }
            Err(reason) => frame.hold_back(group, &frame.layout.steps[within], reason),
        }
    }

    fn cross_to(&mut self, frame: &mut Frame<'_>, group: usize) {
        let is_simulated = frame.nodes[group].is_simulated;
        if is_simulated != frame.world.core.activity.is_simulating && !frame.has_lost_world() {
            self.todo.push(Todo::Side(frame.world.set_simulating(is_simulated)));
        }
    }
}

/// That of the simulation's outermost clock.
fn outer_tick(frame: &Frame<'_>) -> u64 {
    let nodes = frame.layout.steps.iter().map(|step| &frame.nodes[step.member]);
    nodes
        .filter(|node| node.is_simulated)
        .find_map(|node| node.clock())
        .map_or(0, |clock| clock.time.tick)
}

/// The member and its turn, if doing this is worth a step.
fn stop_at(todo: &Todo, frame: &Frame<'_>) -> Option<(usize, Turn)> {
    let core = &frame.world.core;
    let (mut group_tick, states_are_due) =
        (core.activity.clock.map(|_| core.time.tick), core.activity.states_are_due);
    let member = match todo {
        Todo::Steps(places) => frame.layout.steps[places.clone().next()?].member,
        Todo::BeginTick(group, ..) | Todo::FinishTick(group, _) => *group,
        _ => return None,
    };
    let node = &frame.nodes[member];
    let (kind, has_work) = match (todo, &node.body) {
        (_, Body::System(_)) => (MemberKind::System, true),
        (_, Body::Point(Some(point))) => {
            (MemberKind::PlaybackPoint, point.has_commands() || states_are_due)
        }
        (Todo::BeginTick(.., due), Body::Group { tick, .. }) => {
            group_tick = Some(due.time.tick);
            (MemberKind::Group, !(tick.derived.is_empty() && tick.restructuring.is_empty()))
        }
        (Todo::FinishTick(..), Body::Group { tick, .. }) => (
            MemberKind::Group,
            tick.point.as_ref().is_some_and(|point| point.has_commands()) || states_are_due,
        ),
        _ => return None,
    };
    (has_work && node.is_enabled())
        .then_some((member, Turn { name: node.spec.name, kind, group_tick }))
}
