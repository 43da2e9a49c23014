//! The kinds of parameter that reach the world. All others are safe [`Param`]s made of these.

use std::any::{Any, TypeId};
use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crossbeam_utils::CachePadded;

use super::custom::{Batches, CallInfo, Param, ParamState};
use super::fetch::{Args, StateMaker, SystemParam};
use super::items::{Array, ArrayMut, Local, Res, ResMut, Single};
use super::list::{BatchParams, Slot, misbound};
use super::status::{SystemState, SystemStatus};
use crate::access::{Access, Parameter, ResourceUse, StateAccess, Term};
use crate::entity::Entity;
use crate::pool::Workers;
use crate::query::{
    Cursor, Filters, NO_FILTERS, Query, QueryData, QueryFilter, QueryMask, QueryState, Touch,
    check_mask,
};
use crate::state::{ErasedValue, Resource, ResourceValue, StateType};
use crate::storage::Storage;
use crate::util::name::{Label, ShortName};
use crate::util::slack::Slack;
use crate::world::{StateCell, Time, World, WorldCell};

/// # Safety
///
/// The parameter at `args` has a slot, and `'a` ends within their lifetime.
#[inline(always)]
unsafe fn query_state<'a>(args: &Args<'_>) -> &'a QueryState {
    // SAFETY: A query state changes only when no item of it is in use.
    let Slot::Query(query_state) = (unsafe { &*args.slot() }) else { misbound() };
    query_state
}

/// # Safety
///
/// As for `query_state`.
#[inline(always)]
unsafe fn state_cell<'a>(args: &Args<'_>) -> &'a StateCell {
    // SAFETY: No batch writes such a slot.
    let Slot::Resource(cell, _) = (unsafe { &*args.slot() }) else { misbound() };
    cell
}

// SAFETY: The query has the access of its terms.
unsafe impl<D: QueryData, F: QueryFilter> SystemParam for Query<'_, D, F> {
    type Item<'w> = Query<'w, D, F>;
    type Fetch = Query<'static, (), ()>;
    const ACCESS: Access = Access::Query(Term::All(&[D::TERM, F::TERM]));

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn fetch(args: &Args<'_>) -> Self::Fetch {
        // SAFETY: The slot is a refreshed query state with filters for each batch, and `()` fetches nothing.
        unsafe {
            let filters = &mut *args.batch_value::<Filters>();
            match args.batch {
                Some(_) => filters.reset(),
                None => filters.begin_run(&args.world),
            }
            Query::new(args.world, query_state(args), Some(filters), args.batch.is_none())
        }
    }

    #[inline(always)]
    unsafe fn item<'a>(query: &mut Self::Fetch, _: usize) -> Self::Item<'a> {
        // SAFETY: The query state was bound for these terms, whose access the cell has.
        unsafe { query.lend() }
    }

    #[inline(always)]
    unsafe fn look_ahead(query: &Self::Fetch, ids: [Entity; 2]) {
        // SAFETY: The query state was bound for these terms.
        unsafe { query.look_ahead::<D>(ids) }
    }
}

// SAFETY: A mask reaches no data.
unsafe impl<F: QueryFilter> SystemParam for QueryMask<'_, F> {
    type Item<'w> = QueryMask<'w, F>;
    type Fetch = QueryMask<'static, ()>;
    const ACCESS: Access = Access::QueryMask(check_mask(F::TERM));

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn fetch(args: &Args<'_>) -> Self::Fetch {
        // SAFETY: It has a slot, and `item` shortens the lifetime.
        QueryMask::new(args.world.storage(), unsafe { query_state(args) })
    }

    #[inline(always)]
    unsafe fn item<'a>(mask: &mut Self::Fetch, _: usize) -> Self::Item<'a> {
        mask.retype()
    }
}

// SAFETY: The item has the access of its terms.
unsafe impl<D: QueryData, F: QueryFilter> SystemParam for Option<Single<'_, D, F>> {
    type Item<'w> = Option<Single<'w, D, F>>;
    type Fetch = Option<(D::Fetch, usize)>;
    const ACCESS: Access = Access::OptionalSingle(Term::All(&[D::TERM, F::TERM]));

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn fetch(args: &Args<'_>) -> Self::Fetch {
        let WorldCell { version, since, .. } = args.world;
        // SAFETY: The slot is a refreshed query state for these terms, so the cursor has their sources.
        unsafe {
            let (storage, query_state) = (args.world.storage(), query_state(args));
            query_state.debug_assert_ready(&args.world);
            if let Some(mut cursor) = query_state.plainly_first(storage, version) {
                return Some((D::fetch(&mut cursor), 0));
            }
            let (mut cursor, row) = first_row(storage, query_state, (version, since))?;
            Some((D::fetch(&mut cursor), row))
        }
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: &mut Self::Fetch, chunk: usize) -> Self::Item<'a> {
        // SAFETY: The fetch is that of the required form, which has the same terms.
        Some(unsafe { <Single<'_, D, F>>::item(fetch.as_mut()?, chunk) })
    }
}

