//! The types that narrow a query.

use std::marker::PhantomData;

use super::QueryData;
use super::order::{InOwnOrder, KeptOrder};
use super::reader::check_watched;
use crate::access::Term;
use crate::component::link::{Acyclic, Sources};
use crate::component::{AnyComponent, AwaitsCleanup, ComponentType, Enableable};
use crate::storage::index::{InOrder, Indexed};
use crate::util::sealed::Seal;

/// A condition on the entities of a query. A tuple of filters means "and".
///
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query filter",
    label = "not a filter",
    note = "to ask for a component `T` without reading it, write `With<T>`",
    note = "data such as `&T` goes in the first argument: `Query<(&A, &mut B), (With<C>, Without<D>)>`"
)]
pub trait QueryFilter {
    #[doc(hidden)]
    const SEAL: Seal;
    /// It fetches nothing.
    #[doc(hidden)]
    const TERM: Term;
    /// What an iterator keeps for it: `()`, unless it has an order.
    type Order: KeptOrder;
}

macro_rules! any_order {
    () => { () };
    ($first:ty $(, $rest:ty)*) => { <$first as KeptOrder>::Or<any_order!($($rest),*)> };
}

macro_rules! filters {
    ($($(#[$doc:meta])* $name:ident $(<$arg:ident: $bound:path $(| $more:path)?>)? => $term:expr $(, $order:ty)?;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name $(<$arg>)? (PhantomData<fn() -> ($($arg,)?)>);

        impl $(<$arg: $bound $(+ $more)?>)? QueryFilter for $name $(<$arg>)? {
            const SEAL: Seal = Seal;
            const TERM: Term = $term;
            type Order = any_order!($($order)?);
        }
    )*};
}

filters! {
    /// The entity has `T`, and it is enabled.
    With<T: AnyComponent> => Term::With(ComponentType::of::<T>());
    /// The entity lacks `T`, or it is disabled.
    Without<T: AnyComponent> => Term::Without(ComponentType::of::<T>());
    /// The entity has `T`, and it is disabled. The query's data may still name `T`.
    WithDisabled<T: AnyComponent | Enableable> => Term::WithDisabled(ComponentType::of::<T>());
    /// The entity has `T`, enabled or not, even if the query's data names `T`.
    Present<T: AnyComponent> => Term::Present(ComponentType::of::<T>());
    /// The entity lacks `T`. A disabled `T` does not count as lacking.
    Absent<T: AnyComponent> => Term::Absent(ComponentType::of::<T>());
    /// The entity has all that the aspect `A` requires. Nothing is read, though [`WriteGroups`]
    /// counts what `A` would write.
    WithAspect<A: QueryData> => Term::Matching(&A::TERM);
    /// The entity has `T`, and since the system last ran `T` was open to writing in its chunk, or an
    /// entity there may have begun to match the query.
    Changed<T: AnyComponent> => Term::Changed(ComponentType::of::<T>());
    /// The entity has `T`, and has gained it since the last run of this parameter or job. At the first run, and
    /// outside systems, all that have it pass. Overwriting does not count, but a link's new target does.
    Added<T: AnyComponent> => Term::Added(ComponentType::of::<T>());
    /// The entity passes the filter `F`, and has started to since the last run of this parameter or job. At the first
    /// run, and outside systems, all that pass `F` do. [`Exited`](crate::Exited) lists those that stopped.
    Entered<F: QueryFilter> => { check_watched(F::TERM); Term::Entered(&F::TERM) };
    /// Visits the entities that have `T` in the order of its `#[index(ordered)]` key, and then of their ids, as that was
    /// when the loop began.
    SortedBy<T: Sorts> => Term::SortedBy(ComponentType::of::<T>()), InOwnOrder;
    /// Visits each entity after its ancestors along the link `R`: by the longest path to a root, and then as usual.
    /// A job with it may write `T` and read `T` through joins along `R`.
    ParentsFirst<R: Acyclic> => Term::ByDepth(ComponentType::of::<R::Holder>(), ComponentType::of::<R::Holder>()), InOwnOrder;
    /// Visits each entity after its descendants along the link `R`, the deepest first. A job with it may write `T`
    /// and read `T` through joins along `Sources<R>`.
    ChildrenFirst<R: Acyclic> => Term::ByDepth(ComponentType::of::<R::Holder>(), ComponentType::of::<Sources<R>>()), InOwnOrder;
    /// An entity entered or left the chunk since the system last ran.
    OrderChanged => Term::OrderChanged;
    /// The entity was despawned, and only its cleanup components remain.
    Despawned => Term::With(ComponentType::of::<AwaitsCleanup>());
    /// Skips entities on which another component claims a type that this query writes. See
    /// [`write_group`](crate::write_group).
    WriteGroups => Term::WriteGroups;
    /// Entities with [`Prefab`](crate::Prefab) match too.
    IncludePrefabs => Term::IncludePrefabs;
    /// Entities with [`Disabled`](crate::Disabled) match too.
    IncludeDisabled => Term::IncludeDisabled;
    /// Data, [`With`] and [`Changed`] match disabled components too. [`Without`] and
    /// [`WithDisabled`] keep their meaning.
    IgnoreEnabled => Term::IgnoreEnabled;
}

/// A component with an `ordered` key.
pub trait Sorts: Indexed<Store: InOrder<<Self as Indexed>::Key>> {}

impl<T: Indexed<Store: InOrder<T::Key>>> Sorts for T {}

/// At least one filter of the tuple `T` holds.
#[derive(Debug)]
pub struct Or<T>(PhantomData<fn() -> T>);

macro_rules! tuple {
    ($($ty:ident $var:ident)*) => {
        impl<$($ty: QueryFilter),*> QueryFilter for ($($ty,)*) {
            const SEAL: Seal = Seal;
            const TERM: Term = Term::All(&[$($ty::TERM),*]);
            type Order = any_order!($($ty::Order),*);
        }

        impl<$($ty: QueryFilter),*> QueryFilter for Or<($($ty,)*)> {
            const SEAL: Seal = Seal;
            const TERM: Term = Term::Or(&[$($ty::TERM),*]);
            type Order = ();
        }
    };
}
for_tuples!(tuple);
