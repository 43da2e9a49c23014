//! What a schedule holds and where its time goes, for tools.

use std::any::TypeId;
use std::time::{Duration, Instant};

use super::frame::{Body, Frame};
use super::order::Step;
use super::{Schedule, standard};
use crate::access::{Access, Owner, Parameter, Signature, Variant, leaves};
use crate::error::Error;
use crate::isa::{self, Isa};
use crate::system::Role;

/// Names a system, group or playback point at run time. It stays the same while others come and go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemberId(TypeId);

/// What a member of a schedule is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemberKind {
    /// Declared with [`#[system]`](macro@crate::system).
    System,
    /// Declared with [`#[system_group]`](macro@crate::system_group).
    Group,
    /// Declared with [`#[playback_point]`](macro@crate::playback_point).
    PlaybackPoint,
}

/// A member of a schedule, as [`Schedule::members`] found it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MemberInfo {
    /// For [`Schedule::set_member_enabled`].
    pub id: MemberId,
    /// The name that errors call it by.
    pub name: &'static str,
    /// What it is.
    pub kind: MemberKind,
    /// Whether it is switched on. The groups around it play no part.
    pub enabled: bool,
    /// What all its turns in the last frame took, with its jobs or its members. `None` if it did
    /// not run, or the frame was not [timed](Schedule::set_timing).
    pub time: Option<Duration>,
    /// The members of a group, in the order that they run.
    pub members: Vec<MemberInfo>,
    /// The jobs that a system can schedule.
    pub jobs: Vec<JobInfo>,
}

/// A job, and the loop that it runs in this build on this machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobInfo {
    /// The name that errors call it by. A profiler shows its type's, followed by `loop_` and the instruction set.
    pub name: &'static str,
    /// How it goes over the rows. `None` for a chunk job or one that runs once.
    pub variant: Option<Variant>,
    /// The instruction set of its loop. Unless it has asked for AVX-512, a run of under 16,384 rows takes AVX2 instead.
    pub isa: Isa,
}

impl JobInfo {
    fn of(job: &Signature) -> Self {
        let plan = job.loop_plan();
        let variant = (job.owner == Owner::EntityJob).then(|| plan.variant());
        Self { name: job.name, variant, isa: plan.isa.min(isa::available()) }
    }
}

impl Schedule {
    /// The root groups, each with all that it holds, in the order that they run.
    ///
    /// ```
    /// use ecs_core::prelude::*;
    ///
    /// #[system]
    /// fn think() {}
    ///
    /// let mut schedule = Schedule::new();
    /// schedule.add(ThinkSystem);
    /// let roots = schedule.members()?;
    /// assert_eq!(roots[1].name, "Simulation");
    ///
    /// let think = roots[1].members.iter().find(|member| member.name == "think").unwrap();
    /// schedule.set_member_enabled(think.id, false);
    /// assert!(!schedule.is_enabled::<ThinkSystem>());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the members cannot be ordered.
    pub fn members(&self) -> Result<Vec<MemberInfo>, Error> {
        let layout = self.lay_out()?;
        Ok((0..standard::ROOTS.len()).map(|root| self.describe(root, &layout.members)).collect())
    }

    fn describe(&self, index: usize, members: &[Vec<usize>]) -> MemberInfo {
        let node = &self.nodes[index];
        let id = node.spec.label.id;
        let params = node.spec.stages.iter().flatten().flat_map(|stage| leaves(stage.params));
        let job = |param: Parameter| {
            if let Access::Jobs(job) = param.access { Some(JobInfo::of(job)) } else { None }
        };
        MemberInfo {
            jobs: params.filter_map(job).collect(),
            id: MemberId(id),
            name: node.spec.name,
            kind: match node.spec.role {
                Role::System | Role::Job { .. } => MemberKind::System,
                Role::Group(_) => MemberKind::Group,
                Role::PlaybackPoint => MemberKind::PlaybackPoint,
            },
            enabled: node.is_enabled(),
            time: self.times.as_ref().and_then(|times| times.get(&id).copied()),
            members: members[index].iter().map(|&inner| self.describe(inner, members)).collect(),
        }
    }

    /// Does what [`set_enabled`](Self::set_enabled) does, to a member whose type you cannot name.
    ///
    /// # Panics
    ///
    /// If the member is not in the schedule.
    #[track_caller]
    pub fn set_member_enabled(&mut self, id: MemberId, enabled: bool) -> &mut Self {
        let index =
            self.by_id.get(&id.0).expect("the member was removed, or belongs to another schedule");
        self.switch(*index, enabled);
        self
    }

    /// Starts or stops measuring [`MemberInfo::time`]. A new schedule does not measure.
    ///
    /// So that a system's time can include its jobs, a timed frame finishes them before the next
    /// member starts. The results are the same, but jobs of different systems no longer overlap.
    ///
    /// # Panics
    ///
    /// A timed frame panics on a target without a clock, such as `wasm32-unknown-unknown`.
    pub fn set_timing(&mut self, timed: bool) -> &mut Self {
        self.times = timed.then(|| self.times.take().unwrap_or_default());
        self
    }
}

impl Frame<'_> {
    #[cold]
    pub(super) fn run_timed(&mut self, mut steps: &[Step]) {
        while let Some(&Step { member, within }) = steps.first()
            && !self.has_lost_world()
        {
            let (start, own);
            (start, (own, steps)) = (Instant::now(), steps.split_at(1 + within));
            self.run_untimed(own);
            self.world.core.wait_all();
            let time = start.elapsed();

            let node = &mut self.nodes[member];
            let ran = match &node.body {
                Body::System(runner) => runner.running,
                _ => node.is_enabled(),
            };
            if let (true, Some(times)) = (ran, &mut self.times) {
                *times.entry(node.spec.label.id).or_default() += time;
            }
        }
    }
}