// SAFETY: It is the optional form, whose slot is the same.
unsafe impl<D: QueryData, F: QueryFilter> SystemParam for Single<'_, D, F> {
    type Item<'w> = Single<'w, D, F>;
    type Fetch = (D::Fetch, usize);
    const ACCESS: Access = Access::Single(Term::All(&[D::TERM, F::TERM]));

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn fetch(args: &Args<'_>) -> Self::Fetch {
        // SAFETY: Both forms are bound alike.
        unsafe { <Option<Self>>::fetch(args) }.unwrap_or_else(|| unmatched(ShortName::of::<Self>))
    }

    #[inline(always)]
    unsafe fn item<'a>(&mut (fetch, row): &mut Self::Fetch, _: usize) -> Self::Item<'a> {
        // SAFETY: The row matched, the cell has the access of the terms, and the last item is gone.
        Single { item: unsafe { D::item(fetch, row) }, marker: PhantomData }
    }
}

#[cold]
fn first_row<'w>(
    storage: &'w Storage,
    query_state: &'w QueryState,
    versions: (u64, u64),
) -> Option<(Cursor<'w>, usize)> {
    let span = query_state.view(storage, &NO_FILTERS, versions).spans().fused().next()?;
    let row = span.sparse().next().unwrap_or(span.rows.start);
    Some((span.cursor_for(Touch::Row(row)), row))
}

#[cold]
fn unmatched(single: fn() -> ShortName) -> ! {
    panic!("`{}` no longer has a match", single())
}

// SAFETY: It reads the resource.
unsafe impl<T: Resource> SystemParam for Option<Res<'_, T>> {
    type Item<'w> = Option<Res<'w, T>>;
    type Fetch = Option<Res<'static, T>>;
    const ACCESS: Access =
        Access::Resource(StateType::of::<T>(), ResourceUse::Read { required: false });

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn fetch(args: &Args<'_>) -> Self::Fetch {
        // SAFETY: The slot is this world's cell for `T`, and `item` shortens the lifetime.
        let (cell, state) = unsafe { (state_cell(args), args.world.read(state_cell(args))) };
        debug_assert!((state as &dyn Any).is::<ResourceValue<T>>());
        // SAFETY: A cell is filed under the type of its state, and this one was bound for `T`.
        let value = unsafe { &*std::ptr::from_ref(state).cast::<ResourceValue<T>>() };
        let is_changed = cell.changed.load(Relaxed) > args.world.since;
        Some(Res { value: value.0.as_ref()?, is_changed })
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: &mut Self::Fetch, _: usize) -> Self::Item<'a> {
        fetch.as_ref().map(|res| Res { value: res.value, is_changed: res.is_changed })
    }
}

/// The `Fetch` of `ResMut`: the value, its version, and the run's version and last version.
pub struct Written<T>(*mut T, &'static AtomicU64, u64, u64);

// SAFETY: It writes the resource.
unsafe impl<T: Resource> SystemParam for Option<ResMut<'_, T>> {
    type Item<'w> = Option<ResMut<'w, T>>;
    type Fetch = Option<Written<T>>;
    const ACCESS: Access =
        Access::Resource(StateType::of::<T>(), ResourceUse::Write { required: false });

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn fetch(args: &Args<'_>) -> Self::Fetch {
        // SAFETY: The slot is this world's cell for `T`, and the check lets only one batch write it.
        let (cell, state) = unsafe { (state_cell(args), args.world.write(state_cell(args))) };
        debug_assert!((&*state as &dyn Any).is::<ResourceValue<T>>());
        // SAFETY: A cell is filed under the type of its state, and this one was bound for `T`.
        let value =
            unsafe { &mut *std::ptr::from_mut(state).cast::<ResourceValue<T>>() }.0.as_mut()?;
        Some(Written(value, &cell.changed, args.world.version, args.world.since))
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: &mut Self::Fetch, _: usize) -> Self::Item<'a> {
        let &Written(value, changed, version, since) = fetch.as_ref()?;
        // SAFETY: `fetch` had it exclusively, and the last item is gone.
        Some(ResMut { value: unsafe { &mut *value }, changed, version, since })
    }
}

