//! What the state of a parameter is told: when it is bound, before a run, and after one.

use std::fmt;
use std::sync::Arc;

use crate::access::Channel;
use crate::commands::{CommandBuffer, Lease, Point};
use crate::events::{Reader, Start};
use crate::pool::TaskId;
use crate::storage::feed::Subscriber;
use crate::util::name::Label;
use crate::util::origin::Origin;
use crate::world::WorldCore;

/// Where a [`ParamState`](crate::ParamState) is being made.
///
/// See [`Param`](trait@crate::Param) for an example.
pub struct Setup<'a> {
    pub(crate) core: &'a WorldCore,
    pub(crate) owner: Origin,
    /// The nearest group with a clock.
    pub(crate) clock: Option<Label>,
    pub(crate) start: Start,
    /// That of the parameter.
    pub(crate) channel: Channel,
    /// The readers of events that the list is to wait for, and to move on when it does not run.
    pub(super) readers: Vec<Reader>,
    /// The places of the readers of reactions, which snapshots of the list hold.
    pub(super) subscribers: Vec<Subscriber>,
}

impl<'a> Setup<'a> {
    pub(crate) fn new(core: &'a WorldCore, clock: Option<Label>, start: Start) -> Self {
        let (owner, channel, readers) = (Origin::default(), Channel::None, Vec::new());
        Self { core, owner, clock, start, channel, readers, subscribers: Vec::new() }
    }

    /// The same place, for the parameters of `owner`.
    pub(crate) fn of(&self, owner: Origin) -> Self {
        Self { owner, ..Self::new(self.core, self.clock, self.start) }
    }

    /// The name of the system or job that has the parameter.
    pub fn name(&self) -> &'static str {
        self.owner.job.or(self.owner.system).unwrap_or_default()
    }
}

impl fmt::Debug for Setup<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Setup").field("name", &self.name()).finish_non_exhaustive()
    }
}

/// One run of a system or job, as the main thread begins it.
#[derive(Clone, Copy)]
pub struct RunSetup<'a> {
    pub(crate) core: &'a WorldCore,
    pub(crate) is_job: bool,
    /// How many lanes of placeholders each `Commands` may need.
    pub(crate) lanes: usize,
    /// For a job of a system, the version of that system's run.
    pub(crate) system_run: Option<u64>,
    /// Where a job's commands take real ids from.
    pub(crate) lease: Option<&'a Arc<Lease>>,
}

/// Who posts commands and events.
pub struct Sender<'a, 'r> {
    pub(crate) core: &'a WorldCore,
    pub(crate) origin: Origin,
    pub(crate) sequence: u64,
    /// The job, unless it has finished.
    pub(crate) task: Option<TaskId>,
    pub(crate) redirect: Option<Redirect<'r>>,
}

/// Where a job's commands go instead of the points that its parameters name.
pub(crate) enum Redirect<'a> {
    Point(Arc<Point>),
    Buffer(&'a mut CommandBuffer),
}
