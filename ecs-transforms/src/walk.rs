//! Recomputes whole subtrees, on all threads.
//!
//! A thread goes depth first until it has used up a budget, and then leaves what remains as tasks
//! for the next round. Even one large tree is therefore shared out, and the stack stays shallow.
//! Which thread computes a matrix makes no difference to it.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use ecs_core::prelude::*;
use ecs_core::{Distinct, Isa, Workers};
use glam::Mat4;

use crate::components::{Children, Folder};
use crate::custom::CustomMatrix;
use crate::progress::{Progress, Step};
use crate::source::world_matrix;
use crate::{Child, LocalToWorld, LocalTransform, PostTransformMatrix};

/// How many entities one task visits before it leaves the rest to others.
const BUDGET: usize = 2048;
/// Longer lists of children are shared out in pieces of this length.
const PIECE: usize = 256;
const MAX_DEPTH: usize = 32;

pub(crate) type Leaf<'a> = (
    &'a mut LocalToWorld,
    Option<&'a LocalTransform>,
    Option<&'a CustomMatrix>,
    Option<&'a PostTransformMatrix>,
);
pub(crate) type Branch<'a> = (&'a Children, Leaf<'a>);

/// Whether an entity's matrix is computed here. `None` if all in a tree are.
pub(crate) type IsComputed<'a> = Option<&'a (dyn Fn(Entity) -> bool + Sync)>;

/// Some of the children of an entity whose matrix is up to date, with all that lies under them.
pub(crate) struct Task {
    parent: Entity,
    above: Mat4,
    children: Range<usize>,
}

/// The tasks of this round and of the next. It keeps its memory from frame to frame.
#[derive(Default)]
pub(crate) struct Backlog {
    current: Vec<Task>,
    next: Mutex<Vec<Task>>,
}

impl Backlog {
    /// The tasks that the next walk starts with.
    pub(crate) fn waiting(&mut self) -> &mut Vec<Task> {
        self.next.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn add(&self, tasks: impl IntoIterator<Item = Task>) {
        add(&self.next, tasks);
    }
}

fn add(next: &Mutex<Vec<Task>>, tasks: impl IntoIterator<Item = Task>) {
    next.lock().unwrap_or_else(PoisonError::into_inner).extend(tasks);
}

/// The tasks for all children of an entity.
pub(crate) fn children_of(parent: Entity, above: Mat4, count: usize) -> impl Iterator<Item = Task> {
    let piece =
        move |first: usize| Task { parent, above, children: first..count.min(first + PIECE) };
    (0..count).step_by(PIECE).map(piece)
}

/// A way down the trees, on which each matrix is written at most once.
pub(crate) struct Walk<'a> {
    pub(crate) branches: Distinct<'a, Branch<'static>>,
    /// `None` if the leaves are left to a job.
    pub(crate) leaves: Option<Distinct<'a, Leaf<'static>>>,
    /// `None` if there are none.
    pub(crate) folders: Option<&'a Lookup<'a, &'static Children, Folder>>,
    pub(crate) is_computed: IsComputed<'a>,
    pub(crate) progress: &'a Progress,
    /// What it notes for each branch.
    pub(crate) step: Step,
}

impl<'a> Walk<'a> {
    /// A way down from entities that are placed. It leaves large trees in the backlog.
    pub(crate) fn walker<'w>(&'w self, backlog: &'w Backlog) -> Walker<'w, 'a> {
        Walker { walk: self, next: &backlog.next, budget: BUDGET }
    }

    /// Works through the backlog, round by round.
    pub(crate) fn finish(
        &self,
        backlog: &mut Backlog,
        lists: &Lookup<&Children>,
        workers: Workers,
    ) {
        while !backlog.waiting().is_empty() {
            let Backlog { current, next } = backlog;
            current.clear();
            // Copied rather than swapped, so that neither vector has to grow in a later frame.
            current.append(next.get_mut().unwrap_or_else(PoisonError::into_inner));
            let batch = current.len().div_ceil(16 * workers.threads());
            workers.for_each_range(current.len(), batch, |tasks| {
                for Task { parent, above, children } in &current[tasks] {
                    let piece = lists.get(*parent).map_or(&[][..], |all| &all[children.clone()]);
                    Walker { walk: self, next, budget: BUDGET }.visit_all(piece, above, 0);
                }
            });
        }
    }

    /// Writes one matrix, and returns it with the children if there are any.
    #[inline(always)]
    fn compute<'m>(&self, entity: Entity, above: &'m Mat4) -> Option<(&'m Mat4, &'a [Child])>
    where
        'a: 'm,
    {
        if self.is_computed.is_some_and(|is_computed| !is_computed(entity)) {
            return None;
        }
        let (children, (world, transform, custom, post)) = match self.branches.take(entity) {
            Some((children, branch)) => (Some(children), branch),
            None => match self.leaves.as_ref().and_then(|leaves| leaves.take(entity)) {
                Some(leaf) => (None, leaf),
                None => {
                    let children = self.folders?.get(entity)?;
                    self.progress.set(entity, self.step);
                    return Some((above, children));
                }
            },
        };
        world.0 = match custom {
            Some(custom) => world_matrix(above, custom, post),
            None => world_matrix(above, transform?, post),
        };
        let children = children?;
        self.progress.set(entity, self.step);
        Some((&world.0, children))
    }
}

pub(crate) struct Walker<'w, 'a> {
    walk: &'w Walk<'a>,
    next: &'w Mutex<Vec<Task>>,
    /// How many more entities it may visit.
    budget: usize,
}

impl Walker<'_, '_> {
    /// Recomputes all that lies under `parent`.
    #[inline]
    pub(crate) fn descend(&mut self, parent: Entity, matrix: &Mat4, children: &[Child]) {
        if self.may_enter(parent, matrix, children, 0) {
            self.visit_all(children, matrix, 0);
        }
    }

    /// Recomputes an entity and all that lies under it.
    #[inline]
    pub(crate) fn visit(&mut self, entity: Entity, above: &Mat4) {
        self.visit_all(&[Child(entity)], above, 0);
    }

    /// The children of the last entity take the place of the list, so a chain needs no stack.
    fn visit_all(&mut self, entities: &[Child], above: &Mat4, depth: usize) {
        Isa::dispatch(
            #[inline(always)]
            move || self.visit_each(entities, above, depth),
        );
    }

    #[inline(always)]
    fn visit_each(&mut self, entities: &[Child], above: &Mat4, depth: usize) {
        let (mut entities, mut above) = (entities, above);
        while let [Child(entity), rest @ ..] = entities {
            entities = rest;
            if let Some((matrix, children)) = self.walk.compute(*entity, above)
                && self.may_enter(*entity, matrix, children, depth)
            {
                if rest.is_empty() {
                    (entities, above) = (children, matrix);
                } else {
                    self.visit_all(children, matrix, depth + 1);
                }
            }
        }
    }

    /// Either pays for a visit to the children, or postpones it.
    #[inline(always)]
    fn may_enter(
        &mut self,
        parent: Entity,
        matrix: &Mat4,
        children: &[Child],
        depth: usize,
    ) -> bool {
        let affordable = children.len() <= PIECE.min(self.budget) && depth < MAX_DEPTH;
        if affordable {
            self.budget -= children.len();
        } else {
            std::hint::cold_path();
            add(self.next, children_of(parent, *matrix, children.len()));
        }
        affordable
    }
}
