//! The parameter that lends each thread a value of its own.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::custom::{Batches, CallInfo, Param, ParamState};
use super::run::Setup;
use crate::pool::Workers;
use crate::state::keeps_nothing;
use crate::world::Release;

/// Working memory that one thread keeps for one system or job, from call to call and from frame to frame. It starts as
/// `T::default()`, and derefs to `T`.
///
/// It is a cache: which thread makes a call is up to timing, snapshots leave it out, and
/// [`World::shrink_to_fit`](crate::World::shrink_to_fit) drops it. So no result may depend on what earlier calls left there.
///
/// ```
/// # use ecs_core::prelude::*;
/// #[derive(Component)]
/// struct Offers(Vec<u32>);
///
/// #[derive(Component)]
/// struct Median(u32);
///
/// #[system(parallel)]
/// fn settle(offers: &Offers, median: &mut Median, mut sorted: PerThread<Vec<u32>>) {
///     sorted.clone_from(&offers.0);
///     sorted.sort_unstable();
///     median.0 = sorted[sorted.len() / 2];
/// }
///
/// # let mut world = World::new();
/// world.spawn((Offers(vec![9, 1, 4]), Median(0)));
/// world.run_system(SettleSystem)?;
/// assert_eq!(world.single::<Median>()?.0, 4);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct PerThread<'w, T> {
    /// `None` only while it is dropped.
    value: Option<Box<T>>,
    place: &'w Place<T>,
}

impl<T> Deref for PerThread<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value.as_ref().expect("it has its value until it is dropped")
    }
}

impl<T> DerefMut for PerThread<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_mut().expect("it has its value until it is dropped")
    }
}

/// A value that a panic may have left half changed is not used again.
impl<T> Drop for PerThread<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if !std::thread::panicking() {
            std::mem::swap(&mut *self.place.lock(), &mut self.value);
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for PerThread<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// It is empty while its value is lent, so no lock is held during a call.
type Place<T> = Mutex<Option<Box<T>>>;

/// One for each thread.
struct Places<T>(Box<[CachePadded<Place<T>>]>);

impl<T: Send> Release for Places<T> {
    fn release(&self) {
        for place in &self.0 {
            let value = place.lock().take();
            drop(value);
        }
    }
}

/// All runs of a job share the places.
pub struct PerThreadState<T>(Arc<Places<T>>);

keeps_nothing!([T: 'static] PerThreadState<T>);

impl<T: Default + Send + 'static> Param for PerThread<'_, T> {
    type Source = Workers<'static>;
    type State = PerThreadState<T>;
    type Item<'w> = PerThread<'w, T>;
    const COUNTS_CHUNKS: bool = false;

    #[inline]
    fn get<'w>(
        workers: Workers<'w>,
        PerThreadState(places): &'w Self::State,
        (): &'w mut (),
        _: CallInfo,
    ) -> PerThread<'w, T> {
        // In a sync test there can be more threads than places.
        let place = places.0.get(workers.seat()).unwrap_or(&places.0[0]);
        let kept = place.lock().take();
        PerThread { value: Some(kept.unwrap_or_default()), place }
    }
}

impl<T: Send + 'static> ParamState for PerThreadState<T> {
    type Batch = ();
    type Output = ();

    fn new(setup: &mut Setup<'_>) -> Self {
        let places = (0..setup.core.pool().threads()).map(|_| CachePadded::default());
        let places = Arc::new(Places(places.collect()));
        setup.core.release_on_shrink(Arc::downgrade(&places) as _);
        Self(places)
    }

    fn end(&mut self, _: Batches<'_, ()>, (): ()) {}

    fn fork(&self) -> Option<Self> {
        Some(Self(Arc::clone(&self.0)))
    }
}
