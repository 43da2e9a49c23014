//! A kind of parameter: `Tally<T>` counts on all threads, and adds up in the resource `Total<T>`.

use std::marker::PhantomData;

use ecs_core::prelude::*;
use ecs_core::{Batches, CallInfo, ItemOf, ParamState, Setup, WorldState};

/// What all tallies of `T` have counted.
#[derive(Resource, Clone, Default)]
#[resource(clone)]
pub struct Total<T>(pub u64, PhantomData<T>);

pub trait Counted: Clone + Send + Sync + 'static {}

pub struct Tally<'w, T> {
    count: &'w mut u64,
    state: &'w TallyState<T>,
}

impl<T> Tally<'_, T> {
    pub fn add(&mut self, count: u64) {
        *self.count += count;
    }

    /// What this parameter counted in its earlier runs.
    pub fn so_far(&self) -> u64 {
        self.state.0
    }
}

#[derive(WorldState, Clone)]
#[world_state(clone)]
pub struct TallyState<T>(u64, PhantomData<T>);

impl<T: Counted> Param for Tally<'_, T> {
    type Source = ();
    type State = TallyState<T>;
    type Item<'w> = Tally<'w, T>;

    fn get<'w>((): (), state: &'w TallyState<T>, count: &'w mut u64, _: CallInfo) -> Tally<'w, T> {
        Tally { count, state }
    }
}

impl<T: Counted> ParamState for TallyState<T> {
    type Batch = u64;
    type Output = ResMut<'static, Total<T>>;

    fn new(_: &mut Setup<'_>) -> Self {
        Self(0, PhantomData)
    }

    fn end(&mut self, batches: Batches<'_, u64>, mut total: ItemOf<'_, Self::Output>) {
        let count: u64 = batches.map(|count| *count).sum();
        self.0 += count;
        total.0 += count;
    }
}
