//! The chunk jobs for the entities that need no order among themselves: those without a parent, and
//! those without children. They read and write memory from front to back.

use std::marker::PhantomData;

use ecs_core::prelude::*;
use ecs_core::{QueryFilter, RowSet};
use glam::Mat4;

use crate::components::{Children, Folder};
use crate::progress::Progress;
use crate::source::{Source, local_matrix, world_matrix};
use crate::{LocalToWorld, Parent, PostTransformMatrix};

/// Rules out most chunks by their versions alone.
pub(crate) type MaybeMoved<T> =
    Or<(Changed<T>, Changed<PostTransformMatrix>, Changed<Parent>, OrderChanged)>;

#[inline(always)]
fn moved<T: Source>(chunk: Chunk, posts: Option<&[PostTransformMatrix]>) -> RowSet {
    match posts {
        None => chunk.touched::<T>(),
        Some(_) => chunk.touched::<T>() | chunk.touched::<PostTransformMatrix>(),
    }
}

/// Places the entities that have no parent and were moved.
pub(crate) struct Roots<T>(pub(crate) PhantomData<fn() -> T>);

#[job(chunk, filter = (Absent<Parent>, T::InCharge, MaybeMoved<T>))]
impl<T: Source> Roots<T> {
    fn execute(
        &self,
        chunk: Chunk,
        transforms: &[T],
        posts: Option<&[PostTransformMatrix]>,
        mut worlds: ChunkMut<LocalToWorld>,
    ) {
        let rows = moved::<T>(chunk, posts);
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
}

/// Places the entities that have a parent and no children, in the chunks that pass `F`: those that
/// were moved, and with a `Progress` also those whose parent was.
pub(crate) struct Leaves<T, F>(pub(crate) Option<Progress>, pub(crate) PhantomData<fn() -> (T, F)>);

#[job(chunk, filter = (Absent<Children>, T::InCharge, F))]
impl<T: Source, F: QueryFilter> Leaves<T, F> {
    #[allow(clippy::too_many_arguments, reason = "each is one column or set of entities")]
    fn execute(
        &self,
        chunk: Chunk,
        transforms: &[T],
        posts: Option<&[PostTransformMatrix]>,
        parents: &[Parent],
        mut worlds: ChunkMut<LocalToWorld>,
        matrices: Lookup<&LocalToWorld, With<Children>>,
        folders: Lookup<&Parent, Folder>,
    ) {
        let above = |parent: &Parent| match matrices.get(parent.0) {
            Some(world) => &world.0,
            None => above_folder(parent.0, &folders, &matrices),
        };
        let follows =
            |parent: &Parent| self.0.as_ref().is_some_and(|progress| progress.is_placed(parent.0));
        let moved = moved::<T>(chunk, posts) | chunk.touched::<Parent>();
        let is_whole =
            || moved.len() == parents.len() || chunk.all_enabled() && parents.iter().all(follows);
        if posts.is_none() && is_whole() {
            // Siblings that lie side by side share one lookup.
            let (mut last, mut matrix) = (parents[0].0, *above(&parents[0]));
            for ((world, transform), parent) in worlds.iter_mut().zip(transforms).zip(parents) {
                if parent.0 != last {
                    (last, matrix) = (parent.0, *above(parent));
                }
                world.0 = transform.under(&matrix);
            }
            return;
        }
        for row in if self.0.is_some() { chunk.enabled() } else { moved.clone() } {
            if moved.contains(row) || follows(&parents[row]) {
                let post = posts.map(|posts| &posts[row]);
                worlds[row].0 = world_matrix(above(&parents[row]), &transforms[row], post);
            }
        }
    }
}

/// The matrix that an entity without one passes on.
#[cold]
fn above_folder<'a>(
    folder: Entity,
    folders: &Lookup<&Parent, Folder>,
    matrices: &'a Lookup<&LocalToWorld, With<Children>>,
) -> &'a Mat4 {
    let top = std::iter::successors(Some(folder), |&it| Some(folders.get(it)?.0)).last();
    top.and_then(|top| matrices.get(top)).map_or(&Mat4::IDENTITY, |world| &world.0)
}
