//! The parameter that starts tasks and takes their results.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::custom::{Batches, CallInfo, Param, ParamState};
use super::run::{RunSetup, Setup};
use crate::error::Error;
use crate::state::keeps_nothing;
use crate::task::{Cancellation, Task, TaskQueue, Tick};
use crate::util::name::Label;
use crate::world::{Time, World};

/// Starts work that spans frames, and takes its result at a tick of your choice.
///
/// The work runs where a core is idle. If it has not ended by that tick, [`poll`](Self::poll) waits for it, so timing
/// changes no result. Parallel jobs can take this parameter.
///
/// ```
/// # use ecs_core::prelude::*;
/// #[derive(Component, Clone)]
/// struct Counting(Task<u64>);
///
/// #[system]
/// fn report(counts: Query<(Entity, &Counting)>, tasks: Tasks, mut commands: Commands) -> Result<(), ecs_core::Error> {
///     for (entity, counting) in &counts {
///         if let Some(sum) = tasks.poll(&counting.0) {
///             commands.despawn(entity);
///             assert_eq!(*sum?, 5050);
///         }
///     }
///     Ok(())
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new());
/// let task = world.tasks().spawn(2, |_| (1..=100).sum());
/// let counter = world.spawn(Counting(task));
/// schedule.add(ReportSystem).update(&mut world, 0.01)?;
/// assert!(world.contains(counter));
/// schedule.update(&mut world, 0.01)?;
/// assert!(!world.contains(counter));
/// # Ok::<(), ecs_core::Error>(())
/// ```
#[doc(alias = "AsyncComputeTaskPool")]
pub struct Tasks<'w> {
    queue: Cow<'w, Arc<TaskQueue>>,
    now: Tick,
}

impl Tasks<'_> {
    /// Starts `work`, whose result arrives `ticks` [ticks](Time::tick) from now. In a group with a clock those are that
    /// group's, and elsewhere frames.
    ///
    /// The result must follow from what `work` owns, and from nothing that can change meanwhile. It is `Fn`, since it runs
    /// a second time if its tick comes while a busy machine leaves the first no time.
    #[track_caller]
    pub fn spawn<T: Send + Sync + 'static>(
        &self,
        ticks: u64,
        work: impl Fn(&Cancellation) -> T + Send + Sync + 'static,
    ) -> Task<T> {
        let due = Tick { number: self.now.number.saturating_add(ticks), ..self.now };
        Task::start(&self.queue, due, Arc::new(work))
    }

    /// `None` before the task's tick, even if the work has ended, and from then on its result.
    ///
    /// The result is an error if the work panicked, or if the task was started under another clock.
    pub fn poll<'t, T>(&self, task: &'t Task<T>) -> Option<Result<&'t T, Error>> {
        task.poll(self.now)
    }
}

impl fmt::Debug for Tasks<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tasks").field("tick", &self.now.number).finish_non_exhaustive()
    }
}

impl World {
    /// Starts and polls tasks without the parameter [`Tasks`].
    pub fn tasks(&self) -> Tasks<'_> {
        let now = Tick { clock: self.core.activity.clock, number: self.core.time.tick };
        Tasks { queue: Cow::Owned(TaskQueue::of(&self.core)), now }
    }
}

impl Param for Tasks<'_> {
    type Source = Time;
    type State = TasksState;
    type Item<'w> = Tasks<'w>;
    const COUNTS_CHUNKS: bool = false;

    #[inline(always)]
    fn get<'w>(time: Time, state: &'w TasksState, (): &'w mut (), _: CallInfo) -> Tasks<'w> {
        let now = Tick { clock: state.clock, number: time.tick };
        Tasks { queue: Cow::Borrowed(&state.queue), now }
    }
}

/// The world's queue, and the clock of the run.
#[derive(Clone)]
pub struct TasksState {
    queue: Arc<TaskQueue>,
    clock: Option<Label>,
}

keeps_nothing!([] TasksState);

impl ParamState for TasksState {
    type Batch = ();
    type Output = ();

    fn new(setup: &mut Setup<'_>) -> Self {
        Self { queue: TaskQueue::of(setup.core), clock: None }
    }

    fn end(&mut self, _: Batches<'_, ()>, (): ()) {}

    fn fork(&self) -> Option<Self> {
        Some(self.clone())
    }

    fn begin(&mut self, run: &RunSetup<'_>) {
        self.clock = run.core.activity.clock;
    }
}
