//! What a schedule does to a world: running a frame, and ending systems.

use std::any::TypeId;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use super::Schedule;
use super::frame::{Body, Frame};
use super::order::Layout;
use crate::component::drop_returned;
use crate::error::{Error, ErrorKind};
use crate::events::Start;
use crate::system::{Role, System, SystemRunner};
use crate::util::backlog::Limit;
use crate::util::name::Label;
use crate::util::origin::Origin;
use crate::util::panics::Panics;
use crate::world::{By, Entered, Sharing, Time, World, WorldCore};

/// Every so many updates look for backlogs.
const BACKLOG_PERIOD: u64 = 8;
/// How many frames a value may wait beyond the slowest group's tick before it is part of one.
const BACKLOG_PATIENCE: u64 = 32;

/// So many ticks without a frame show that the program runs no frames.
const TICKS_ALONE: u64 = 1024;

/// What a schedule is asked to run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pass {
    /// A frame of so many seconds.
    Update(f32),
    /// A frame beside another schedule's.
    Follow,
    /// One tick of this group.
    Tick(usize),
}

/// What a pass has to know before its first member.
pub(super) struct Opening {
    uncreated: Vec<usize>,
    turn: f64,
    is_beside: bool,
}

/// How a world stood when its systems began to run.
#[derive(Clone, Copy)]
struct Began {
    world_id: u64,
    time: Time,
    version: u64,
    clock: Option<Label>,
    is_simulating: bool,
    first: u64,
}

