//! Has the world matrices that are out of date recomputed: first roots, then branches, then leaves.

use std::fmt;
use std::marker::PhantomData;

use ecs_core::prelude::*;
use ecs_core::{QueryFilter, QueryMask, Version};

use crate::branches::{AnyMoved, Branches};
use crate::components::{Children, InTree};
use crate::custom::CustomMatrix;
use crate::overwritten::Overwritten;
use crate::progress::Progress;
use crate::released::{HeldByBit, Placeable, Touch};
use crate::rows::{Leaves, MaybeMoved, Roots};
use crate::source::{Custom, Source, Stock};
use crate::{LocalToWorld, LocalTransform, ParentSystem};

/// Sets each [`LocalToWorld`] to the parent's, times the local transform, times the
/// [`PostTransformMatrix`](crate::PostTransformMatrix). It recomputes only what changed, and what
/// lies under that. A matrix that someone else has written counts as changed.
///
/// An entity without a transform, or with a member of the write group of `LocalToWorld` that is
/// not [plugged in](crate::LocalMatrix), keeps the matrix that it holds, and its children follow
/// that. The children of an entity without a `LocalToWorld` are placed as roots.
#[derive(Clone, Default)]
pub struct LocalToWorldSystem {
    branches: Branches,
    held_by_bit: HeldByBit,
    #[cfg(test)]
    pub(crate) overlooks_writes: bool,
}

type MovedLeaves<T> = Leaves<T, MaybeMoved<T>>;

#[system(group = Transform, after = ParentSystem, derives = LocalToWorld)]
impl LocalToWorldSystem {
    #[allow(clippy::too_many_arguments, reason = "each is one set of entities")]
    fn update(
        &mut self,
        mut inputs: OneOf<(
            Lookup<(), (Or<(With<LocalToWorld>, With<Children>)>, AnyMoved)>,
            Jobs<Touch>,
            Jobs<Overwritten<LocalTransform>>,
            Jobs<Overwritten<CustomMatrix>>,
        )>,
        stock: Query<(), Stock>,
        stock_but_for_bits: QueryMask<Stock>,
        placeable: Query<(), Placeable>,
        custom: Query<(), Custom>,
        parents: Lookup<(), (With<Children>, With<LocalToWorld>)>,
        stock_parents: Query<(), (With<Children>, Stock)>,
        custom_parents: Query<(), (With<Children>, Custom)>,
        in_trees: Lookup<(), InTree>,
        mut stock_roots: Jobs<Roots<LocalTransform>>,
        mut custom_roots: Jobs<Roots<CustomMatrix>>,
        mut branches: Jobs<Branches>,
        stock_leaves: OneOf<(Jobs<MovedLeaves<LocalTransform>>, Jobs<Leaves<LocalTransform, ()>>)>,
        custom_leaves: OneOf<(Jobs<MovedLeaves<CustomMatrix>>, Jobs<Leaves<CustomMatrix, ()>>)>,
        state: SystemState,
    ) {
        let released = self.held_by_bit.released(&stock, stock_but_for_bits, &placeable);
        if !released.is_empty() {
            *released = inputs.second().run(Touch(std::mem::take(released))).0;
        }
        let (since, has_custom) = (state.last_version(), !custom.is_empty());
        let written_since = since;
        #[cfg(test)]
        let written_since = if self.overlooks_writes { state.version() } else { written_since };
        inputs.third().since(written_since).run(Overwritten(PhantomData));
        if has_custom {
            inputs.fourth().since(written_since).run(Overwritten(PhantomData));
        }
        let some_parent_is_held = parents.count() > stock_parents.count() + custom_parents.count();
        if inputs.first().is_empty() && !some_parent_is_held {
            return;
        }
        stock_roots.since(since).parallel(Roots(PhantomData));
        if has_custom {
            custom_roots.since(since).parallel(Roots(PhantomData));
        }
        if !in_trees.is_empty() {
            self.branches = branches.since(since).run(std::mem::take(&mut self.branches));
            place_leaves(stock_leaves, self.branches.left_to_sweep(), since);
            if has_custom {
                place_leaves(custom_leaves, self.branches.left_to_sweep(), since);
            }
        }
    }
}

fn place_leaves<T: Source, F: QueryFilter + 'static>(
    mut jobs: OneOf<(Jobs<Leaves<T, F>>, Jobs<Leaves<T, ()>>)>,
    sweep: Option<Progress>,
    since: Version,
) {
    match sweep {
        None => jobs.first().since(since).parallel(Leaves(None, PhantomData)),
        sweep => jobs.second().since(since).parallel(Leaves(sweep, PhantomData)),
    };
}

impl fmt::Debug for LocalToWorldSystem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LocalToWorldSystem").finish_non_exhaustive()
    }
}
