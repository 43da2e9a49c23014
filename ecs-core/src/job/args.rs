//! How the loop that `#[job]` generates comes by its arguments.
//!
//! An entity job takes each through four steps: `hold` once per batch, `fetch` once per span, and `stage`
//! and `item` once per row. Each step's result stays in place until those of the later ones have been
//! dropped. A chunk job has only `hold` and `item`.
//!
//! A loop over tiles also calls `transpose` once per tile, and keeps the result for its rows.
//!
//! The traits' argument tells data of the rows from other parameters. The compiler infers it, and
//! without it the two blanket implementations would overlap.

use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::Relaxed;

use super::Batch;
use super::foresight::Foresight;
use super::items::{Fill, JobIndex};
use super::staging::{Fetched, Staged};
use super::tiles::Tile;
use super::transpose::{Shelf, Transposed};
use crate::access::{Access, ResourceUse, Term};
use crate::component::form::LANES;
use crate::component::kind::{InRows, Kind, PerChunk, Plain, Shared};
use crate::component::{AnyComponent, Component, ComponentType};
use crate::entity::Entity;
use crate::param::{Slot, SystemParam, misbound};
use crate::query::{
    Chunk, ChunkData, ChunkMut, Cursor, Has, QueryData, Span, Spot, View, take_chunk_value,
};
use crate::state::{ErasedValue, StateType};

/// For what depends on the entity or chunk being visited.
#[derive(Debug)]
pub enum FromRows {}

/// For a `SystemParam`.
#[derive(Debug)]
pub enum FromParam {}

/// Where one call of a job is.
#[derive(Clone, Copy, Debug)]
pub struct At {
    spot: Spot,
    in_chunk: usize,
    chunk: usize,
    /// What parameters are told as the number of the chunk.
    call: usize,
}

impl Span<'_> {
    /// The place of one of the span's rows.
    #[inline(always)]
    pub fn at(&self, row: usize) -> At {
        let (shift, place) = (self.table.shift, (row / LANES, row % LANES));
        let spot = Spot { row, place, transposed: std::ptr::null_mut() };
        let chunk = self.chunks_before.wrapping_add(row >> shift);
        At { spot, in_chunk: row & ((1 << shift) - 1), chunk, call: chunk }
    }

    /// As `at`, in a job with `split`. Its parameters take each row for a chunk, and so cannot tell where it was cut.
    #[inline(always)]
    pub fn at_alone(&self, row: usize) -> At {
        let at = self.at(row);
        At { call: at.chunk * LANES + at.in_chunk, ..at }
    }

    /// The place of a lane.
    #[inline(always)]
    pub fn at_lane(&self, tile: &Tile, lane: usize) -> At {
        let at = self.at(tile.row(lane));
        At { spot: Spot { place: (tile.number, lane), ..at.spot }, ..at }
    }
}

/// A parameter of an entity job.
///
/// # Safety
///
/// Only this crate implements it. An item reaches no more than `ACCESS` declares. `hold` takes the
/// slots of that, and `fetch` the sources of an `Access::Row` and no others.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a job that runs per entity",
    label = "not a parameter of an entity job",
    note = "borrow a component `T` as `&T` or `&mut T`; it needs `#[derive(Component)]`, and `&mut T` a value per entity",
    note = "also allowed: `Entity`, `Option`, `Has`, `Enabled`, `EnabledMut`, aspects, `Res`, `ResMut`, `Time`, `Single`, `Lookup`, `Query`, `QueryMask`, `Commands`, `Emit`, `Events`, `Scratch`, `Local`, `Array`, `ArrayMut`, `Fill`, `JobIndex` and `Workers`",
    note = "slices belong in `#[job(chunk)]`, and filters in `filter = ..`"
)]
#[allow(missing_docs, clippy::missing_safety_doc, reason = "the module's header has the protocol")]
pub unsafe trait RowArg<M> {
    type Held<'w>;
    type Fetched;
    type Staged;
    type Item<'a>;
    const ACCESS: Access;

    unsafe fn hold<'w>(batch: &mut Batch<'w>) -> Self::Held<'w>;
    unsafe fn fetch(cursor: &mut Cursor<'_>, span: &Span<'_>) -> Self::Fetched;
    unsafe fn stage(fetched: &mut Self::Fetched, at: At) -> Self::Staged;
    unsafe fn item<'a>(
        held: &'a mut Self::Held<'_>,
        staged: &'a mut Self::Staged,
        at: At,
    ) -> Self::Item<'a>;

    #[inline(always)]
    unsafe fn transpose(_: &mut Self::Fetched, _: &Tile, _: &mut Shelf) -> Transposed {
        Transposed::NOT
    }

    /// The ids in the rows that lie `Foresight::AHEAD` of `row`, which are within the span.
    #[inline(always)]
    unsafe fn ids_ahead(_: &Self::Fetched, _row: usize) -> Option<[Entity; 2]> {
        None
    }

    #[inline(always)]
    unsafe fn look_ahead(_: &Self::Held<'_>, _ids: [Entity; 2]) {}
}

