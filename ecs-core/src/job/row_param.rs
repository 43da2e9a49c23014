//! The parameters of entity jobs.
//!
//! The generated loop takes each parameter through four steps: `hold` once per batch, `fetch` once
//! per span, and `stage` and `item` once per row. Each step's result stays in place until the
//! results of the later ones have been dropped.

use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::Relaxed;

use super::Batch;
use super::staging::{Fetched, Staged};
use crate::access::Need;
use crate::name::Label;
use crate::param::{
    Array, ArrayMut, Commands, Contents, Emit, Events, Local, Param, Scratch, Single, Slot,
    misbound, or_default,
};
use crate::pool::Workers;
use crate::query::{Cursor, Query, QueryData, QueryFilter, QueryMask, Span};
use crate::world::Time;

/// Where one call of a job is.
#[derive(Clone, Copy, Debug)]
pub struct At {
    pub(super) row: usize,
    pub(super) in_chunk: usize,
    pub(super) chunk: usize,
}

impl Span<'_> {
    /// The place of one of the span's rows.
    #[inline(always)]
    pub fn at(&self, row: usize) -> At {
        let shift = self.table.shift;
        At { row, in_chunk: row & ((1 << shift) - 1), chunk: self.chunks_before + (row >> shift) }
    }
}

/// A parameter of an entity job.
///
/// # Safety
///
/// Only this crate implements it. An item reaches no more than `NEED` declares. `hold` takes one
/// slot, and `fetch` the sources of a `Need::Row` and no others.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a job that runs per entity",
    label = "not a parameter of an entity job",
    note = "borrow a component `T` as `&T` or `&mut T`; it needs `#[derive(Component)]`, and `&mut T` a value per entity",
    note = "also allowed: `Entity`, `Option`, `Has`, `Enabled`, `EnabledMut`, aspects, `Time`, `Single`, `Lookup`, `Query`, `QueryMask`, `Commands`, `Emit`, `Events`, `Scratch`, `Local`, `Array`, `ArrayMut`, `Fill`, `JobIndex` and `Workers`",
    note = "slices belong in `#[job(chunk)]`, and filters in `filter = ..`"
)]
#[allow(missing_docs, clippy::missing_safety_doc, reason = "the module's header has the protocol")]
pub unsafe trait RowParam {
    type Held<'w>;
    type Fetched;
    type Staged;
    type Item<'a>;
    const NEED: Need;

    unsafe fn hold<'w>(batch: &mut Batch<'w>) -> Self::Held<'w>;
    unsafe fn fetch(cursor: &mut Cursor<'_>, span: &Span<'_>) -> Self::Fetched;
    unsafe fn stage(fetched: &mut Self::Fetched, at: At) -> Self::Staged;
    unsafe fn item<'a>(
        held: &'a mut Self::Held<'_>,
        staged: &'a mut Self::Staged,
        at: At,
    ) -> Self::Item<'a>;
}

// SAFETY: The item is that of the query data.
unsafe impl<D: QueryData> RowParam for D {
    type Held<'w> = ();
    type Fetched = Fetched<D>;
    type Staged = Staged<D>;
    type Item<'a> = D::Item<'a>;
    const NEED: Need = Need::Row(D::TERM);

    #[inline(always)]
    unsafe fn hold<'w>(batch: &mut Batch<'w>) -> Self::Held<'w> {
        batch.args.next_slot();
    }

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>, span: &Span<'_>) -> Fetched<D> {
        // SAFETY: The job's plan lists the sources of its row parameters in order.
        unsafe { Fetched::new(D::fetch(cursor), span.rows.clone()) }
    }

    #[inline(always)]
    unsafe fn stage(fetched: &mut Fetched<D>, at: At) -> Staged<D> {
        // SAFETY: The row is one of the span, and only this call of the job may reach it.
        unsafe { fetched.stage(at.row) }
    }

    #[inline(always)]
    unsafe fn item<'a>(_: &'a mut (), staged: &'a mut Staged<D>, _: At) -> D::Item<'a> {
        // SAFETY: What it was staged from is still in place.
        unsafe { staged.item() }
    }
}