impl Schedule {
    /// Runs one frame that covers `delta` seconds, and returns when all its jobs have finished.
    ///
    /// It advances the world's clock and frees old events, so only one schedule can update a world:
    /// the first that does, until it is dropped or another [takes over](Self::take_over). To run a
    /// second schedule in the same frame, call [`follow`](Self::follow).
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Resource, Clone, Default)] struct Score(u32);
    /// # #[system] fn earn(mut score: ResMut<Score>) { score.0 += 1; }
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// # world.init_resource::<Score>();
    /// schedule.add(EarnSystem);
    /// for _frame in 0..60 {
    ///     schedule.update(&mut world, 1.0 / 60.0)?;
    /// }
    /// assert_eq!(world.resource::<Score>()?.0, 60);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Nothing runs if `delta` is negative or not finite, the world is another one than before or
    /// another schedule updates it, the systems cannot be ordered, or the parameters of one conflict.
    ///
    /// Otherwise the frame runs to its end, and the error lists each system, job and command that
    /// had a fault: in this frame, in one that a panic cut short, or in a job from outside the systems.
    /// It also names any [backlog](Self::set_backlog_limit).
    ///
    /// # Panics
    ///
    /// If a system or job panics. The rest of the frame is skipped, and the world and the schedule
    /// stay usable.
    #[track_caller]
    pub fn update(&mut self, world: &mut World, delta: f32) -> Result<(), Error> {
        if !(delta.is_finite() && delta >= 0.0) {
            let message =
                format!("a frame cannot last {delta} s: the time must be finite and not negative");
            return Err(Error::new(ErrorKind::InvalidTime, message));
        }
        self.check_driver(world)?;
        self.run_frame(world, Pass::Update(delta)).map(drop)
    }

    #[inline]
    pub(crate) fn check_driver(&self, world: &World) -> Result<(), Error> {
        self.check_world(world)?;
        if !self.drives(world) && world.core.driver.strong_count() > 0 {
            let message = "another schedule updates this world, and a second would make its clock run twice as fast\nhelp: to run beside it, call `follow`; to run in its place, call `take_over` first";
            return Err(Error::new(ErrorKind::InvalidSchedule, message.to_owned()));
        }
        Ok(())
    }

    /// Makes this the schedule that updates the world, as when a menu takes the place of the game.
    ///
    /// The world's clock goes on. The groups of this schedule count the time since it last ran as a
    /// pause, and its systems read the events of that time.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// let (mut world, mut game, mut menu) = (World::new(), Schedule::new(), Schedule::new());
    /// game.update(&mut world, 0.01)?;
    /// assert!(menu.update(&mut world, 0.01).is_err());
    /// menu.take_over(&mut world)?.update(&mut world, 0.01)?;
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the schedule is bound to another world.
    pub fn take_over(&mut self, world: &mut World) -> Result<&mut Self, Error> {
        self.check_world(world)?;
        if !self.drives(world) {
            self.follow_reset(world);
            world.core.driver = Arc::downgrade(&self.token);
            let missed = (world.core.time.elapsed - self.last_time.elapsed).max(0.0);
            for &group in &self.outer_clocks() {
                if let Body::Group { clock: Some(clock), .. } = &mut self.nodes[group].body {
                    clock.pause(missed);
                }
            }
            self.last_time = world.core.time;
        }
        Ok(self)
    }

    /// The groups whose clocks go by the frame's.
    fn outer_clocks(&self) -> Vec<usize> {
        let Ok(layout) = self.lay_out() else { return Vec::new() };
        (0..self.nodes.len())
            .filter(|&it| self.nodes[it].has_clock() && self.clock_label(it, &layout).is_none())
            .collect()
    }

    #[inline]
    fn drives(&self, world: &World) -> bool {
        std::ptr::eq(world.core.driver.as_ptr(), Arc::as_ptr(&self.token))
    }

    /// Runs the systems once on a world that another schedule updates, for instance to draw it.
    ///
    /// The world's clock stays as that schedule left it, and is what the systems see. It frees no
    /// event. It plays only the commands that it records, and all of those by the end of the call. So
    /// as long as the systems only read, how often they run makes no difference to the simulation.
    ///
    /// At the first call its systems read the events of the last frame.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut world = World::new();
    /// let (mut game, mut view) = (Schedule::new(), Schedule::new());
    /// game.update(&mut world, 0.01)?;
    /// view.follow(&mut world)?; // once for each half of a split screen
    /// view.follow(&mut world)?;
    /// assert_eq!(world.time().tick(), 1);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`update`](Self::update).
    ///
    /// # Panics
    ///
    /// As for `update`.
    #[track_caller]
    pub fn follow(&mut self, world: &mut World) -> Result<(), Error> {
        self.run_frame(world, Pass::Follow).map(drop)
    }

    /// Returns false for a tick that was denied.
    #[inline]
    #[track_caller]
    pub(crate) fn run_frame(&mut self, world: &mut World, pass: Pass) -> Result<bool, Error> {
        if self.stepping.is_some() {
            self.finish_stepping(world)?;
        }
        let (follows, is_tick) = (pass == Pass::Follow, matches!(pass, Pass::Tick(_)));
        let opening = self.open_pass(world, pass)?;
        if follows {
            self.driver_oversteps.clone_from(&world.core.oversteps);
        }
        let sent_before =
            self.bound_to.as_ref().filter(|_| follows).map(|(_, streams)| streams.now());
        let timed = match self.probe {
            None => self.sharing[usize::from(is_tick)].begin_frame(&mut world.core),
            Some(_) => {
                world.core.activity.sharing = Sharing::Always;
                None
            }
        };
        let stopwatch = self.times.as_mut().map(|times| times.begin_frame(&world.core));
        let mut has_run = true;
        let first = self.guarded(world, |frame| {
            frame.follows_from = follows.then(|| frame.world.core.next_sequence());
            frame.open(&opening);
            match pass {
                Pass::Tick(group) => has_run = frame.tick_by_hand(group),
                _ => frame.run(&frame.layout.steps),
            }
            frame.follows_from.into_iter().for_each(|first| frame.play_leftovers(first));
            frame.pass_over_transitions(has_run);
        })?;
        if let Some(stopwatch) = stopwatch {
            self.file_times(stopwatch);
        }
        world.core.activity.sharing = Sharing::Unknown;
        if let Some(timed) = timed {
            self.sharing[usize::from(is_tick)].end_frame(timed, &world.core);
        }
        if let Some((position, (_, streams))) = sent_before.zip(self.bound_to.as_ref()) {
            streams.drop_empty(position);
            std::mem::swap(&mut world.core.oversteps, &mut self.driver_oversteps);
            let slowest = &mut world.core.activity.slowest_follower;
            *slowest = slowest.max(self.slowest_step());
            return world.core.faults.take(first).map(|()| has_run);
        }
        self.close_pass(world, is_tick).map(|()| has_run)
    }

    /// Binds the systems and moves the clock.
    #[inline(always)]
    #[track_caller]
    pub(super) fn open_pass(&mut self, world: &mut World, pass: Pass) -> Result<Opening, Error> {
        self.check_world(world)?;
        self.mistakes.take()?;
        self.follow_reset(world);
        let (follows, is_tick) = (pass == Pass::Follow, matches!(pass, Pass::Tick(_)));
        let start = if follows { Start::WithLastFrame } else { Start::AfterLastFrame };
        let mut uncreated = if self.created { Vec::new() } else { self.bind(world, start)? };
        let is_beside = matches!(pass, Pass::Update(_)) && world.core.has_local_frames();
        if is_beside && !uncreated.is_empty() {
            self.created = !uncreated.iter().any(|&it| self.nodes[it].awaits_creation_in_tick());
            uncreated.retain(|&it| !self.nodes[it].is_simulated);
        }
        // Frames have passed over the states that are not local.
        world.core.activity.states_are_due |= is_tick && world.core.has_local_frames();
        drop_returned();
        if let (false, Some((_, streams))) = (follows, &self.bound_to) {
            streams.begin_frame();
            self.take_over(world)?;
            if world.core.clocks.are_loaded {
                self.share_clocks(&mut world.core);
            }
        }
        if let Pass::Update(delta) = pass {
            let (last, delta) = (world.core.time, delta.min(self.max_delta));
            let elapsed = if last.tick == 0 { 0.0 } else { last.elapsed + f64::from(delta) };
            world.core.time = Time { elapsed, delta, tick: last.tick + 1, ..last };
        }
        let (time, last) =
            (world.core.time, std::mem::replace(&mut self.last_time, world.core.time));
        let turn = match pass {
            Pass::Update(_) => time.delta.into(),
            Pass::Follow => (time.elapsed - last.elapsed).max(0.0),
            Pass::Tick(_) => 0.0,
        };
        Ok(Opening { uncreated, turn, is_beside })
    }

    /// After the last member, unless the schedule follows.
    #[inline(always)]
    pub(super) fn close_pass(&mut self, world: &mut World, is_tick: bool) -> Result<(), Error> {
        let (_, streams) = self.bound_to.as_ref().expect("the pass has bound it");
        streams.end_frame();
        self.gates.is_on = false;
        self.share_clocks(&mut world.core);
        self.ticks_in_a_row = if is_tick { self.ticks_in_a_row + 1 } else { 0 };
        if !(1..TICKS_ALONE).contains(&self.ticks_in_a_row) {
            self.updates += 1;
            if self.updates.is_multiple_of(BACKLOG_PERIOD) {
                self.check_backlogs(world);
            }
        }
        world.core.faults.take(0)
    }

    /// The longest step of a group that is running systems.
    fn slowest_step(&self) -> f32 {
        let steps = self.nodes.iter().filter_map(|node| match &node.body {
            Body::Group { clock: Some(clock), tick, .. }
                if tick.point.is_some() && node.is_enabled() =>
            {
                clock.step()
            }
            _ => None,
        });
        steps.fold(0.0, f32::max)
    }

    #[inline(never)]
    fn check_backlogs(&self, world: &mut World) {
        let Time { elapsed, delta, .. } = world.core.time;
        let step = self.slowest_step().max(world.core.activity.slowest_follower);
        // A group may also wait for a tick of the group around it. While time stands still, none comes.
        let patience = (BACKLOG_PATIENCE, if delta > 0.0 { 2.0 * f64::from(step) } else { 0.0 });
        let limit = Limit { values: self.backlog_limit, patience, now: (self.updates, elapsed) };
        let (faults, sequence) = (Arc::clone(&world.core.faults), world.core.next_sequence());
        world.check_command_backlogs(&limit, |error| faults.push(sequence, error));
        let is_simulated = |owner: Origin| {
            self.nodes.iter().any(|node| node.is_simulated && Some(node.spec.name) == owner.system)
        };
        world.core.storage().each_feed(|feed| {
            if !self.simulation.is_empty() {
                feed.drop_local_logs(is_simulated);
            }
            feed.check_backlog(&limit, &mut |error| faults.push(sequence, error))
        });
        if let Some((_, streams)) = &self.bound_to {
            streams.check_backlogs(&limit, |error| faults.push(sequence, error));
        }
    }

    /// Stops and destroys one system, and takes it out of the schedule.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Resource, Clone, Default)] struct Score(u32);
    /// # #[system] fn earn(mut score: ResMut<Score>) { score.0 += 1; }
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// # world.init_resource::<Score>();
    /// schedule.add(EarnSystem).update(&mut world, 0.01)?;
    /// schedule.remove::<EarnSystem>(&mut world)?;
    /// schedule.update(&mut world, 0.01)?;
    /// assert_eq!(world.resource::<Score>()?.0, 1);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `S` is a group or is not in the schedule, the world is another one, or its last calls fail.
    #[track_caller]
    pub fn remove<S: System>(&mut self, world: &mut World) -> Result<(), Error> {
        let index = self
            .by_id
            .get(&TypeId::of::<S>())
            .copied()
            .filter(|_| !matches!(S::SPEC.role, Role::Group(_)));
        let Some(index) = index else {
            let message =
                format!("cannot remove `{}`: it is a group, or not in the schedule", S::SPEC.name);
            return Err(Error::new(ErrorKind::InvalidSchedule, message));
        };
        self.check_world(world)?;
        self.finish_stepping(world)?;
        let result = self.destroy_members(world, &[index]);
        // Its destructor may panic, so it is dropped once the schedule is whole again.
        let _removed = self.nodes.remove(index);
        self.by_id = self.nodes.iter().map(|node| node.spec.label.id).zip(0..).collect();
        self.note_change();
        result
    }

    /// Stops and destroys every system, the last created first.
    ///
    /// Dropping a schedule does the same, but has no world to give, and so calls only each `on_stop`
    /// and `on_destroy` that asks for no more than `Time`, `Local`, `Scratch` and `SystemState`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # #[derive(Component, Clone, Debug, PartialEq)] struct Enemy;
    /// # let mut world = World::new();
    /// # let mut schedule = Schedule::new();
    /// struct Arena;
    ///
    /// #[system]
    /// impl Arena {
    ///     fn update(&mut self) {}
    ///
    ///     fn on_destroy(&mut self, world: &mut World) {
    ///         world.clear();
    ///     }
    /// }
    ///
    /// world.spawn(Enemy);
    /// schedule.add(Arena).update(&mut world, 0.01)?;
    /// schedule.destroy(&mut world)?;
    /// assert!(world.is_empty());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the world is another one, or those calls fail.
    #[track_caller]
    pub fn destroy(mut self, world: &mut World) -> Result<(), Error> {
        self.check_world(world)?;
        self.finish_stepping(world)?;
        self.destroy_members(world, &self.destruction_order())
    }

    fn destruction_order(&self) -> Vec<usize> {
        let mut order = self
            .lay_out()
            .map_or_else(|_| (0..self.nodes.len()).collect(), |layout| layout.creation);
        order.reverse();
        order
    }

    #[track_caller]
    fn destroy_members(&mut self, world: &mut World, members: &[usize]) -> Result<(), Error> {
        self.follow_reset(world);
        let first = self.guarded(world, |frame| frame.call_each(members, SystemRunner::destroy))?;
        world.core.faults.take(first)
    }

    pub(crate) fn check_world(&self, world: &World) -> Result<(), Error> {
        match self.bound_to {
            Some((id, _)) if id != world.core.id => {
                let message =
                    "this schedule is bound to another world\nhelp: make a schedule for each world";
                Err(Error::new(ErrorKind::WrongWorld, message.to_owned()))
            }
            _ => Ok(()),
        }
    }

    /// Runs systems and waits for their jobs, and tidies up after a panic. Returns the sequence number
    /// at which its faults begin.
    #[track_caller]
    pub(super) fn guarded(
        &mut self,
        world: &mut World,
        run: impl FnOnce(&mut Frame<'_>),
    ) -> Result<u64, Error> {
        self.catch_up(&world.core);
        let (WorldCore { id: world_id, time, .. }, version) = (&world.core, world.core.version());
        let (world_id, time) = (*world_id, *time);
        let first = world.core.next_sequence();
        let (clock, is_simulating) = (world.core.activity.clock, world.core.activity.is_simulating);
        let began = Began { world_id, time, version, clock, is_simulating, first };
        let unreported_from = *self.unreported_from.get_or_insert(first);
        let entered = world.core.enter();
        let empty = Layout::default();
        let mut frame = Frame {
            nodes: &mut self.nodes,
            layout: self.layout.as_ref().unwrap_or(&empty),
            world,
            world_id,
            max_delta: self.max_delta,
            turn: 0.0,
            follows_from: None,
            tick_began: None,
            is_beside: false,
            times: self.times.as_mut(),
            probe: self.probe.as_mut(),
            gates: Some(&mut self.gates).filter(|gates| gates.is_on),
        };
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| run(&mut frame))) {
            self.recover(world, began, entered);
            panic::resume_unwind(payload);
        }
        if world.core.is_busy()
            && let Some(failure) = world.core.drain()
        {
            self.recover(world, began, entered);
            failure.resume();
        }
        self.check_world(world)?;
        if world.core.id == world_id {
            if !self.is_in_step {
                world.core.activity.end_turn(first);
            }
            world.core.leave(entered);
        }
        self.catch_up(&world.core);
        self.unreported_from = None;
        Ok(unreported_from)
    }

    #[cold]
    fn recover(&mut self, world: &mut World, began: Began, entered: Entered) {
        let Began { world_id, time, version, clock, is_simulating, first } = began;
        world.core.drain();
        self.gates.is_on = false;
        // The panic may have come before some systems were created.
        self.created = false;
        for node in &mut self.nodes {
            if let Body::System(runner) = &mut node.body {
                runner.recover(version);
            }
        }
        if world.core.id == world_id {
            (world.core.time, world.core.activity.clock) = (time, clock);
            world.core.raise_version();
            world.core.activity.states_are_due = true;
            world.core.activity.sharing = Sharing::Unknown;
            // The ids of the commands that were discarded are settled with the rest.
            world.core.open_ids();
            world.core.activity.end_turn(first);
            world.core.leave(entered);
            self.catch_up(&world.core);
            let mut later = Panics::default();
            later.hold(|| _ = world.set_simulating(is_simulating));
            later.discard();
        }
    }
}

