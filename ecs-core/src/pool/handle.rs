//! The user's reference to scheduled jobs.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Shared, TaskId};

/// Stands for scheduled jobs. The default stands for none.
///
/// The world orders conflicting jobs by itself, so a handle can be dropped or forgotten. Use one
/// to wait early, or to add an order that no component implies. It is not `Send`, so no job can
/// wait for another.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
/// # struct Heal(u32);
/// # #[job] impl Heal { fn execute(&self, health: &mut Health) { health.0 += self.0; } }
/// # let mut world = World::new();
/// let orc = world.spawn(Health(10));
/// let potion = world.jobs().parallel(Heal(5));
/// let spell = world.jobs().parallel(Heal(1));
/// let both = JobHandle::combine([potion, spell]);
/// both.complete();
/// assert!(both.is_complete());
/// assert_eq!(world.get(orc), Some(&Health(16)));
/// ```
#[derive(Clone, Default)]
pub struct JobHandle {
    tasks: SmallVec<[(Arc<Shared>, TaskId); 2]>,
    main_thread_only: PhantomData<*const ()>,
}

impl JobHandle {
    pub(crate) fn new(pool: &Arc<Shared>, tasks: impl IntoIterator<Item = TaskId>) -> Self {
        let tasks = tasks.into_iter().map(|task| (Arc::clone(pool), task)).collect();
        Self { tasks, main_thread_only: PhantomData }
    }

    /// A handle for all the jobs of `handles`.
    #[must_use]
    pub fn combine(handles: impl IntoIterator<Item = JobHandle>) -> Self {
        let mut combined = Self::default();
        combined.tasks.extend(handles.into_iter().flat_map(|handle| handle.tasks));
        combined.tasks.retain(|(pool, task)| !pool.are_settled(&[*task]));
        combined
    }

    /// Waits for the jobs and for all that they wait for, running them on this thread too.
    ///
    /// # Panics
    ///
    /// If one of them panicked and no earlier wait reported it.
    #[track_caller]
    pub fn complete(&self) {
        for (pool, task) in &self.tasks {
            pool.wait(&[*task]);
        }
    }

    /// Whether [`complete`](Self::complete) would return at once. This depends on timing, so a
    /// deterministic program does not act on it.
    pub fn is_complete(&self) -> bool {
        self.tasks.iter().all(|(pool, task)| pool.state.lock().graph.is_finished(*task))
    }

    /// Adds the tasks of `pool` to `prerequisites`, and waits for those of other worlds.
    pub(crate) fn add_to(&self, prerequisites: &mut Vec<TaskId>, pool: &Arc<Shared>) {
        for (other, task) in &self.tasks {
            if Arc::ptr_eq(other, pool) { prerequisites.push(*task) } else { other.wait(&[*task]) }
        }
    }
}

impl fmt::Debug for JobHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobHandle").field("jobs", &self.tasks.len()).finish()
    }
}
