//! What the parameters that borrow one value give to a function.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::query::QueryData;

/// Reads the world's [resource](macro@crate::Resource) `T`. It derefs to `T`.
///
/// If the world has none, the system or job does not run, and the frame's error names both. Take an
/// `Option<Res<T>>` where that is no fault.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Velocity(f32);
/// #[derive(Resource)]
/// struct Gravity(f32);
///
/// #[system(parallel)]
/// fn fall(velocity: &mut Velocity, gravity: Res<Gravity>, time: Time) {
///     velocity.0 += gravity.0 * time.delta();
/// }
/// ```
// Not `Clone`, so that `res.clone()` clones the value.
pub struct Res<'w, T> {
    pub(super) value: &'w T,
    pub(super) is_changed: bool,
}

deref_to!(Res.value: T);

impl<'w, T> Res<'w, T> {
    /// Whether it has been inserted or written since the last run of this system or job.
    #[inline]
    pub fn is_changed(&self) -> bool {
        self.is_changed
    }

    /// The reference, for as long as the parameter is lent.
    #[inline]
    pub fn into_inner(self) -> &'w T {
        self.value
    }
}

/// Writes the world's [resource](macro@crate::Resource) `T`. It derefs to `T`, and only a mutable
/// deref counts as a change.
///
/// A missing one is an error, as for [`Res`]. A job that takes it cannot run in parallel.
pub struct ResMut<'w, T> {
    pub(super) value: &'w mut T,
    pub(super) changed: &'w AtomicU64,
    pub(super) version: u64,
    pub(super) since: u64,
}

deref_to!(ResMut.value: T);

impl<'w, T> ResMut<'w, T> {
    /// Whether it has been inserted or written since the last run of this system or job.
    #[inline]
    pub fn is_changed(&self) -> bool {
        self.changed.load(Relaxed) > self.since
    }

    /// The reference, for as long as the parameter is lent. It counts as a change.
    #[inline]
    pub fn into_inner(self) -> &'w mut T {
        self.changed.store(self.version, Relaxed);
        self.value
    }
}

impl<T> DerefMut for ResMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.changed.store(self.version, Relaxed);
        self.value
    }
}

/// Reads the world's array of `T`, after the jobs that write it. It derefs to `[T]`.
///
/// A job fills the array through [`Fill<T>`](crate::Fill), or a system through [`ArrayMut<T>`].
/// Until then it is empty. Give each array an element type of its own.
pub struct Array<'w, T>(pub(super) &'w [T]);

deref_to!(Array.0: [T]);

/// Changes the world's array of `T`. It derefs to `Vec<T>`.
pub struct ArrayMut<'w, T>(pub(super) &'w mut Vec<T>);

deref_to!(mut ArrayMut.0: Vec<T>);

/// A value that one system or job keeps from run to run. It starts as `T::default()`.
pub struct Local<'w, T>(pub(super) &'w mut T);

deref_to!(mut Local.0: T);

/// The one entity that matches a query. It derefs to the item.
///
/// While there is no match the system or job is skipped, unless it takes an `Option<Single<..>>`. Several are an
/// error.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Score(u32);
/// #[system]
/// fn reward(mut score: Single<&mut Score>) {
///     score.0 += 1;
/// }
/// ```
pub struct Single<'w, D: QueryData, F = ()> {
    pub(super) item: D::Item<'w>,
    pub(super) marker: PhantomData<fn(F) -> F>,
}

impl<'w, D: QueryData, F> Single<'w, D, F> {
    /// The item, for instance to take a tuple apart.
    #[inline]
    pub fn into_inner(self) -> D::Item<'w> {
        self.item
    }
}

impl<'w, D: QueryData, F> Deref for Single<'w, D, F> {
    type Target = D::Item<'w>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.item
    }
}

impl<D: QueryData, F> DerefMut for Single<'_, D, F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.item
    }
}

impl<'w, D: QueryData<Item<'w>: fmt::Debug>, F> fmt::Debug for Single<'w, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.item.fmt(f)
    }
}
