//! The run-time conditions of a selection that is made at playback.

use super::data::{CommandData, Obstacle};
use crate::component::kind::{Kind, Shared};
use crate::component::{Component, ComponentType};
use crate::query::{DynamicQuery, QueryFilter, Selection};
use crate::world::Version;

/// Applies the conditions of a [`DeferredSelection`](super::DeferredSelection).
pub trait DeferredFilter<F: QueryFilter>: CommandData {
    #[doc(hidden)]
    fn narrow(self, selection: Selection<'_, F>) -> Selection<'_, F>;
}

pub(super) struct Since(pub(super) Version);

impl CommandData for Since {
    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        Ok(Self(self.0))
    }
}

impl<F: QueryFilter> DeferredFilter<F> for Since {
    fn narrow(self, selection: Selection<'_, F>) -> Selection<'_, F> {
        selection.since(self.0)
    }
}

impl<F: QueryFilter, A: DeferredFilter<F>, B: DeferredFilter<F>> DeferredFilter<F> for (A, B) {
    fn narrow(self, selection: Selection<'_, F>) -> Selection<'_, F> {
        self.1.narrow(self.0.narrow(selection))
    }
}

pub(super) struct ByValue<T>(pub(super) T);

impl<T: Component + Send> CommandData for ByValue<T> {
    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        Ok(Self(T::SPEC.clone.ok_or(Obstacle::NotClone(ComponentType::of::<T>()))?(&self.0)))
    }
}

impl<F: QueryFilter, T: Component<Kind = Shared> + Send + Sync> DeferredFilter<F> for ByValue<T>
where
    Shared: Kind<T>,
{
    fn narrow(self, selection: Selection<'_, F>) -> Selection<'_, F> {
        selection.with_shared(self.0)
    }
}

pub(super) struct ByQuery(pub(super) DynamicQuery);

impl CommandData for ByQuery {
    fn duplicate(&mut self) -> Result<Self, Obstacle> {
        Ok(Self(self.0.clone()))
    }
}

impl<F: QueryFilter> DeferredFilter<F> for ByQuery {
    fn narrow(self, selection: Selection<'_, F>) -> Selection<'_, F> {
        selection.with_query(&self.0)
    }
}