/// The items of `RowParam` for a parameter that is no data of the row.
macro_rules! fetches_nothing {
    () => {
        type Fetched = ();
        type Staged = ();

        #[inline(always)]
        unsafe fn fetch(_: &mut Cursor<'_>, _: &Span<'_>) {}

        #[inline(always)]
        unsafe fn stage((): &mut (), _: At) {}
    };
}

/// Where the entity, or for a chunk job the chunk's first matching entity, lies in the job's query.
///
/// None of these depends on the number of threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct JobIndex {
    /// How many matching entities come before it.
    pub in_query: usize,
    /// Its row within its chunk.
    pub in_chunk: usize,
    /// How many chunks come before its own, counting those that filters and bits rule out.
    pub chunk: usize,
}

// SAFETY: It is only numbers.
unsafe impl RowParam for JobIndex {
    type Held<'w> = usize;
    type Item<'a> = Self;
    const NEED: Need = Need::JobIndex;
    fetches_nothing!();

    #[inline(always)]
    unsafe fn hold<'w>(batch: &mut Batch<'w>) -> Self::Held<'w> {
        batch.args.next_slot();
        batch.from.rank
    }

    #[inline(always)]
    unsafe fn item<'a>(rank: &'a mut usize, (): &'a mut (), at: At) -> Self::Item<'a> {
        *rank += 1;
        Self { in_query: *rank - 1, in_chunk: at.in_chunk, chunk: at.chunk }
    }
}

/// The entity's element of the world's array of `T`. It derefs to `T`.
///
/// Before the job runs, the array is given one default value per matching entity, in the order of
/// the query. Read it afterwards through [`Array<T>`] or [`World::array`](crate::World::array).
///
/// ```
/// # use ecs_core::prelude::*;
/// # #[derive(Component)] struct Mass(f32);
/// # #[derive(Component)] struct Speed(f32);
/// #[derive(Default)]
/// struct Energy(f32);
///
/// #[system(parallel)]
/// fn measure(mass: &Mass, speed: &Speed, mut energy: Fill<Energy>) {
///     *energy = Energy(0.5 * mass.0 * speed.0 * speed.0);
/// }
///
/// let mut world = World::new();
/// world.spawn_batch([(Mass(2.0), Speed(1.0)), (Mass(2.0), Speed(3.0))]);
/// world.run_system(MeasureSystem)?;
/// assert_eq!(world.array::<Energy>().iter().map(|energy| energy.0).sum::<f32>(), 10.0);
/// # Ok::<(), ecs_core::Error>(())
/// ```
pub struct Fill<'a, T>(&'a mut T);

deref_to!(mut Fill.0: T);

fn refill<T: Default + Send + 'static>(contents: &mut Contents, len: usize) -> *mut () {
    let array = or_default::<Vec<T>>(contents);
    array.clear();
    array.resize_with(len, T::default);
    array.as_mut_ptr().cast()
}

// SAFETY: Each call gets another element of the batch's own part of the array.
unsafe impl<T: Default + Send + Sync + 'static> RowParam for Fill<'_, T> {
    type Held<'w> = std::slice::IterMut<'w, T>;
    type Item<'a> = Fill<'a, T>;
    const NEED: Need = Need::Fill(Label::of::<T>(), refill::<T>);
    fetches_nothing!();

    #[inline(always)]
    unsafe fn hold<'w>(batch: &mut Batch<'w>) -> Self::Held<'w> {
        let Slot::Fill { array, cell, .. } = batch.args.next_slot() else { misbound() };
        cell.note_elements::<T>();
        let (array, first, end) = (array.load(Relaxed).cast::<T>(), batch.from.rank, batch.to.rank);
        // SAFETY: The array was refilled up to the last rank, and no two batches share a rank.
        unsafe { std::slice::from_raw_parts_mut(array.add(first), end - first) }.iter_mut()
    }

    #[inline(always)]
    unsafe fn item<'a>(elements: &'a mut Self::Held<'_>, (): &'a mut (), _: At) -> Fill<'a, T> {
        Fill(elements.next().expect("the rows were counted"))
    }
}

