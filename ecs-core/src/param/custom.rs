//! The safe traits for a new kind of parameter.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;

use crossbeam_utils::CachePadded;

use super::fetch::{ItemOf, SystemParam};
use super::list::{AnyParamState, BatchParams};
use super::run::{RunSetup, Sender, Setup};
use crate::access::Channel;
use crate::state::WorldState;

/// A kind of parameter, written in safe code. It works in systems, in all kinds of job and in
/// [groups](macro@crate::Param), and its conflicts are found at compile time.
///
/// Each call is given an item that [`get`](Self::get) makes of three things: other parameters, which
/// are all that it can reach of the world; a state that the threads of a job share; and a *batch*
/// that one thread has to itself.
///
/// ```
/// use ecs_core::prelude::*;
/// use ecs_core::{Batches, CallInfo, ItemOf, Param, ParamState, Setup, WorldState};
///
/// #[derive(Component)]
/// struct Mass(f32);
///
/// #[derive(Resource, Clone, Default)]
/// struct TotalMass(f32);
///
/// /// Adds to `TotalMass`, from any number of threads.
/// struct Weigh<'w>(&'w mut f32);
///
/// #[derive(WorldState)]
/// struct Scales;
///
/// impl Param for Weigh<'_> {
///     type Source = ();
///     type State = Scales;
///     type Item<'w> = Weigh<'w>;
///
///     fn get<'w>((): (), _: &'w Scales, sum: &'w mut f32, _: CallInfo) -> Weigh<'w> {
///         Weigh(sum)
///     }
/// }
///
/// impl ParamState for Scales {
///     type Batch = f32;
///     type Output = ResMut<'static, TotalMass>;
///
///     fn new(_: &mut Setup<'_>) -> Self {
///         Self
///     }
///
///     fn end(&mut self, sums: Batches<'_, f32>, mut total: ItemOf<'_, Self::Output>) {
///         total.0 = sums.map(|sum| *sum).sum();
///     }
/// }
///
/// #[system(parallel)]
/// fn weigh_all(mass: &Mass, weigh: Weigh) {
///     *weigh.0 += mass.0;
/// }
///
/// let mut world = World::new();
/// world.init_resource::<TotalMass>().spawn_batch((0..1000).map(|_| Mass(0.5)));
/// world.run_system(WeighAllSystem)?;
/// assert_eq!(world.resource::<TotalMass>()?.0, 500.0);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub trait Param {
    /// The parameters that each call borrows: one, a tuple or `()`. Write their lifetimes as `'static`.
    type Source: SystemParam;
    /// What lasts from run to run, or `()`. Each system or job that takes the parameter has its own.
    type State: ParamState;
    /// What the function is given: `Self`, with this lifetime.
    type Item<'w>;

    #[doc(hidden)]
    const CHANNEL: Channel = Channel::None;
    /// Without it a job may skip the counting that `CallInfo::chunk` needs.
    #[doc(hidden)]
    const COUNTS_CHUNKS: bool = true;

    /// Makes the item for one call: of a system, or of a job for one entity or chunk.
    fn get<'w>(
        source: ItemOf<'w, Self::Source>,
        state: &'w Self::State,
        batch: &'w mut <Self::State as ParamState>::Batch,
        call: CallInfo,
    ) -> Self::Item<'w>;
}

/// What a [`Param`] keeps from run to run. Snapshots cover it, as it is a [`WorldState`]. It belongs to its
/// schedule, so checksums and `World::clear` do not reach it, and one that asks to be saved is refused.
///
/// A parallel job that has one is cut into the same batches on any number of threads, so even a sum of
/// floats has the same bits. Two runs of that job never overlap.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the state of a parameter",
    note = "implement `ParamState` for it, or use `()` if the parameter keeps nothing"
)]
pub trait ParamState: WorldState + Send + Sync + Sized {
    /// What the calls for some neighbouring chunks gather, on one thread. Each run starts with empty ones.
    type Batch: Default + Send + 'static;
    /// The parameters that [`end`](Self::end) borrows, or `()`. They may write in a parallel job too.
    type Output: SystemParam;

