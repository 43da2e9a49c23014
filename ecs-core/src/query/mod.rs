//! Finds the entities that have a set of components, and borrows their data.
//!
//! A query's types describe it as terms. A `Matcher` turns those into a `RowFilter` per archetype, a
//! `QueryState` caches the tables that match, and `Spans` walks their rows. Only the last step, from a
//! span to items, is generic.

/// Makes `$name<T>(bool, _)` behave as its `bool`.
macro_rules! bool_like {
    ($name:ident) => {
        impl<T> $name<T> {
            /// The value as a `bool`.
            #[inline(always)]
            pub fn get(self) -> bool {
                self.0
            }
        }

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}

        impl<T> std::fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

#[allow(unsafe_code)]
mod borrow;
mod bounds;
mod builder;
mod by_entity;
#[allow(unsafe_code)]
mod cache;
mod candidates;
mod changes;
#[allow(unsafe_code)]
mod chunk;
mod cursor;
#[macro_use]
#[allow(unsafe_code)]
mod data;
mod enabled;
mod filter;
#[allow(unsafe_code)]
mod iter;
#[allow(unsafe_code)]
mod join;
mod last_seen;
mod lookahead;
mod mask;
mod matcher;
mod order;
#[allow(unsafe_code)]
mod parallel;
mod pieces;
mod prefetch;
mod reader;
mod row_filter;
mod row_set;
mod runtime_filters;
mod selection;
mod span;
mod spans;
mod specials;
mod state;
mod survey;
#[allow(unsafe_code)]
mod view;

pub use borrow::{Lookup, Query};
pub(crate) use bounds::{BatchBounds, MAX_BATCHES, batches_for};
pub use builder::{DynamicQuery, QueryBuilder};
pub use cache::{QueryRef, ReadOnlyData};
pub(crate) use chunk::take_chunk_value;
pub use chunk::{Chunk, ChunkData, ChunkMut};
pub use cursor::Cursor;
pub(crate) use cursor::Touch;
pub use data::{Has, QueryData, ReadItem, ReadOnly, Spot};
pub(crate) use enabled::SHORT_ROWS;
pub use enabled::{BitsAt, Enabled, EnabledMut};
pub use filter::{
    Absent, Added, Changed, ChildrenFirst, Despawned, Entered, IgnoreEnabled, IncludeDisabled,
    IncludePrefabs, Or, OrderChanged, ParentsFirst, Present, QueryFilter, SortedBy, With,
    WithAspect, WithDisabled, Without, WriteGroups,
};
pub use iter::QueryIter;
pub use join::{Edges, Edit, Up, Via};
#[cfg(feature = "serde")]
pub(crate) use last_seen::SavedRuns;
pub(crate) use last_seen::{LastSeen, Narrowing};
pub use mask::QueryMask;
pub(crate) use mask::check_mask;
pub(crate) use order::Order;
pub use parallel::Distinct;
pub(crate) use pieces::Piece;
pub use pieces::Pieces;
pub use reader::Exit;
pub(crate) use reader::{Reader, check_watched};
use row_filter::Changes;
pub use row_set::RowSet;
pub(crate) use runtime_filters::{Filters, NO_FILTERS};
pub use selection::Selection;
pub use span::Span;
pub use spans::Spans;
pub(crate) use spans::Style;
pub(crate) use state::QueryState;
pub(crate) use view::{BatchBound, View};
