//! The parameters of chunk jobs.

use super::{Batch, JobIndex};
use crate::access::{Need, Term};
use crate::component::kind::{Kind, PerChunk, Plain, Shared};
use crate::component::{Component, ComponentType};
use crate::entity::Entity;
use crate::query::{
    Chunk, ChunkData, ChunkMut, Cursor, Has, QueryData, Span, View, take_chunk_value,
};

/// A parameter of a chunk job: `hold` is called once per batch, and `item` once per chunk.
///
/// # Safety
///
/// Only this crate implements it. An item reaches no more than `NEED` declares. `hold` takes one
/// slot, and `item` the sources of a `Need::Row` and no others.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a job that runs per chunk",
    label = "not a parameter of a chunk job",
    note = "take the column of a component `T` as `&[T]`, `&mut [T]` or `ChunkMut<T>`, and a shared or chunk component as `&T`",
    note = "also allowed: `Chunk`, `&[Entity]`, `Option`, `Has`, `Time`, `Single`, `Lookup`, `Query`, `QueryMask`, `Commands`, `Emit`, `Events`, `Scratch`, `Local`, `Array`, `ArrayMut`, `JobIndex` and `Workers`"
)]
#[allow(missing_docs, clippy::missing_safety_doc, reason = "the trait's comment has the protocol")]
pub unsafe trait ChunkParam {
    type Held<'w>;
    type Item<'a>;
    const NEED: Need;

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
/// As for `ChunkParam`.
#[allow(missing_docs, clippy::missing_safety_doc, reason = "as for `ChunkParam`")]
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
        unsafe impl<$($generics)*> ChunkParam for $param $(where $($bounds)*)? {
            type Held<'w> = ();
            type Item<'a> = $item;
            const NEED: Need = Need::Row($term);

            #[inline(always)]
            unsafe fn hold<'w>(batch: &mut Batch<'w>) -> Self::Held<'w> {
                batch.args.next_slot();
            }

            #[inline(always)]
            unsafe fn item<'a>((): &'a mut (), span: &Span<'a>, cursor: &mut Cursor<'a>) -> Self::Item<'a> {
                // SAFETY: As the caller vouches.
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
    // SAFETY: As the caller vouches.
    unsafe { D::columns(D::fetch(cursor), span.rows.clone()) }
}

columns! {
    [] &[Entity] => &'a [Entity], Term::Entity, |span, cursor| columns_of::<Entity>(span, cursor);
    [T: Component] Has<T> => Has<T>, <Has<T> as QueryData>::TERM, |span, cursor| columns_of::<Has<T>>(span, cursor);
    [T: Component<Kind = Plain>] &[T] where [Plain: Kind<T, Stored = T>]
        => &'a [T], Term::Read(ComponentType::of::<T>()), |span, cursor| columns_of::<&T>(span, cursor);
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

// SAFETY: A chunk reaches ids, bits that the filter reads, and versions that the plan watches.
unsafe impl ChunkParam for Chunk<'_> {
    type Held<'w> = HeldView<'w>;
    type Item<'a> = Chunk<'a>;
    const NEED: Need = Need::Chunk;

    #[inline(always)]
    unsafe fn hold<'w>(batch: &mut Batch<'w>) -> HeldView<'w> {
        batch.args.next_slot();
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
unsafe impl ChunkParam for JobIndex {
    type Held<'w> = usize;
    type Item<'a> = Self;
    const NEED: Need = Need::JobIndex;

    #[inline(always)]
    unsafe fn hold<'w>(batch: &mut Batch<'w>) -> Self::Held<'w> {
        batch.args.next_slot();
        batch.from.rank
    }

    #[inline(always)]
    unsafe fn item<'a>(rank: &'a mut usize, span: &Span<'a>, _: &mut Cursor<'a>) -> Self::Item<'a> {
        let at = span.at(span.sparse().next().unwrap_or(span.rows.start));
        let in_query = std::mem::replace(rank, *rank + span.count());
        Self { in_query, in_chunk: at.in_chunk, chunk: at.chunk }
    }
}
