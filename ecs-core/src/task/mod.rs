//! Work that spans frames, such as a path search.
//!
//! It is no job: a frame and a structural change wait for every job, and for no task. A task owns its data, so its
//! result is the same whenever it is worked out, and by whom. The handles share one place for that result. A snapshot
//! therefore only clones a handle, and a tick that is played again finds the work done.

#[allow(unsafe_code)]
mod priority;
mod queue;
#[cfg(feature = "serde")]
mod saved;
mod work;

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;
use std::panic::{Location, RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

pub(crate) use queue::TaskQueue;
pub use work::Cancellation;
use work::{Body, Source, Work};

use crate::component::frozen;
use crate::error::{Error, ErrorKind};
use crate::util::name::Label;

/// Work that [`Tasks::spawn`](crate::Tasks::spawn) has started, and the tick at which its result arrives.
///
/// Keep it in a component, a resource or a system. The work is cancelled when the last clone is dropped, so also when
/// its entity is despawned. Checksums read the tick.
///
/// See [`Tasks`](crate::Tasks) for an example.
#[must_use = "a task is cancelled when it is dropped"]
pub struct Task<T> {
    handle: Arc<Handle<T>>,
    due: Tick,
    /// The derives find ids by the auto traits of a field, which are to be those of `T` alone.
    marker: PhantomData<T>,
}

impl<T: UnwindSafe> UnwindSafe for Task<T> {}
impl<T: RefUnwindSafe> RefUnwindSafe for Task<T> {}

/// A tick of the frames, or of a group with a clock.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tick {
    pub(crate) clock: Option<Label>,
    pub(crate) number: u64,
}

impl Tick {
    fn clock_id(self) -> Option<TypeId> {
        self.clock.map(|clock| clock.id)
    }

    fn unit(self) -> String {
        self.clock.map_or("frames".to_owned(), |clock| format!("ticks of `{clock}`"))
    }
}

struct Handle<T>(Arc<Work<T>>);

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl<T: Send + Sync + 'static> Task<T> {
    #[track_caller]
    pub(crate) fn start(queue: &TaskQueue, due: Tick, body: Body<T>) -> Self {
        let work = Arc::new(Work::new(body, Source::Code(Location::caller())));
        queue.push(Arc::downgrade(&work) as _);
        Self { handle: Arc::new(Handle(work)), due, marker: PhantomData }
    }
}

impl<T> Task<T> {
    /// The [tick](crate::Time::tick) from which it has a result.
    pub fn due_tick(&self) -> u64 {
        self.due.number
    }

    /// Drops it.
    pub fn cancel(self) {}

    /// What its ticks count.
    fn unit(&self) -> String {
        match &self.handle.0.source {
            Source::Code(_) => self.due.unit(),
            #[cfg(feature = "serde")]
            Source::Save(unit) => unit.clone(),
        }
    }

    pub(crate) fn poll(&self, now: Tick) -> Option<Result<&T, Error>> {
        let work = &*self.handle.0;
        let (source, is_its_clock): (&dyn fmt::Display, _) = match &work.source {
            Source::Code(location) => (location, now.clock_id() == self.due.clock_id()),
            #[cfg(feature = "serde")]
            Source::Save(unit) => (&"a save", now.unit() == *unit),
        };
        let failure = |cause: String| {
            Error::new(ErrorKind::TaskFailed, format!("the task from {source} {cause}"))
        };
        if !is_its_clock {
            return Some(Err(failure(format!(
                "counts {}, and was polled where time goes by {}\nhelp: start and poll it under one clock",
                self.unit(),
                now.unit()
            ))));
        }
        let result = (now.number >= self.due.number).then(|| work.result())?;
        Some(result.as_ref().map_err(|message| failure(format!("panicked: {message}"))))
    }
}

impl<T> Clone for Task<T> {
    fn clone(&self) -> Self {
        Self { handle: Arc::clone(&self.handle), due: self.due, marker: PhantomData }
    }
}

// To read the result would be to wait for it. It counts once a system has stored it.
frozen! {
    [T] for Task<T>: |task, hasher| task.due.number.state_hash(hasher);
}

impl<T> fmt::Debug for Task<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Task").field("due_tick", &self.due.number).finish_non_exhaustive()
    }
}