impl Frame<'_> {
    /// All that comes before the first member.
    #[inline(always)]
    pub(super) fn open(&mut self, opening: &Opening) {
        (self.turn, self.is_beside) = (opening.turn, opening.is_beside);
        if !opening.uncreated.is_empty() {
            self.call_each(&opening.uncreated, SystemRunner::create);
        }
        self.begin_states();
    }

    /// Creates or destroys systems, and plays their plain commands: a group's first tick may wait for what those spawn, and
    /// there may never be another.
    #[cold]
    fn call_each(&mut self, members: &[usize], call: fn(&mut SystemRunner, &mut World)) {
        let first = self.world.core.next_sequence();
        for &member in members {
            self.out_of_turn(member, |frame| {
                if let (false, Body::System(runner)) =
                    (frame.has_lost_world(), &mut frame.nodes[member].body)
                {
                    let by = || By::System(runner.status.name);
                    let former = frame.world.begin_act(by);
                    call(runner, frame.world);
                    frame.world.end_act(former);
                }
            });
        }
        for group in 0..self.nodes.len() {
            if self.nodes[group].has_clock() {
                self.out_of_turn(group, |frame| frame.end_tick(group, Some(first)));
            }
        }
    }
}

impl Schedule {
    /// Stops and destroys the systems as far as that takes no world.
    pub(super) fn abandon(&mut self, panics: &mut Panics) {
        if self.nodes.iter().any(|node| matches!(&node.body, Body::System(it) if it.has_callbacks))
        {
            for member in self.destruction_order() {
                if let Body::System(runner) = &mut self.nodes[member].body {
                    runner.abandon(self.last_time, panics);
                }
            }
        }
    }
}

impl Drop for Schedule {
    fn drop(&mut self) {
        let mut panics = Panics::default();
        self.abandon(&mut panics);
        if std::thread::panicking() { panics.discard() } else { panics.resume() }
    }
}