// SAFETY: The item is that of the query data.
unsafe impl<D: QueryData> RowArg<FromRows> for D {
    type Held<'w> = MaybeUninit<D::Room>;
    type Fetched = Fetched<D>;
    type Staged = Staged<D>;
    type Item<'a> = D::Lent<'a>;
    const ACCESS: Access = Access::Row(D::TERM);

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn hold<'w>(_: &mut Batch<'w>) -> Self::Held<'w> {
        MaybeUninit::uninit()
    }

    #[inline(always)]
    unsafe fn fetch(cursor: &mut Cursor<'_>, span: &Span<'_>) -> Fetched<D> {
        // SAFETY: The job's query state lists the sources of its row parameters in order.
        unsafe { Fetched::new(cursor, span.rows.clone()) }
    }

    #[inline(always)]
    unsafe fn stage(fetched: &mut Fetched<D>, at: At) -> Staged<D> {
        // SAFETY: The row is one of the span, and only this call of the job may reach it.
        unsafe { fetched.stage(at.spot) }
    }

    #[inline(always)]
    unsafe fn item<'a>(
        room: &'a mut Self::Held<'_>,
        staged: &'a mut Staged<D>,
        _: At,
    ) -> D::Lent<'a> {
        // SAFETY: What it was staged from is still in place, and only the next row's call touches the room.
        unsafe { staged.lend(room.as_mut_ptr()) }
    }

    #[inline(always)]
    unsafe fn transpose(fetched: &mut Fetched<D>, tile: &Tile, shelf: &mut Shelf) -> Transposed {
        // SAFETY: The loop keeps the result for the rows of the tile, which only this call of the job may reach.
        unsafe { fetched.transpose(tile, shelf) }
    }

    #[inline(always)]
    unsafe fn ids_ahead(fetched: &Fetched<D>, row: usize) -> Option<[Entity; 2]> {
        if !const { matches!(D::TERM, Term::Read(ty) | Term::Write(ty) if ty.shows_id()) } {
            return None;
        }
        let [near, far] = Foresight::AHEAD;
        // SAFETY: Both rows are of the span, and no item of them has been made yet.
        Some(unsafe { [fetched.first_id(row + near), fetched.first_id(row + far)] })
    }
}

/// The items of `RowArg` for a parameter that is no data of the row.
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

// SAFETY: It only forwards, and ties each item to a borrow of what is held.
unsafe impl<P: SystemParam> RowArg<FromParam> for P {
    type Held<'w> = P::Fetch;
    type Item<'a> = P::Item<'a>;
    const ACCESS: Access = P::ACCESS;
    fetches_nothing!();

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn hold<'w>(batch: &mut Batch<'w>) -> Self::Held<'w> {
        // SAFETY: The loop holds its parameters in the order of the signature.
        unsafe { batch.args.take::<P>() }
    }

    #[inline(always)]
    unsafe fn item<'a>(held: &'a mut Self::Held<'_>, (): &'a mut (), at: At) -> P::Item<'a> {
        // SAFETY: `held` lives within the batch, and stays borrowed for as long as the item.
        unsafe { P::item(held, at.call) }
    }

    #[inline(always)]
    unsafe fn look_ahead(held: &Self::Held<'_>, ids: [Entity; 2]) {
        // SAFETY: It is what `fetch` gave.
        unsafe { P::look_ahead(held, ids) }
    }
}

// SAFETY: It is only numbers.
unsafe impl RowArg<FromRows> for JobIndex {
    type Held<'w> = usize;
    type Item<'a> = Self;
    const ACCESS: Access = Access::JobIndex;
    fetches_nothing!();

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn hold<'w>(batch: &mut Batch<'w>) -> Self::Held<'w> {
        batch.from.rank
    }

    #[inline(always)]
    unsafe fn item<'a>(rank: &'a mut usize, (): &'a mut (), at: At) -> Self::Item<'a> {
        *rank += 1;
        Self { in_query: *rank - 1, in_chunk: at.in_chunk, chunk: at.chunk }
    }
}

fn refill<T: Default + Send + 'static>(array: &mut ErasedValue, len: usize) -> *mut () {
    let array = array.or_default::<Vec<T>>();
    array.clear();
    array.resize_with(len, T::default);
    array.as_mut_ptr().cast()
}

