//! Has the world matrices that are out of date recomputed: first roots, then branches, then leaves, then guests.

use std::fmt;
use std::marker::PhantomData;

use ecs_core::prelude::*;
use ecs_core::{Version, WorldState};

use crate::branches::{AnyMoved, Branches};
use crate::components::{Children, InTree};
use crate::custom::CustomMatrix;
use crate::guests::Guests;
use crate::overwritten::Overwritten;
use crate::progress::Progress;
use crate::rows::{Leaves, MaybeMoved, Roots};
use crate::source::{Custom, Source, Stock};
use crate::{LocalToWorld, LocalTransform, Parent, ParentSystem};

/// Sets each [`LocalToWorld`] to the parent's, times the local transform, times the
/// [`PostTransformMatrix`](crate::PostTransformMatrix). It recomputes only what changed, and what
/// lies under that. A matrix that someone else has written counts as changed.
///
/// An entity without a transform, or with a member of the write group of `LocalToWorld` that is
/// not [plugged in](crate::LocalMatrix), keeps the matrix that it holds, and its children follow
/// that. One without a `LocalToWorld` passes its parent's on.
#[derive(Clone, Default, WorldState)]
#[world_state(no_save)]
#[state_hash(skip)]
pub struct LocalToWorldSystem {
    branches: Branches,
    #[cfg(test)]
    pub(crate) overlooks_writes: bool,
}

type MayBeStale = (Or<(With<LocalToWorld>, With<Children>)>, Or<(AnyMoved, Changed<LocalToWorld>)>);
/// A prefab that a walk can come to or start from. Trees of prefabs alone need no test of each entity.
type StrayPrefab = (
    With<Prefab>,
    InTree,
    Or<(
        Via<'static, Parent, Without<Prefab>>,
        Via<'static, Children, Without<Prefab>>,
        Absent<LocalToWorld>,
    )>,
);
/// The jobs that make transforms count as written.
type Marking<'w> = OneOf<
    'w,
    (Jobs<'static, Overwritten<LocalTransform>>, Jobs<'static, Overwritten<CustomMatrix>>),
>;
/// The jobs that place all but the leaves.
type Inner<'w> = OneOf<
    'w,
    (
        Jobs<'static, Roots<LocalTransform>>,
        Jobs<'static, Roots<CustomMatrix>>,
        Jobs<'static, Branches>,
    ),
>;
type LeafJobs<'w, T> =
    OneOf<'w, (Jobs<'static, Leaves<T, MaybeMoved<T>>>, Jobs<'static, Leaves<T, ()>>)>;

#[system(group = Transform, after = ParentSystem, derives = LocalToWorld)]
impl LocalToWorldSystem {
    #[allow(clippy::too_many_arguments, reason = "each is one set of entities")]
    fn update(
        &mut self,
        mut steps: OneOf<(
            Lookup<(), MayBeStale>,
            Marking,
            Inner,
            OneOf<(LeafJobs<LocalTransform>, LeafJobs<CustomMatrix>, Jobs<Guests>)>,
        )>,
        custom: Query<(), Custom>,
        parents: Lookup<(), (With<Children>, With<LocalToWorld>, Without<Prefab>)>,
        stray_prefabs: Lookup<(), StrayPrefab>,
        stock_parents: Query<(), (With<Children>, Stock)>,
        custom_parents: Query<(), (With<Children>, Custom)>,
        in_trees: Lookup<(), InTree>,
        local_children: Lookup<(), (With<LocalEntity>, With<Parent>)>,
        state: SystemState,
    ) {
        self.branches.meets_prefabs = !stray_prefabs.is_empty();
        let some_parent_is_held = self.branches.meets_prefabs
            || parents.count() > stock_parents.count() + custom_parents.count();
        if steps.first().is_empty() && !some_parent_is_held {
            return;
        }
        let (since, has_custom) = (state.last_version(), !custom.is_empty());
        let written_since = since;
        #[cfg(test)]
        let written_since = if self.overlooks_writes { state.version() } else { written_since };
        steps.second().first().since(written_since).run(Overwritten(PhantomData));
        if has_custom {
            steps.second().second().since(written_since).run(Overwritten(PhantomData));
        }
        steps.third().first().since(since).parallel(Roots(PhantomData));
        if has_custom {
            steps.third().second().since(since).parallel(Roots(PhantomData));
        }
        if !in_trees.is_empty() {
            self.branches =
                steps.third().third().since(since).run(std::mem::take(&mut self.branches));
            place_leaves(steps.fourth().first(), self.branches.left_to_sweep(), since);
            if has_custom {
                place_leaves(steps.fourth().second(), self.branches.left_to_sweep(), since);
            }
            if !local_children.is_empty() {
                steps.fourth().third().run(Guests);
            }
        }
    }
}

fn place_leaves<T: Source>(mut jobs: LeafJobs<T>, sweep: Option<Progress>, since: Version) {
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