    /// Called once, when the system or job first meets its world.
    fn new(setup: &mut Setup<'_>) -> Self;

    /// Called on one thread after the last call of a run, with the batches in the order of their
    /// entities. After a panic it is not, and the batches are dropped.
    fn end(&mut self, batches: Batches<'_, Self::Batch>, output: ItemOf<'_, Self::Output>);

    /// Empties a batch after `end`. Replace this to keep its memory, and return how many bytes that is,
    /// so that [`World::shrink_to_fit`](crate::World::shrink_to_fit) can take them back.
    fn recycle(batch: &mut Self::Batch) -> usize {
        *batch = Self::Batch::default();
        0
    }

    /// A state for a run that overlaps the last. With one, the result must not depend on the batches.
    #[doc(hidden)]
    fn fork(&self) -> Option<Self> {
        None
    }

    /// On the main thread before a run. A job calls this and `post` only on forks.
    #[doc(hidden)]
    fn begin(&mut self, _run: &RunSetup<'_>) {}

    /// Before the first call of a batch.
    #[doc(hidden)]
    #[inline(always)]
    fn open(&self, _batch: &mut Self::Batch, _call: CallInfo) {}

    /// On the main thread: after `end`, or before the first call if the run goes to another thread.
    #[doc(hidden)]
    fn post(&mut self, _sender: &mut Sender<'_, '_>) {}

    /// In place of `end`, for a run that panicked or was cancelled.
    #[doc(hidden)]
    fn abort(&mut self, _batches: Batches<'_, Self::Batch>) {}
}

impl ParamState for () {
    type Batch = ();
    type Output = ();

    fn new(_: &mut Setup<'_>) {}

    fn end(&mut self, _: Batches<'_, ()>, (): ()) {}

    fn fork(&self) -> Option<()> {
        Some(())
    }
}

impl<S: ParamState> AnyParamState for S {
    fn fork_any(&self) -> Option<Box<dyn AnyParamState>> {
        Some(Box::new(self.fork()?))
    }

    fn begin_any(&mut self, run: &RunSetup<'_>) {
        self.begin(run);
    }

    fn post_any(&mut self, sender: &mut Sender<'_, '_>) {
        self.post(sender);
    }

    fn abort_any(&mut self, batches: &mut [BatchParams], slot: usize) {
        self.abort(Batches::new(batches, slot));
    }
}

/// Where one call of a system or job is.
///
/// See [`Param`](trait@crate::Param) for an example.
#[derive(Clone, Copy, Debug)]
pub struct CallInfo {
    pub(super) chunk: usize,
    /// The number of a job's batch. `None` in a system.
    pub(super) batch: Option<usize>,
    pub(super) since: u64,
}

impl CallInfo {
    /// A number for the chunk being visited, or zero where there is none. It rises from chunk to chunk,
    /// and is the same on any number of threads.
    #[inline(always)]
    pub fn chunk(self) -> usize {
        self.chunk
    }
}

/// The batches of one run, in the order of their entities. There is at least one.
///
/// See [`Param`](trait@crate::Param) for an example.
pub struct Batches<'a, B> {
    batches: std::slice::IterMut<'a, BatchParams>,
    slot: usize,
    marker: PhantomData<&'a mut B>,
}

impl<'a, B> Batches<'a, B> {
    pub(super) fn new(batches: &'a mut [BatchParams], slot: usize) -> Self {
        Self { batches: batches.iter_mut(), slot, marker: PhantomData }
    }
}

impl<'a, B: 'static> Iterator for Batches<'a, B> {
    type Item = &'a mut B;

    #[inline]
    fn next(&mut self) -> Option<&'a mut B> {
        let value: &mut dyn Any = &mut *self.batches.next()?.values[self.slot];
        Some(value.downcast_mut::<CachePadded<B>>().expect("a slot has one type of batch"))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.batches.size_hint()
    }
}

impl<B: 'static> ExactSizeIterator for Batches<'_, B> {}

impl<B> fmt::Debug for Batches<'_, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches").field("len", &self.batches.len()).finish()
    }
}
