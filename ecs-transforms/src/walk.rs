//! Recomputes whole subtrees, on all threads.
//!
//! A thread goes depth first until it has used up a budget, and then leaves what remains as tasks
//! for the next round. Even one large tree is therefore shared out, and the stack stays shallow.
//! Which thread computes a matrix makes no difference to it.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use ecs_core::Distinct;
use ecs_core::prelude::*;
use glam::Mat4;

use crate::custom::CustomMatrix;
use crate::{Child, LocalMatrix, LocalToWorld, LocalTransform, PostTransformMatrix};

/// How many matrices one task computes before it leaves the rest to others.
const BUDGET: usize = 2048;
/// Longer lists of children are shared out in pieces of this length.
const PIECE: usize = 256;
const MAX_DEPTH: usize = 32;

pub(crate) type Node = (
    &'static mut LocalToWorld,
    Option<&'static LocalTransform>,
    Option<&'static CustomMatrix>,
    Option<&'static PostTransformMatrix>,
    Option<&'static Buffer<Child>>,
);

#[inline(always)]
pub(crate) fn local_matrix(
    transform: &impl LocalMatrix,
    post: Option<&PostTransformMatrix>,
) -> Mat4 {
    match post {
        None => transform.local_matrix(),
        Some(post) => transform.local_matrix() * post.0,
    }
}

/// Subtrees to recompute under a matrix that is up to date.
pub(crate) struct Task {
    pub(crate) above: Mat4,
    pub(crate) tops: Tops,
}

pub(crate) enum Tops {
    One(Entity),
    ChildrenOf(Entity, Range<usize>),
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
}

/// One pass, in which each matrix is written at most once.
pub(crate) struct Walk<'a> {
    pub(crate) nodes: Distinct<'a, Node>,
    /// Whether an entity's matrix is computed here. `None` if all are.
    is_computed: Option<&'a (dyn Fn(Entity) -> bool + Sync)>,
    visited: AtomicUsize,
}

impl<'a> Walk<'a> {
    pub(crate) fn new(
        nodes: Distinct<'a, Node>,
        is_computed: Option<&'a (dyn Fn(Entity) -> bool + Sync)>,
    ) -> Self {
        Self { nodes, is_computed, visited: AtomicUsize::new(0) }
    }

    /// How many matrices have been computed.
    pub(crate) fn visited(&self) -> usize {
        self.visited.load(Relaxed)
    }

    /// Recomputes the trees of `roots`, or leaves parts of them in the backlog.
    pub(crate) fn start(&self, roots: impl Iterator<Item = Entity>, backlog: &Backlog) {
        let mut walker = Walker { walk: self, next: &backlog.next, visited: 0, limit: BUDGET };
        roots.for_each(|root| walker.visit(root, None, 0));
    }

    /// Works through the backlog, round by round.
    pub(crate) fn finish(
        &self,
        backlog: &mut Backlog,
        children: &Lookup<&Buffer<Child>>,
        workers: Workers,
    ) {
        while !backlog.waiting().is_empty() {
            let Backlog { current, next } = backlog;
            current.clear();
            // Copied rather than swapped, so that neither vector has to grow in a later frame.
            current.append(next.get_mut().unwrap_or_else(PoisonError::into_inner));
            workers.for_each_range(
                current.len(),
                current.len().div_ceil(16 * workers.threads()),
                |tasks| {
                    let mut walker = Walker { walk: self, next, visited: 0, limit: 0 };
                    for Task { above, tops } in &current[tasks] {
                        walker.limit = walker.visited + BUDGET;
                        match tops {
                            Tops::One(top) => walker.visit(*top, Some(above), 0),
                            Tops::ChildrenOf(parent, range) => {
                                let tops = children
                                    .get(*parent)
                                    .map_or(&[][..], |children| &children[range.clone()]);
                                tops.iter().for_each(|top| walker.visit(top.0, Some(above), 0));
                            }
                        }
                    }
                },
            );
        }
    }
}

struct Walker<'w, 'a> {
    walk: &'w Walk<'a>,
    next: &'w Mutex<Vec<Task>>,
    visited: usize,
    /// The value of `visited` at which the task's budget ends.
    limit: usize,
}

impl<'a> Walker<'_, 'a> {
    /// Writes one matrix, and returns it with the children if there are any.
    #[inline(always)]
    fn compute(&mut self, entity: Entity, above: Option<&Mat4>) -> Option<(&'a Mat4, &'a [Child])> {
        if self.walk.is_computed.is_some_and(|is_computed| !is_computed(entity)) {
            return None;
        }
        let (world, transform, custom, post, children) = self.walk.nodes.take(entity)?;
        let local = match custom {
            Some(custom) => local_matrix(custom, post),
            None => local_matrix(transform?, post),
        };
        world.0 = above.map_or(local, |above| *above * local);
        self.visited += 1;
        Some((&world.0, children?))
    }

    #[inline(always)]
    fn visit(&mut self, entity: Entity, above: Option<&Mat4>, depth: usize) {
        if let Some((matrix, children)) = self.compute(entity, above) {
            self.descend(entity, matrix, children, depth);
        }
    }

    /// The last child takes the place of its parent, so a chain needs no stack.
    fn descend(
        &mut self,
        mut parent: Entity,
        mut matrix: &'a Mat4,
        mut children: &'a [Child],
        depth: usize,
    ) {
        while let Some((last, others)) = children.split_last() {
            if children.len() > PIECE || self.visited >= self.limit || depth == MAX_DEPTH {
                return self.postpone(parent, matrix, children.len());
            }
            others.iter().for_each(|child| self.visit(child.0, Some(matrix), depth + 1));
            let Some(below) = self.compute(last.0, Some(matrix)) else { return };
            (parent, (matrix, children)) = (last.0, below);
        }
    }

    #[cold]
    fn postpone(&self, parent: Entity, matrix: &Mat4, children: usize) {
        let piece = |first: usize| Task {
            above: *matrix,
            tops: Tops::ChildrenOf(parent, first..children.min(first + PIECE)),
        };
        self.next
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend((0..children).step_by(PIECE).map(piece));
    }
}

impl Drop for Walker<'_, '_> {
    fn drop(&mut self) {
        if self.visited > 0 {
            self.walk.visited.fetch_add(self.visited, Relaxed);
        }
    }
}
