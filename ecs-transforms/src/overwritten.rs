//! Notices world matrices that someone else has written, although no override holds them.

use std::marker::PhantomData;

use ecs_core::QueryMask;
use ecs_core::prelude::*;

use crate::LocalToWorld;
use crate::source::Source;

/// Makes the transforms in a chunk with such a matrix count as written, so that they are placed again.
pub(crate) struct Overwritten<T>(pub(crate) PhantomData<fn() -> T>);

// The filter tests no bit, as one that is set would make every transform look written already.
#[job(chunk, filter = Changed<LocalToWorld>, isa = baseline)]
impl<T: Source> Overwritten<T> {
    fn execute(
        &self,
        chunk: Chunk,
        mut transforms: ChunkMut<T>,
        may_be_placed: QueryMask<T::Placed>,
        placed: Query<(), T::Placed>,
    ) {
        if may_be_placed.matches_chunk(&chunk) {
            let moved = chunk.touched::<T>();
            let mut written = chunk.touched::<LocalToWorld>().filter(|&row| !moved.contains(row));
            if written.any(|row| placed.contains(chunk.entities()[row])) {
                _ = &mut *transforms;
            }
        }
    }
}
