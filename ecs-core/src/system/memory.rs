//! The state of a schedule's members, as a snapshot keeps it.

use super::Schedule;
use super::binding::{RunState, Switch};
use super::bound::{AnySystem, BoundSystem};
use super::clock::Clock;
use super::frame::{Body, Node};
use super::runner::{Runner, Steady};
use crate::commands::Origin;
use crate::error::{Error, ErrorKind};
use crate::events::Start;
use crate::param::{LeftOut, Memo, not_clone};
use crate::query::LastSeen;
use crate::world::{Kernel, Moment, Time, World};

#[derive(Clone)]
pub(crate) struct ScheduleMemory {
    id: u64,
    revision: u64,
    seen: Moment,
    max_delta: f32,
    last_time: Time,
    members: Vec<Member>,
    /// Of all parameters of all systems, in order.
    memos: Vec<Memo>,
}

#[derive(Clone, Default)]
struct Member {
    switch: Switch,
    clock: Option<Clock>,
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

impl Runner {
    /// # Safety
    ///
    /// No job of the world that it is bound to may be running.
    unsafe fn remember(
        &mut self,
        left_out: LeftOut<'_>,
        memos: &mut Vec<Memo>,
    ) -> Result<Member, Error> {
        let Self {
            bound,
            requirements: _,
            require_queries: _,
            has_callbacks: _,
            created,
            running,
            steady: _,
        } = self;
        let BoundSystem { system, functions: _, run, is_job: _ } = bound;
        let RunState { name, world_id: _, pool: _, version, last_version, ref switch, streams: _ } =
            *run;
        let label = system.spec().label;
        let fields = if size_of_val(&**system) == 0 || left_out.contains(&label.id) {
            None
        } else {
            let refusal = || not_clone(&format_args!("system `{name}`"), &label);
            Some(Fields(system.duplicate().ok_or_else(refusal)?))
        };
        let (switch, created, running) = (switch.clone(), *created, *running);

        let mut result = Ok(());
        bound.each_params(|params| {
            let mut note = |outcome: Result<(), Error>, job| {
                if let (Ok(()), Err(error)) = (&result, outcome) {
                    result = Err(error.within(&Origin { system: Some(name), job }));
                }
            };
            // SAFETY: As the caller vouches, and `&mut self` rules out a call of the system.
            note(unsafe { params.common.remember(left_out, memos) }, None);
            for slot in params.jobs() {
                // SAFETY: As above.
                note(unsafe { slot.remember(left_out, memos) }, Some(slot.lasting().0.name));
            }
        });
        result?;
        Ok(Member { switch, clock: None, fields, created, running, version, last_version })
    }
}

impl ScheduleMemory {
    /// Binds the systems that have not met the world yet, without creating them.
    #[track_caller]
    pub(crate) fn of(schedule: &mut Schedule, world: &mut World) -> Result<Self, Error> {
        schedule.check_world(world)?;
        world.kernel.wait_all();
        if !schedule.created {
            schedule.bind(world, Start::default())?;
            schedule.created = false;
        }
        schedule.catch_up(&world.kernel);
        // The other fields follow from the members, or only concern reports.
        let Schedule {
            nodes,
            by_id: _,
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
            id,
            revision,
            seen,
            left_out,
        } = schedule;
        let (mut members, mut memos) = (Vec::with_capacity(nodes.len()), Vec::new());
        for Node { spec: _, body, switch, implicit: _ } in nodes {
            let member = Member { switch: switch.clone(), ..Member::default() };
            members.push(match body {
                // SAFETY: The system is bound to this world, which is idle and borrowed exclusively.
                Body::System(runner) => unsafe { runner.remember(left_out, &mut memos) }?,
                Body::Group { requirements: _, clock, tick: _ } => {
                    Member { clock: *clock, ..member }
                }
                Body::Point(_) | Body::Unbound(_) | Body::Vacant => member,
            });
        }
        Ok(Self {
            id: *id,
            revision: *revision,
            seen: *seen,
            max_delta: *max_delta,
            last_time: *last_time,
            members,
            memos,
        })
    }

    pub(crate) fn check(&self, schedule: &Schedule) -> Result<(), Error> {
        let cause = if self.id != schedule.id {
            "it was taken by another schedule"
        } else if self.revision != schedule.revision {
            "systems have been added to the schedule or removed from it since"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::InvalidSnapshot, cause.to_owned()))
    }

    /// Swaps the state in. The world must have the events that it had then.
    pub(crate) fn recall(&mut self, schedule: &mut Schedule, world: &mut World) {
        assert!(self.check(schedule).is_ok() && schedule.check_world(world).is_ok());
        world.kernel.wait_all();
        let (left_out, mut memos) = (&schedule.left_out, self.memos.iter_mut());
        for (node, member) in schedule.nodes.iter_mut().zip(&mut self.members) {
            let Member { switch, clock, fields, created, running, version, last_version } = member;
            node.switch = switch.clone();
            match &mut node.body {
                Body::Group { clock: own, .. } => *own = *clock,
                Body::System(runner) => {
                    (runner.created, runner.running) = (*created, *running);
                    runner.steady = Steady::default();
                    schedule.created &= *created;
                    let bound = &mut runner.bound;
                    bound.run.switch = switch.clone();
                    (bound.run.version, bound.run.last_version) = (*version, *last_version);
                    if let Some(Fields(system)) = fields {
                        // The parameters are bound for one type, and the revision is the same.
                        assert!(system.spec().label.id == bound.system.spec().label.id);
                        std::mem::swap(&mut bound.system, system);
                    }
                    // SAFETY: They are bound to this world, which is idle and borrowed exclusively.
                    bound.each_params(|params| unsafe {
                        params.common.recall(left_out, &mut memos);
                        params.jobs().for_each(|slot| slot.recall(left_out, &mut memos));
                    });
                }
                _ => {}
            }
        }
        (schedule.seen, schedule.max_delta) = (self.seen, self.max_delta);
        schedule.last_time = self.last_time;
    }
}

impl Schedule {
    /// Notes where the world is. If another schedule has wound it back past what the systems last
    /// saw, their versions mean nothing, and they see everything as changed.
    #[inline]
    pub(super) fn catch_up(&mut self, kernel: &Kernel) {
        let branch = kernel.timeline.branch();
        if self.seen.branch != branch && !kernel.timeline.includes(self.seen) {
            self.forget_versions();
        }
        self.seen = Moment { branch, version: kernel.version };
    }

    #[cold]
    fn forget_versions(&mut self) {
        for node in &mut self.nodes {
            if let Body::System(runner) = &mut node.body {
                runner.bound.run.last_version = 0;
                runner.bound.each_params(|params| {
                    params.common.forget_versions();
                    params.jobs().for_each(|slot| *slot.lasting().2 = LastSeen::default());
                });
            }
        }
    }
}
