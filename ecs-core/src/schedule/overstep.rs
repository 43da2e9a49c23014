//! The parameter that tells how far a frame is ahead of a fixed step.

use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;

use crate::access::Channel;
use crate::param::{Batches, CallInfo, Param, ParamState, RunSetup, Setup, misbound};
use crate::state::keeps_nothing;
use crate::system::Group;
use crate::util::name::Label;

/// The [`overstep`](crate::Time::overstep) of the fixed-step group `G`, for a program that has several.
///
/// ```
/// # use ecs_core::prelude::*;
/// #[system_group(fixed_step = 0.5)]
/// struct Economy;
///
/// #[system(group = Presentation)]
/// fn draw_progress(economy: Overstep<Economy>) {
///     println!("{:.0}% of the way to pay day", 100.0 * economy.get());
/// }
/// ```
///
/// [`Schedule::set_overstep`](crate::Schedule::set_overstep) has an example that draws by it.
pub struct Overstep<G>(f32, PhantomData<fn() -> G>);

impl<G> Overstep<G> {
    /// How far the frame is ahead of the group's last tick, in steps. It is zero before the first.
    #[inline]
    pub fn get(self) -> f32 {
        self.0
    }
}

impl<G> Clone for Overstep<G> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<G> Copy for Overstep<G> {}

impl<G> fmt::Debug for Overstep<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<G: Group> Param for Overstep<G> {
    type Source = ();
    type State = OverstepState;
    type Item<'w> = Self;
    const CHANNEL: Channel = Channel::Overstep(Label::of::<G>());
    const COUNTS_CHUNKS: bool = false;

    #[inline(always)]
    fn get<'w>((): (), state: &'w OverstepState, (): &'w mut (), _: CallInfo) -> Self::Item<'w> {
        Self(state.value, PhantomData)
    }
}

/// The group's overstep when the run began.
#[derive(Clone, Copy)]
pub struct OverstepState {
    group: TypeId,
    value: f32,
}

keeps_nothing!([] OverstepState);

impl ParamState for OverstepState {
    type Batch = ();
    type Output = ();

    fn new(setup: &mut Setup<'_>) -> Self {
        let Channel::Overstep(group) = setup.channel else { misbound() };
        Self { group: group.id, value: 0.0 }
    }

    fn end(&mut self, _: Batches<'_, ()>, (): ()) {}

    fn fork(&self) -> Option<Self> {
        Some(*self)
    }

    fn begin(&mut self, run: &RunSetup<'_>) {
        self.value = run.core.overstep(self.group);
    }
}