macro_rules! required {
    ($($name:ident: $use:ident)*) => {$(
        // SAFETY: It is the optional form, whose slot is the same.
        unsafe impl<T: Resource> SystemParam for $name<'_, T> {
            type Item<'w> = $name<'w, T>;
            type Fetch = <Option<$name<'static, T>> as SystemParam>::Fetch;
            const ACCESS: Access = Access::Resource(StateType::of::<T>(), ResourceUse::$use { required: true });

            #[cfg_attr(not(debug_assertions), inline(always))]
            unsafe fn fetch(args: &Args<'_>) -> Self::Fetch {
                // SAFETY: Both forms are bound alike.
                let fetch = unsafe { <Option<$name<'_, T>>>::fetch(args) };
                Some(fetch.unwrap_or_else(|| removed(StateType::of::<T>())))
            }

            #[inline(always)]
            unsafe fn item<'a>(fetch: &mut Self::Fetch, chunk: usize) -> Self::Item<'a> {
                // SAFETY: The fetch is that of the optional form.
                unsafe { <Option<$name<'_, T>>>::item(fetch, chunk) }.unwrap_or_else(|| misbound())
            }
        }
    )*};
}
required!(Res: Read ResMut: Write);

/// The resource was there when the system began, which has removed it through `OneOf` since.
#[cold]
fn removed(ty: &StateType) -> ! {
    panic!("{}", ty.missing(None))
}

// SAFETY: It reads the array.
unsafe impl<T: Send + Sync + 'static> SystemParam for Array<'_, T> {
    type Item<'w> = Array<'w, T>;
    type Fetch = &'static [T];
    const ACCESS: Access =
        Access::Resource(StateType::array::<T>(), ResourceUse::Read { required: false });

    #[inline]
    unsafe fn fetch(args: &Args<'_>) -> Self::Fetch {
        // SAFETY: The slot is this world's cell for the array, and `item` shortens the lifetime.
        unsafe { args.world.read(state_cell(args)) }.typed::<ErasedValue>().elements()
    }

    #[inline(always)]
    unsafe fn item<'a>(elements: &mut Self::Fetch, _: usize) -> Self::Item<'a> {
        Array(elements)
    }
}

// SAFETY: It writes the array.
unsafe impl<T: Send + Sync + 'static> SystemParam for ArrayMut<'_, T> {
    type Item<'w> = ArrayMut<'w, T>;
    type Fetch = *mut Vec<T>;
    const ACCESS: Access =
        Access::Resource(StateType::array::<T>(), ResourceUse::Write { required: false });

    #[inline]
    unsafe fn fetch(args: &Args<'_>) -> Self::Fetch {
        // SAFETY: The slot is this world's cell for the array, and the check lets only one batch write it.
        unsafe { args.world.write(state_cell(args)) }
            .typed_mut::<ErasedValue>()
            .or_default::<Vec<T>>()
    }

    #[inline(always)]
    unsafe fn item<'a>(array: &mut Self::Fetch, _: usize) -> Self::Item<'a> {
        // SAFETY: `fetch` had it exclusively, and the last item is gone.
        ArrayMut(unsafe { &mut **array })
    }
}

// SAFETY: It reaches only its own slot.
unsafe impl<T: Default + Send + 'static> SystemParam for Local<'_, T> {
    type Item<'w> = Local<'w, T>;
    type Fetch = *mut T;
    const ACCESS: Access = Access::Local(Label::of::<T>());

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn fetch(args: &Args<'_>) -> *mut T {
        // SAFETY: The check keeps a job with a `Local` to one batch.
        let Slot::Local(value) = (unsafe { &mut *args.slot() }) else { misbound() };
        value.or_default::<T>()
    }

    #[inline(always)]
    unsafe fn item<'a>(value: &mut *mut T, _: usize) -> Self::Item<'a> {
        // SAFETY: `fetch` had it exclusively, and the last item is gone.
        Local(unsafe { &mut **value })
    }
}

// SAFETY: It is a copy.
unsafe impl SystemParam for Time {
    type Item<'w> = Self;
    type Fetch = Self;
    const ACCESS: Access = Access::Time;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn fetch(args: &Args<'_>) -> Self {
        args.time
    }

    #[inline(always)]
    unsafe fn item<'a>(time: &mut Self, _: usize) -> Self::Item<'a> {
        *time
    }
}

// SAFETY: It reaches only the pool.
unsafe impl SystemParam for Workers<'_> {
    type Item<'w> = Workers<'w>;
    type Fetch = Workers<'static>;
    const ACCESS: Access = Access::Workers;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn fetch(args: &Args<'_>) -> Self::Fetch {
        args.world.workers()
    }

    #[inline(always)]
    unsafe fn item<'a>(workers: &mut Self::Fetch, _: usize) -> Workers<'a> {
        *workers
    }
}