/// A parameter of a job that is called once.
///
/// # Safety
///
/// As for `Param`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a job that runs once",
    label = "not a parameter of a `once` job",
    note = "reach components through `Query<&T>`, `Lookup<&T>` or `Single<&T>`",
    note = "also allowed: `Time`, `QueryMask`, `Commands`, `Emit`, `Events`, `Scratch`, `Local`, `Array`, `ArrayMut` and `Workers`",
    note = "`Jobs`, `OneOf`, `SystemState` and `&mut World` work only on the main thread"
)]
#[allow(missing_docs, clippy::missing_safety_doc, reason = "it is `Param` with another message")]
pub unsafe trait OnceParam {
    type Item<'w>;
    const NEED: Need;

    unsafe fn get<'w>(batch: &mut Batch<'w>) -> Self::Item<'w>;
}

// SAFETY: It only forwards.
unsafe impl<P: Param> OnceParam for P {
    type Item<'w> = P::Item<'w>;
    const NEED: Need = P::NEED;

    #[inline(always)]
    unsafe fn get<'w>(batch: &mut Batch<'w>) -> P::Item<'w> {
        // SAFETY: The batch is bound for this parameter.
        unsafe { P::get(&mut batch.args) }
    }
}

/// Lets each `Param` be held for a batch and lent to each entity or chunk. A blanket
/// implementation would overlap with that for query data.
macro_rules! lend_to_jobs {
    ($([$($generics:tt)*] $param:ty),* $(,)?) => {$(
        // SAFETY: It only forwards.
        unsafe impl<$($generics)*> RowParam for $param {
            type Held<'w> = ManuallyDrop<<Self as Param>::Item<'w>>;
            type Item<'a> = <Self as Param>::Item<'a>;
            const NEED: Need = <Self as Param>::NEED;
            fetches_nothing!();

            #[inline(always)]
            unsafe fn hold<'w>(batch: &mut Batch<'w>) -> Self::Held<'w> {
                // SAFETY: The batch is bound for this parameter.
                ManuallyDrop::new(unsafe { <Self as Param>::get(&mut batch.args) })
            }

            #[inline(always)]
            unsafe fn item<'a>(held: &'a mut Self::Held<'_>, (): &'a mut (), at: At) -> Self::Item<'a> {
                // SAFETY: What is held is only ever lent, and not even dropped.
                unsafe { <Self as Param>::lend(held, at.chunk) }
            }
        }

        // SAFETY: It only forwards.
        unsafe impl<$($generics)*> super::ChunkParam for $param {
            type Held<'w> = ManuallyDrop<<Self as Param>::Item<'w>>;
            type Item<'a> = <Self as Param>::Item<'a>;
            const NEED: Need = <Self as Param>::NEED;

            #[inline(always)]
            unsafe fn hold<'w>(batch: &mut Batch<'w>) -> Self::Held<'w> {
                // SAFETY: The batch is bound for this parameter.
                ManuallyDrop::new(unsafe { <Self as Param>::get(&mut batch.args) })
            }

            #[inline(always)]
            unsafe fn item<'a>(held: &'a mut Self::Held<'_>, span: &Span<'a>, _: &mut Cursor<'a>) -> Self::Item<'a> {
                // SAFETY: What is held is only ever lent, and not even dropped.
                unsafe { <Self as Param>::lend(held, span.at(span.rows.start).chunk) }
            }
        }
    )*};
}

lend_to_jobs!(
    [] Time,
    [G: crate::Group] crate::Overstep<G>,
    [] Workers<'_>,
    [D: QueryData, F: QueryFilter] Query<'_, D, F>,
    [D: QueryData, F: QueryFilter] Single<'_, D, F>,
    [F: QueryFilter] QueryMask<'_, F>,
    [P: crate::PlaybackPoint] Commands<'_, P>,
    [T: Send + Sync + 'static] Emit<'_, T>,
    [T: Send + Sync + 'static] Events<'_, T>,
    [T: Send + Sync + 'static] Array<'_, T>,
    [T: Send + Sync + 'static] ArrayMut<'_, T>,
    [T: Default + Send + 'static] Local<'_, T>,
    [T: Send + 'static] Scratch<'_, T>,
);
