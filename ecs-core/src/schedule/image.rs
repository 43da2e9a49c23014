//! The state of a schedule's members, as a snapshot keeps it.

use std::any::TypeId;

use super::Schedule;
use super::clock::Clock;
use super::frame::{Body, Node};
use crate::error::{Error, ErrorKind};
use crate::events::Start;
use crate::param::{ParamImages, ParamList, Switch, SystemStatus};
use crate::state::not_clone;
use crate::system::{AnySystem, SystemRunner};
use crate::util::panics::Panics;
use crate::world::{Moment, Time, World, WorldCore};

#[derive(Clone)]
pub(crate) struct ScheduleImage {
    id: u64,
    revision: u64,
    resets: u64,
    seen: Moment,
    max_delta: f32,
    last_time: Time,
    members: Vec<Member>,
    /// Of all parameters of all systems, in order.
    params: ParamImages,
}

#[derive(Clone, Default)]
struct Member {
    switch: Switch,
    clock: Option<Clock>,
    stay: Option<u64>,
    /// `None` if the system has no fields, or is left out.
    fields: Option<Fields>,
    created: bool,
    running: bool,
    version: u64,
    last_version: u64,
}

struct Fields(Box<dyn AnySystem>);

impl Clone for Fields {
    fn clone(&self) -> Self {
        Self(self.0.duplicate().expect("it is a clone"))
    }
}

impl SystemRunner {
    /// Makes it see everything as changed.
    pub(super) fn forget_versions(&mut self) {
        self.status.last_version = 0;
        self.functions().for_each(ParamList::forget_versions);
    }

    /// No job of its world may be running.
    fn snapshot(&mut self, left_out: &[TypeId], images: &mut ParamImages) -> Result<Member, Error> {
        let SystemStatus { name, version, last_version, ref switch, .. } = self.status;
        let (label, switch) = (self.system().spec().label, switch.clone());
        let fields = if size_of_val(self.system()) == 0 || left_out.contains(&label.id) {
            None
        } else {
            let refusal = || not_clone(&format_args!("system `{name}`"), &label);
            Some(Fields(self.system().duplicate().ok_or_else(refusal)?))
        };
        self.functions().try_for_each(|params| params.snapshot(left_out, images))?;
        let (created, running) = (self.created, self.running);
        Ok(Member {
            switch,
            clock: None,
            stay: None,
            fields,
            created,
            running,
            version,
            last_version,
        })
    }
}

impl ScheduleImage {
    #[track_caller]
    pub(crate) fn of(schedule: &mut Schedule, world: &mut World) -> Result<Self, Error> {
        schedule.meet(world)?;
        // The other fields follow from the members, or only concern reports.
        let Schedule {
            nodes,
            by_id: _,
            configs: _,
            plugins: _,
            layout: _,
            created: _,
            bound_to: _,
            max_delta,
            last_time,
            driver_oversteps: _,
            token: _,
            unreported_from: _,
            backlog_limit: _,
            updates: _,
            mistakes: _,
            printed: _,
            times: _,
            sharing: _,
            simulation: _,
            clocked: _,
            ticks_in_a_row: _,
            probe: _,
            gates: _,
            stepping: _,
            is_in_step: _,
            touches: _,
            id,
            revision,
            resets,
            seen,
            left_out,
        } = schedule;
        let (mut members, mut params) = (Vec::with_capacity(nodes.len()), ParamImages::default());
        for Node {
            spec: _,
            body,
            switch,
            implicit: _,
            stay,
            is_simulated: _,
            is_border: _,
            is_gate: _,
            is_kept,
            derived: _,
        } in nodes
        {
            let member = Member { switch: switch.clone(), ..Member::default() };
            members.push(match body {
                Body::System(runner) if *is_kept => {
                    Member { stay: *stay, ..runner.snapshot(left_out, &mut params)? }
                }
                Body::Group { conditions: _, clock, tick: _, skipped: _ } => {
                    Member { clock: *clock, ..member }
                }
                Body::System(_) | Body::Point(_) | Body::Unbound(_) | Body::Vacant => member,
            });
        }
        Ok(Self {
            id: *id,
            revision: *revision,
            resets: *resets,
            seen: *seen,
            max_delta: *max_delta,
            last_time: *last_time,
            members,
            params,
        })
    }

    pub(crate) fn check(&self, schedule: &Schedule, world: &World) -> Result<(), Error> {
        schedule.check_between_frames()?;
        let cause = if self.id != schedule.id {
            "it was taken by another schedule"
        } else if self.resets != world.core.activity.resets {
            "the world has been reset since"
        } else if self.revision != schedule.revision {
            "systems have been added to the schedule, removed from it or configured since"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::InvalidSnapshot, cause.to_owned()))
    }

    /// Swaps the state in. The world must have the events that it had then.
    pub(crate) fn restore(
        &mut self,
        schedule: &mut Schedule,
        core: &WorldCore,
        panics: &mut Panics,
    ) {
        let (left_out, mut images) = (&schedule.left_out, self.params.iter_mut());
        for (node, member) in schedule.nodes.iter_mut().zip(&mut self.members) {
            let Member { switch, clock, stay, fields, created, running, version, last_version } =
                member;
            if node.keeps_switch() {
                (node.switch, node.stay) = (switch.clone(), *stay);
            }
            match &mut node.body {
                Body::Group { clock: Some(own), .. }
                    if node.is_kept || !core.has_local_frames() =>
                {
                    clock.iter().for_each(|&clock| own.go_on_from(clock))
                }
                Body::System(runner) if !node.is_kept => runner.forget_versions(),
                Body::System(runner) => {
                    (runner.created, runner.running) = (*created, *running);
                    schedule.created &= *created;
                    runner.status.switch = switch.clone();
                    (runner.status.version, runner.status.last_version) = (*version, *last_version);
                    fields.iter_mut().for_each(|Fields(system)| runner.swap_system(system));
                    runner
                        .functions()
                        .for_each(|params| params.restore(left_out, &mut images, panics));
                }
                _ => {}
            }
        }
        (schedule.seen, schedule.max_delta) = (self.seen, self.max_delta);
        if !core.has_local_frames() {
            schedule.last_time = self.last_time;
        }
    }
}

impl Schedule {
    /// Waits for all jobs, and binds the systems that have not met the world yet, without creating them.
    #[track_caller]
    pub(crate) fn meet(&mut self, world: &mut World) -> Result<(), Error> {
        self.check_world(world)?;
        self.check_between_frames()?;
        world.core.wait_all();
        self.follow_reset(world);
        if !self.created {
            self.bind(world, Start::default())?;
            self.created = false;
        }
        self.catch_up(&world.core);
        if self.check_driver(world).is_ok() {
            self.share_clocks(&mut world.core);
        }
        Ok(())
    }

    /// Notes where the world is. If another schedule has wound it back past what the systems last
    /// saw, their versions mean nothing, and they see everything as changed.
    #[inline]
    pub(super) fn catch_up(&mut self, core: &WorldCore) {
        let branch = core.lineage.branch();
        if self.seen.branch != branch && !core.lineage.includes(self.seen) {
            self.forget_versions();
        }
        self.seen = Moment { branch, version: core.version() };
    }

    #[cold]
    pub(super) fn forget_versions(&mut self) {
        for node in &mut self.nodes {
            if let Body::System(runner) = &mut node.body {
                runner.forget_versions();
            }
        }
    }
}
