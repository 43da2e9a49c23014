//! What a schedule does to a world: binding its members, running a frame, and ending systems.

use std::any::TypeId;
use std::panic::{self, AssertUnwindSafe};

use super::bound::BoundSystem;
use super::frame::{Body, Frame};
use super::inspect::Times;
use super::runner::Runner;
use super::{Role, Schedule, System};
use crate::error::{Error, ErrorKind, Faults};
use crate::events::AllStreams;
use crate::world::{Time, World};

impl Schedule {
    /// Runs one frame that covers `delta` seconds, and returns when all its jobs have finished.
    ///
    /// It advances the world's clock and frees old events. To run a second schedule in the same
    /// frame, call [`follow`](Self::follow).
    ///
    /// # Errors
    ///
    /// Nothing runs if `delta` is negative or not finite, the world is another one than before, the
    /// systems cannot be ordered, or the parameters of one conflict.
    ///
    /// Otherwise the frame runs to its end, and the error lists each system, job and command that
    /// had a fault.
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
        self.run_frame(world, Some(delta))
    }

    /// Runs the systems once on a world that another schedule updates, for instance to draw it.
    ///
    /// The world's clock stays as that schedule left it, and is what the systems see. It frees no
    /// event. It plays only the commands that it records, and all of those by the end of the call. So
    /// as long as the systems only read, how often they run makes no difference to the simulation.
    ///
    /// Its systems are new readers of events at the first call, so make that before the first update.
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
        self.run_frame(world, None)
    }

    /// Without a `delta`, the frame follows another schedule.
    #[inline]
    #[track_caller]
    fn run_frame(&mut self, world: &mut World, delta: Option<f32>) -> Result<(), Error> {
        self.check_world(world)?;
        self.mistakes.take()?;
        let uncreated = if self.created { Vec::new() } else { self.bind(world)? };

        if let Some(delta) = delta {
            let (last, delta) = (world.kernel.time, delta.min(self.max_delta));
            let elapsed = if last.tick == 0 { 0.0 } else { last.elapsed + f64::from(delta) };
            world.kernel.time = Time { elapsed, delta, tick: last.tick + 1, ..last };
        }
        let Time { elapsed, delta: seconds, .. } = world.kernel.time;
        let turn = match delta {
            Some(_) => seconds.into(),
            None => (elapsed - std::mem::replace(&mut self.followed_at, elapsed)).max(0.0),
        };
        self.times.iter_mut().for_each(Times::clear);
        let result = self.guarded(world, |frame| {
            frame.turn = turn;
            frame.follows_from = delta.is_none().then(|| frame.world.kernel.next_sequence());
            for member in uncreated {
                if let (Body::System(runner), true) =
                    (&mut frame.nodes[member].body, frame.world.kernel.id == frame.world_id)
                {
                    runner.create(frame.world);
                }
            }
            frame.run(frame.steps);
            frame.play_leftovers();
        });
        if delta.is_some()
            && let Some((id, streams)) = &self.bound_to
            && *id == world.kernel.id
        {
            streams.trim();
        }
        result
    }

    /// Stops and destroys one system, and takes it out of the schedule.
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
        let result = self.destroy_members(world, &[index]);
        // Its destructor may panic, so it is dropped once the schedule is whole again.
        let _removed = self.nodes.remove(index);
        self.by_id = self.nodes.iter().map(|node| node.spec.label.id).zip(0..).collect();
        (self.layout, self.created, self.revision) = (None, false, self.revision + 1);
        result
    }

    /// Stops and destroys every system, the last created first. Dropping a schedule calls neither
    /// `on_stop` nor `on_destroy`, since it has no world to give them.
    ///
    /// # Errors
    ///
    /// If the world is another one, or those calls fail.
    #[track_caller]
    pub fn destroy(mut self, world: &mut World) -> Result<(), Error> {
        self.check_world(world)?;
        let mut order = self
            .lay_out()
            .map_or_else(|_| (0..self.nodes.len()).collect(), |layout| layout.creation);
        order.reverse();
        self.destroy_members(world, &order)
    }

    #[track_caller]
    fn destroy_members(&mut self, world: &mut World, members: &[usize]) -> Result<(), Error> {
        self.guarded(world, |frame| {
            for &member in members {
                if let (Body::System(runner), true) =
                    (&mut frame.nodes[member].body, frame.world.kernel.id == frame.world_id)
                {
                    runner.destroy(frame.world);
                }
            }
        })
    }

    pub(super) fn check_world(&self, world: &World) -> Result<(), Error> {
        match self.bound_to {
            Some((id, _)) if id != world.kernel.id => {
                let message =
                    "this schedule is bound to another world\nhelp: make a schedule for each world";
                Err(Error::new(ErrorKind::WrongWorld, message.to_owned()))
            }
            _ => Ok(()),
        }
    }

    /// Sorts and binds the members, and returns them in the order of creation.
    #[cold]
    pub(super) fn bind(&mut self, world: &World) -> Result<Vec<usize>, Error> {
        let layout = self.lay_out()?;
        for warning in &layout.warnings {
            if !self.printed.contains(warning) {
                eprintln!("warning: {warning}");
                self.printed.push(warning.clone());
            }
        }
        let kernel = &world.kernel;
        self.bound_to = Some((kernel.id, AllStreams::of(kernel)));
        let mut refusals = Faults::default();
        for node in &mut self.nodes {
            node.body = match std::mem::replace(&mut node.body, Body::Vacant) {
                Body::Point(None) => Body::Point(Some(kernel.channel(node.spec.label.id))),
                Body::Unbound(system) => match BoundSystem::bind(system, kernel) {
                    Ok(bound) => {
                        bound.run.enabled.set(node.enabled);
                        Body::System(Box::new(Runner::new(bound)))
                    }
                    Err((system, error)) => {
                        refusals.push(error);
                        Body::Unbound(system)
                    }
                },
                body => body,
            };
        }
        refusals.take()?;
        self.created = true;
        Ok(self.layout.insert(layout).creation.clone())
    }

    /// Runs systems, waits for their jobs, and returns their faults. It tidies up after a panic.
    #[track_caller]
    fn guarded(
        &mut self,
        world: &mut World,
        run: impl FnOnce(&mut Frame<'_>),
    ) -> Result<(), Error> {
        self.catch_up(&world.kernel);
        let (world_id, time, first) =
            (world.kernel.id, world.kernel.time, world.kernel.next_sequence());
        let steps = self.layout.as_ref().map_or(&[][..], |layout| &layout.steps);
        let mut frame = Frame {
            nodes: &mut self.nodes,
            steps,
            world,
            world_id,
            max_delta: self.max_delta,
            turn: 0.0,
            follows_from: None,
            times: self.times.as_mut(),
        };
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| run(&mut frame))) {
            self.recover(world, world_id, time);
            panic::resume_unwind(payload);
        }
        if world.kernel.is_busy()
            && let Some(failure) = world.kernel.drain()
        {
            self.recover(world, world_id, time);
            failure.resume();
        }
        self.check_world(world)?;
        self.catch_up(&world.kernel);
        world.kernel.faults.take(first)
    }

    #[cold]
    fn recover(&mut self, world: &mut World, world_id: u64, time: Time) {
        world.kernel.drain();
        if world.kernel.id == world_id {
            world.kernel.time = time;
            world.kernel.version += 1;
            self.catch_up(&world.kernel);
        }
        // The panic may have come before some systems were created.
        self.created = false;
        for node in &mut self.nodes {
            if let Body::System(runner) = &mut node.body {
                runner.bound.discard();
            }
        }
    }
}