// SAFETY: It declares the whole world.
unsafe impl SystemParam for &mut World {
    type Item<'w> = &'w mut World;
    type Fetch = *mut World;
    const ACCESS: Access = Access::World;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn fetch(args: &Args<'_>) -> *mut World {
        args.system().world
    }

    #[inline(always)]
    unsafe fn item<'a>(world: &mut *mut World, _: usize) -> &'a mut World {
        // SAFETY: The check lets no parameter that reaches into the world stand beside this one.
        unsafe { &mut **world }
    }
}

// SAFETY: It reaches nothing of the world.
unsafe impl SystemParam for SystemState<'_> {
    type Item<'w> = SystemState<'w>;
    type Fetch = SystemState<'static>;
    const ACCESS: Access = Access::SystemState;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn fetch(args: &Args<'_>) -> Self::Fetch {
        // SAFETY: The runner lends its status for the call, and `item` shortens the lifetime.
        SystemState(unsafe { &*args.system().status })
    }

    #[inline(always)]
    unsafe fn item<'a>(state: &mut Self::Fetch, _: usize) -> SystemState<'a> {
        SystemState(state.0)
    }
}

/// Lends out two to four parameters in turn, so that they may conflict. Taking one first lets the
/// jobs end that use its data.
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Leader;
/// #[system]
/// fn follow(mut both: OneOf<(Single<&Position, With<Leader>>, Query<&mut Position>)>) {
///     let goal = both.first().0;
///     for position in both.second() {
///         position.0 += 0.1 * (goal - position.0);
///     }
/// }
///
/// # let mut world = World::new();
/// world.spawn((Position(10.0), Leader));
/// let duckling = world.spawn(Position(0.0));
/// world.run_system(FollowSystem)?;
/// assert_eq!(world.get::<Position>(duckling).unwrap().0, 1.0);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct OneOf<'w, T> {
    args: Args<'w>,
    marker: PhantomData<fn(T) -> T>,
}

/// The list at an alternative of the `OneOf` at `args`, refreshed and waited for.
///
/// # Safety
///
/// No item of any of its alternatives is in use.
#[track_caller]
unsafe fn alternative<'a>(args: &Args<'a>, index: usize) -> Args<'a> {
    // SAFETY: The check lets `&mut World` be only one of the alternatives, so nothing has the world now.
    let (core, status): (_, &SystemStatus) =
        unsafe { (&(*args.system().world).core, &*args.system().status) };
    assert!(
        core.id == status.world_id,
        "system `{}` replaced the world that its parameters are bound to",
        status.name
    );
    // SAFETY: No parameter writes such a slot.
    let Slot::OneOf(alternatives) = (unsafe { &*args.slot() }) else { misbound() };
    let borrow = &alternatives[index];
    for at in borrow.slots.clone() {
        // SAFETY: The slot belongs to this alternative, of which no item is in use.
        if let Slot::Query(query_state) = unsafe { &mut *args.at(at).slot() } {
            query_state.refresh(core.storage());
            query_state.follow_moves(core.storage());
        }
    }
    core.wait_for(&borrow.access_ids);
    borrow.note(core);
    let mut args = args.at(borrow.slots.start);
    // SAFETY: The accesses have just been waited for, and the check keeps the system's jobs off them.
    (args.world, args.time) =
        (unsafe { core.cell(status.last_version, &borrow.accesses).detach() }, core.time);
    args
}

