//! A closure as a job.

use std::fmt;

use ecs_macros::job;

use crate::pool::Workers;

/// A closure that runs once on the world's threads, and can spread out over them.
///
/// It reaches no component, so only handles order it. Making one allocates if it captures
/// anything; a `#[job(once)]` does not.
///
/// ```
/// use ecs_core::ClosureJob;
/// use ecs_core::prelude::*;
///
/// let (sender, receiver) = std::sync::mpsc::channel();
/// let mut world = World::new();
/// let handle = world.jobs().single(ClosureJob::new(move |workers| {
///     let mut squares = vec![0; 1000];
///     workers.for_each_mut(&mut squares, 100, |index, square| *square = index * index);
///     sender.send(squares).unwrap();
/// }));
/// handle.complete();
/// assert_eq!(receiver.try_recv().unwrap()[30], 900);
/// ```
pub struct ClosureJob(Option<Box<dyn FnOnce(Workers<'_>) + Send>>);

impl ClosureJob {
    /// Wraps a closure, for `Jobs<ClosureJob>`.
    pub fn new(closure: impl FnOnce(Workers<'_>) + Send + 'static) -> Self {
        Self(Some(Box::new(closure)))
    }
}

#[job(once, isa = baseline)]
impl ClosureJob {
    fn execute(&mut self, workers: Workers) {
        if let Some(closure) = self.0.take() {
            closure(workers);
        }
    }
}

impl fmt::Debug for ClosureJob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClosureJob").finish_non_exhaustive()
    }
}
