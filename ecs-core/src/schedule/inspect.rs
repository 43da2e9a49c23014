//! What a schedule holds, for tools.

use std::any::TypeId;
use std::time::Duration;

use super::order::{Layout, ancestry};
use super::times::{Key, Timing};
use super::{Schedule, standard};
use crate::access::{Access, Owner, Parameter, Signature, Variant, leaves};
use crate::error::Error;
use crate::isa::{self, Isa};
use crate::system::Role;

/// Names a system, group or playback point at run time. It stays the same while others come and go.
///
/// See [`Schedule::set_member_enabled`](crate::Schedule::set_member_enabled) for an example.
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
    /// The same over the last timed frames, with its waits.
    pub timing: Option<Timing>,
    /// Why it did not run at its last turn, in words.
    pub skipped: Option<String>,
    /// The members of a group, in the order that they run.
    pub members: Vec<MemberInfo>,
    /// The jobs that a system can schedule.
    pub jobs: Vec<JobInfo>,
}

/// A job, and the loop that it runs in this build on this machine.
///
/// See [`Schedule::members`](crate::Schedule::members) for an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobInfo {
    /// The name that errors call it by. A profiler shows its type's, followed by `loop_` and the instruction set.
    pub name: &'static str,
    /// How it goes over the rows. `None` for a chunk job or one that runs once.
    pub variant: Option<Variant>,
    /// The instruction set of its loop. Unless it has asked for AVX-512, a run of under 16,384 rows takes AVX2 instead.
    pub isa: Isa,
    /// What it took over the last [timed](Schedule::set_timing) frames.
    pub timing: Option<Timing>,
}

impl JobInfo {
    fn of(job: &Signature, timing: Option<Timing>) -> Self {
        let plan = job.loop_plan();
        let variant = (job.owner == Owner::EntityJob).then(|| plan.variant());
        Self { name: job.name, variant, isa: plan.isa.min(isa::available()), timing }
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
        Ok((0..standard::ROOTS.len()).map(|root| self.describe(root, &layout)).collect())
    }

    fn describe(&self, index: usize, layout: &Layout) -> MemberInfo {
        let node = &self.nodes[index];
        let id = node.spec.label.id;
        let params = node.spec.stages.iter().flatten().flat_map(|stage| leaves(stage.params));
        let job =
            |param: Parameter| if let Access::Jobs(job) = param.access { Some(job) } else { None };
        let jobs = params.filter_map(job).enumerate();
        MemberInfo {
            jobs: jobs
                .map(|(index, job)| JobInfo::of(job, self.timing(Key::Job(id, index))))
                .collect(),
            id: MemberId(id),
            name: node.spec.name,
            kind: match node.spec.role {
                Role::System | Role::Job { .. } => MemberKind::System,
                Role::Group(_) => MemberKind::Group,
                Role::PlaybackPoint => MemberKind::PlaybackPoint,
            },
            enabled: node.is_enabled(),
            time: self.times.as_ref().and_then(|times| times.of_last_frame(Key::Member(id))),
            timing: self.timing(Key::Member(id)),
            skipped: self.why_skipped(index, layout),
            members: layout.members[index]
                .iter()
                .map(|&inner| self.describe(inner, layout))
                .collect(),
        }
    }

    /// The reason of the outermost that has one: of the groups around the member, or its own.
    pub(super) fn why_skipped(&self, member: usize, layout: &Layout) -> Option<String> {
        let node = &self.nodes[member];
        let groups = ancestry(member, &layout.parents).skip(1).map(|group| &self.nodes[group]);
        let held =
            groups.filter(|group| node.spec.transition.is_none() && group.skipped().is_some());
        match held.last() {
            Some(group) => Some(format!("`{}` did not", group.spec.name)),
            None => node.skipped().map(|reason| reason.to_string()),
        }
    }

    /// Does what [`set_enabled`](Self::set_enabled) does, to a member whose type you cannot name.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # let mut schedule = Schedule::new();
    /// // An inspector knows the members only by what `members` lists.
    /// let members = schedule.members()?;
    /// let clicked = members.iter().find(|member| member.name == "Simulation").unwrap();
    /// schedule.set_member_enabled(clicked.id, false);
    /// assert!(!schedule.is_enabled::<Simulation>());
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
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
}
