//! The parameter that lends a vector.

use std::marker::PhantomData;

use super::custom::{Batches, CallInfo, Param, ParamState};
use super::run::Setup;
use crate::state::keeps_nothing;

/// A vector that keeps its memory, and is empty at the start of each chunk or system run.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Resource, Clone, Default)] struct Score(u32);
/// # #[derive(Component, Clone, Debug, PartialEq)] struct Health(u32);
/// # let mut world = World::new();
/// #[system]
/// fn find_median(units: Query<&Health>, mut sorted: Scratch<u32>, mut score: ResMut<Score>) {
///     sorted.extend(units.iter().map(|health| health.0)); // allocates only when it grows
///     sorted.sort_unstable();
///     score.0 = sorted[sorted.len() / 2];
/// }
///
/// world.init_resource::<Score>().spawn_batch([9, 1, 4].map(Health));
/// world.run_system(FindMedianSystem)?;
/// assert_eq!(world.resource::<Score>()?.0, 4);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Scratch<'w, T>(&'w mut Vec<T>);

deref_to!(mut Scratch.0: Vec<T>);

/// All that it has is in its batches: a vector, and the chunk that this was last lent to.
pub struct ScratchState<T>(PhantomData<fn(T) -> T>);

keeps_nothing!([T: 'static] ScratchState<T>);

impl<T: Send + 'static> Param for Scratch<'_, T> {
    type Source = ();
    type State = ScratchState<T>;
    type Item<'w> = Scratch<'w, T>;

    #[inline(always)]
    fn get<'w>(
        (): (),
        _: &'w Self::State,
        (items, chunk): &'w mut (Vec<T>, usize),
        call: CallInfo,
    ) -> Scratch<'w, T> {
        if std::mem::replace(chunk, call.chunk()) != call.chunk() {
            items.clear();
        }
        Scratch(items)
    }
}

impl<T: Send + 'static> ParamState for ScratchState<T> {
    type Batch = (Vec<T>, usize);
    type Output = ();

    fn new(_: &mut Setup<'_>) -> Self {
        Self(PhantomData)
    }

    fn end(&mut self, _: Batches<'_, Self::Batch>, (): ()) {}

    fn recycle((items, _): &mut Self::Batch) -> usize {
        items.clear();
        items.capacity() * size_of::<T>()
    }

    fn fork(&self) -> Option<Self> {
        Some(Self(PhantomData))
    }
}