// SAFETY: Each call gets another element of the batch's own part of the array.
unsafe impl<T: Default + Send + Sync + 'static> RowArg<FromRows> for Fill<'_, T> {
    type Held<'w> = std::slice::IterMut<'w, T>;
    type Item<'a> = Fill<'a, T>;
    const ACCESS: Access =
        Access::Resource(StateType::array::<T>(), ResourceUse::Fill(refill::<T>));
    fetches_nothing!();

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn hold<'w>(batch: &mut Batch<'w>) -> Self::Held<'w> {
        let (first, end) = (batch.from.rank, batch.to.rank);
        // SAFETY: The next slot is this one's. Its array was refilled up to the last rank, and no two
        // batches share a rank.
        unsafe {
            let Slot::Resource(_, array) = &*batch.args.take_slot() else { misbound() };
            std::slice::from_raw_parts_mut(array.load(Relaxed).cast::<T>().add(first), end - first)
                .iter_mut()
        }
    }

    #[inline(always)]
    unsafe fn item<'a>(elements: &'a mut Self::Held<'_>, (): &'a mut (), _: At) -> Fill<'a, T> {
        Fill(elements.next().expect("the rows were counted"))
    }
}

/// A parameter of a chunk job.
///
/// # Safety
///
/// Only this crate implements it. An item reaches no more than `ACCESS` declares. `hold` takes the
/// slots of that, and `item` the sources of an `Access::Row` and no others.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a job that runs per chunk",
    label = "not a parameter of a chunk job",
    note = "take the column of a component `T` as `&[T]`, `&mut [T]` or `ChunkMut<T>`, and a shared or chunk component as `&T`",
    note = "also allowed: `Chunk`, `&[Entity]`, `Option`, `Has`, `Res`, `ResMut`, `Time`, `Single`, `Lookup`, `Query`, `QueryMask`, `Commands`, `Emit`, `Events`, `Scratch`, `Local`, `Array`, `ArrayMut`, `JobIndex` and `Workers`"
)]
#[allow(missing_docs, clippy::missing_safety_doc, reason = "the trait's comment has the protocol")]
pub unsafe trait ChunkArg<M> {
    type Held<'w>;
    type Item<'a>;
    const ACCESS: Access;

    unsafe fn hold<'w>(batch: &mut Batch<'w>) -> Self::Held<'w>;
    unsafe fn item<'a>(
        held: &'a mut Self::Held<'_>,
        span: &Span<'a>,
        cursor: &mut Cursor<'a>,
    ) -> Self::Item<'a>;
}

/// A chunk parameter that is data of the chunk, and so can be optional.
///
/// # Safety
///
/// As for `ChunkArg`.
#[allow(missing_docs, clippy::missing_safety_doc, reason = "as for `ChunkArg`")]
pub unsafe trait ChunkColumn {
    type Item<'a>;
    const TERM: Term;

    unsafe fn take<'a>(span: &Span<'a>, cursor: &mut Cursor<'a>) -> Self::Item<'a>;
}

/// The kinds that have one value in a chunk.
pub trait OnePerChunk {}
impl OnePerChunk for Shared {}
impl OnePerChunk for PerChunk {}

macro_rules! columns {
    ($([$($generics:tt)*] $param:ty $(where [$($bounds:tt)*])? => $item:ty, $term:expr, |$span:ident, $cursor:ident| $take:expr;)*) => {$(
        // SAFETY: Each entry takes the sources of its term.
        unsafe impl<$($generics)*> ChunkColumn for $param $(where $($bounds)*)? {
            type Item<'a> = $item;
            const TERM: Term = $term;

            #[inline(always)]
            unsafe fn take<'a>($span: &Span<'a>, $cursor: &mut Cursor<'a>) -> Self::Item<'a> {
                // SAFETY: The span is one chunk, to which the job has the access of the term.
                unsafe { $take }
            }
        }

        #[diagnostic::do_not_recommend]
        // SAFETY: It only forwards.
        unsafe impl<$($generics)*> ChunkArg<FromRows> for $param $(where $($bounds)*)? {
            type Held<'w> = ();
            type Item<'a> = $item;
            const ACCESS: Access = Access::Row($term);

            #[cfg_attr(not(debug_assertions), inline(always))]
            unsafe fn hold<'w>(_: &mut Batch<'w>) -> Self::Held<'w> {}

            #[inline(always)]
            unsafe fn item<'a>((): &'a mut (), span: &Span<'a>, cursor: &mut Cursor<'a>) -> Self::Item<'a> {
                // SAFETY: The loop takes the sources of its parameters in order.
                unsafe { <Self as ChunkColumn>::take(span, cursor) }
            }
        }
    )*};
}