macro_rules! one_of {
    ($($ty:ident $method:ident $index:literal)*) => {
        impl<$($ty: SystemParam),*> OneOf<'_, ($($ty,)*)> {$(
            #[doc = concat!("Borrows the ", stringify!($method), " parameter.")]
            #[inline]
            #[track_caller]
            pub fn $method(&mut self) -> $ty::Item<'_> {
                // SAFETY: The alternatives were bound in this order, and `&mut self` ends the last item.
                unsafe { alternative(&self.args, $index).get::<$ty>() }
            }
        )*}

        // SAFETY: It declares every alternative.
        unsafe impl<$($ty: SystemParam),*> SystemParam for OneOf<'_, ($($ty,)*)> {
            type Item<'w> = OneOf<'w, ($($ty,)*)>;
            type Fetch = Args<'static>;
            const ACCESS: Access = Access::OneOf(&[$($ty::ACCESS),*]);

            #[inline]
            unsafe fn fetch(args: &Args<'_>) -> Args<'static> {
                // SAFETY: The two differ only in a lifetime, which `item` shortens again.
                unsafe { std::mem::transmute(*args) }
            }

            #[inline]
            unsafe fn item<'a>(args: &mut Args<'static>, _: usize) -> Self::Item<'a> {
                OneOf { args: *args, marker: PhantomData }
            }
        }
    };
}
one_of!(A first 0 B second 1);
one_of!(A first 0 B second 1 C third 2);
one_of!(A first 0 B second 1 C third 2 D fourth 3);

impl<T> fmt::Debug for OneOf<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", ShortName::of::<Self>())
    }
}

/// The `Fetch` of a `Param`.
pub struct ParamFetch<S: ParamState, F> {
    state: *const S,
    batch: *mut S::Batch,
    call: CallInfo,
    source: F,
}

#[diagnostic::do_not_recommend]
// SAFETY: It reaches its own state and batch, and the world only through its source.
unsafe impl<P: Param> SystemParam for P {
    type Item<'w> = P::Item<'w>;
    type Fetch = ParamFetch<P::State, <P::Source as SystemParam>::Fetch>;
    const ACCESS: Access = Access::Group(&[
        Parameter::unnamed(Access::State(&StateAccess {
            channel: P::CHANNEL,
            counts_chunks: P::COUNTS_CHUNKS,
            maker: &StateMaker {
                id: TypeId::of::<P::State>(),
                state: |setup| Box::new(P::State::new(setup)),
                batch: || Box::<CachePadded<<P::State as ParamState>::Batch>>::default(),
                end: end::<P::State>,
            },
        })),
        Parameter::unnamed(Access::Output(&<P::State as ParamState>::Output::ACCESS)),
        Parameter::unnamed(P::Source::ACCESS),
    ]);

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn fetch(args: &Args<'_>) -> Self::Fetch {
        let call = CallInfo { chunk: 0, batch: args.batch, since: args.world.since };
        let source = args.at + 1 + const { <P::State as ParamState>::Output::ACCESS.slots() };
        // SAFETY: The slots were bound in the order of `ACCESS`, the first by the maker of `P::State`.
        unsafe {
            let Slot::State(state) = &*args.slot() else { misbound() };
            debug_assert!((&**state as &dyn Any).is::<P::State>());
            let (state, batch) =
                ((&raw const **state).cast::<P::State>(), args.checked_batch_value());
            (*state).open(&mut *batch, call);
            ParamFetch { state, batch, call, source: P::Source::fetch(&args.at(source)) }
        }
    }

    #[inline(always)]
    unsafe fn item<'a>(fetch: &mut Self::Fetch, chunk: usize) -> P::Item<'a> {
        // SAFETY: States are only read until the run ends, and the last item that had the batch is gone.
        let (source, state, batch) = unsafe {
            (P::Source::item(&mut fetch.source, chunk), &*fetch.state, &mut *fetch.batch)
        };
        P::get(source, state, batch, CallInfo { chunk, ..fetch.call })
    }
}

/// # Safety
///
/// As for `StateMaker::end`.
unsafe fn end<S: ParamState>(
    state: &mut dyn Any,
    batches: &mut [BatchParams],
    slot: usize,
    output: &mut Args<'_>,
) -> bool {
    // SAFETY: The caller has put `output` at that parameter, whose batch values are not this slot's.
    let output = unsafe { output.get::<S::Output>() };
    state
        .downcast_mut::<S>()
        .unwrap_or_else(|| misbound())
        .end(Batches::new(batches, slot), output);
    Batches::new(batches, slot).map(S::recycle).fold(0, usize::max) > Slack::LARGE
}
