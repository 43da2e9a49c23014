//! The world matrices of entities that have neither parent nor children.

use ecs_core::prelude::*;

use crate::custom::CustomMatrix;
use crate::walk::local_matrix;
use crate::{Child, LocalMatrix, LocalToWorld, LocalTransform, Parent, PostTransformMatrix};

type Alone<T> = (
    Absent<Parent>,
    Absent<Buffer<Child>>,
    Or<(Changed<T>, Changed<PostTransformMatrix>, OrderChanged)>,
);

#[inline(always)]
fn update<T: LocalMatrix>(
    chunk: Chunk,
    transforms: &[T],
    posts: Option<&[PostTransformMatrix]>,
    mut worlds: ChunkMut<LocalToWorld>,
) {
    let rows = chunk.touched::<T>() | chunk.touched::<PostTransformMatrix>();
    if rows.len() == transforms.len() && posts.is_none() {
        for (world, transform) in worlds.iter_mut().zip(transforms) {
            world.0 = transform.local_matrix();
        }
    } else {
        for row in rows {
            worlds[row].0 = local_matrix(&transforms[row], posts.map(|posts| &posts[row]));
        }
    }
}

pub(crate) struct StockAlone;

#[job(chunk, filter = (Alone<LocalTransform>, Absent<CustomMatrix>, WriteGroups))]
impl StockAlone {
    fn execute(
        &self,
        chunk: Chunk,
        transforms: &[LocalTransform],
        posts: Option<&[PostTransformMatrix]>,
        worlds: ChunkMut<LocalToWorld>,
    ) {
        update(chunk, transforms, posts, worlds);
    }
}

pub(crate) struct CustomAlone;

#[job(chunk, filter = Alone<CustomMatrix>)]
impl CustomAlone {
    fn execute(
        &self,
        chunk: Chunk,
        transforms: &[CustomMatrix],
        posts: Option<&[PostTransformMatrix]>,
        worlds: ChunkMut<LocalToWorld>,
    ) {
        update(chunk, transforms, posts, worlds);
    }
}