/// # Safety
///
/// As for `ChunkData::columns`, with the cursor at the sources of `D`.
#[inline(always)]
unsafe fn columns_of<'a, D: ChunkData>(span: &Span<'a>, cursor: &mut Cursor<'a>) -> D::Columns<'a> {
    // SAFETY: The cursor is at the sources of `D`, and the span is one chunk of the job.
    unsafe { D::columns(D::fetch(cursor), span.rows.clone()) }
}

columns! {
    [] &[Entity] => &'a [Entity], Term::Entity, |span, cursor| columns_of::<Entity>(span, cursor);
    [T: AnyComponent] Has<T> => Has<T>, <Has<T> as QueryData>::TERM, |span, cursor| columns_of::<Has<T>>(span, cursor);
    [T: Component<Kind: InRows<T>>] &[T]
        => &'a [T], Term::Read(ComponentType::of::<T>()), |span, cursor| std::slice::from_raw_parts(<&T as QueryData>::fetch(cursor).0.add(span.rows.start), span.rows.len());
    [T: Component<Kind = Plain>] &mut [T] where [Plain: Kind<T, Stored = T>]
        => &'a mut [T], Term::Write(ComponentType::of::<T>()), |span, cursor| columns_of::<&mut T>(span, cursor);
    [T: Component<Kind = Plain>] ChunkMut<'_, T> where [Plain: Kind<T, Stored = T>]
        => ChunkMut<'a, T>, Term::Write(ComponentType::of::<T>()), |span, cursor| ChunkMut::take(cursor, span.rows.clone());
    [T: Component<Kind: OnePerChunk>] &T
        => &'a T, Term::Read(ComponentType::of::<T>()), |span, cursor| <&T as QueryData>::item(<&T as QueryData>::fetch(cursor), span.rows.start);
    [T: Component<Kind = PerChunk>] &mut T where [PerChunk: Kind<T, Stored = T>]
        => &'a mut T, Term::Write(ComponentType::of::<T>()), |span, cursor| take_chunk_value(cursor, span.rows.start);
    [C: ChunkColumn] Option<C>
        => Option<C::Item<'a>>, Term::Optional(&C::TERM), |span, cursor| cursor.flag().then(|| C::take(span, cursor));
}

/// What a `Chunk` parameter holds.
pub struct HeldView<'w>(View<'w>);

// SAFETY: A chunk reaches ids, bits that the filter reads, and versions that the query state watches.
unsafe impl ChunkArg<FromRows> for Chunk<'_> {
    type Held<'w> = HeldView<'w>;
    type Item<'a> = Chunk<'a>;
    const ACCESS: Access = Access::Chunk;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn hold<'w>(batch: &mut Batch<'w>) -> HeldView<'w> {
        HeldView(batch.view)
    }

    #[inline(always)]
    unsafe fn item<'a>(
        held: &'a mut HeldView<'_>,
        span: &Span<'a>,
        _: &mut Cursor<'a>,
    ) -> Chunk<'a> {
        Chunk::new(&held.0, span)
    }
}

// SAFETY: It is only numbers.
unsafe impl ChunkArg<FromRows> for JobIndex {
    type Held<'w> = usize;
    type Item<'a> = Self;
    const ACCESS: Access = Access::JobIndex;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn hold<'w>(batch: &mut Batch<'w>) -> Self::Held<'w> {
        batch.from.rank
    }

    #[inline(always)]
    unsafe fn item<'a>(rank: &'a mut usize, span: &Span<'a>, _: &mut Cursor<'a>) -> Self::Item<'a> {
        let at = span.at(span.sparse().next().unwrap_or(span.rows.start));
        let in_query = std::mem::replace(rank, *rank + span.count());
        Self { in_query, in_chunk: at.in_chunk, chunk: at.chunk }
    }
}

// SAFETY: It only forwards, and ties each item to a borrow of what is held.
unsafe impl<P: SystemParam> ChunkArg<FromParam> for P {
    type Held<'w> = P::Fetch;
    type Item<'a> = P::Item<'a>;
    const ACCESS: Access = P::ACCESS;

    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn hold<'w>(batch: &mut Batch<'w>) -> Self::Held<'w> {
        // SAFETY: The loop holds its parameters in the order of the signature.
        unsafe { batch.args.take::<P>() }
    }

    #[inline(always)]
    unsafe fn item<'a>(
        held: &'a mut Self::Held<'_>,
        span: &Span<'a>,
        _: &mut Cursor<'a>,
    ) -> P::Item<'a> {
        // SAFETY: `held` lives within the batch, and stays borrowed for as long as the item.
        unsafe { P::item(held, span.at(span.rows.start).chunk) }
    }
}
