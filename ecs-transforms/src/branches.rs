//! Places the entities that have both a parent and children, once the roots are placed.
//!
//! A first walk goes down from the roots that were moved. Moved entities that it did not reach lie
//! under a still ancestor; the topmost of those start a second walk.
//!
//! If few leaves are out of date, the walks place those that they come to. Otherwise they pass them
//! by, since a job that sweeps over all leaves is then the faster way.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ecs_core::prelude::*;
use ecs_core::{ChunkData, QueryFilter, RowSet, Workers};
use glam::Mat4;

use crate::components::{Children, InTree};
use crate::custom::CustomMatrix;
use crate::progress::{Progress, Step};
use crate::rows::MaybeMoved;
use crate::source::{Custom, Stock};
use crate::topmost::{Climber, Links};
use crate::walk::{Backlog, Branch, IsComputed, Leaf, Walk, children_of};
use crate::{LocalToWorld, LocalTransform, Parent, PostTransformMatrix};

/// The leaves are swept from one in this many being out of date.
const SWEEP_FROM: usize = 3;
/// Fewer moved entities than this are not worth waking a worker for.
const SHARE_FROM: usize = 128;

pub(crate) type AnyMoved = Or<(MaybeMoved<LocalTransform>, Changed<CustomMatrix>)>;

/// The rows whose matrix has another input than at the last update.
#[inline]
fn moved(chunk: Chunk) -> RowSet {
    chunk.touched::<LocalTransform>()
        | chunk.touched::<CustomMatrix>()
        | chunk.touched::<PostTransformMatrix>()
        | chunk.touched::<Parent>()
}

/// Calls `body` with each chunk, on all threads if `rows` of them are enough work.
fn share<D: ChunkData, F: QueryFilter>(
    query: &mut Query<D, F>,
    rows: usize,
    body: impl Fn(Chunk, D::Columns<'_>) + Sync,
) {
    if rows >= SHARE_FROM {
        query.par_for_each_chunk(body);
    } else if rows > 0 {
        query.chunks_mut().for_each(|(chunk, columns)| body(chunk, columns));
    }
}

/// It keeps its memory from one update to the next.
#[derive(Default)]
pub(crate) struct Branches {
    backlog: Backlog,
    progress: Progress,
    sweeps: bool,
}

#[job(once, isa = baseline)]
impl Branches {
    #[allow(clippy::too_many_arguments, reason = "each is one set of entities")]
    fn execute(
        &mut self,
        mut branches: Lookup<Branch<'static>, With<Parent>>,
        mut leaves: Lookup<Leaf<'static>, (With<Parent>, Absent<Children>)>,
        roots: Lookup<(&Children, &LocalToWorld), Absent<Parent>>,
        gaps: Lookup<&Children, (Absent<LocalToWorld>, OrderChanged)>,
        mut moved_roots: Query<(&Children, &LocalToWorld), (Absent<Parent>, AnyMoved)>,
        mut moved_branches: Query<(&Children, &Parent), (With<LocalToWorld>, AnyMoved)>,
        moved_leaves: Query<(), (With<Parent>, Absent<Children>, AnyMoved)>,
        nodes: Lookup<(), (With<LocalToWorld>, InTree)>,
        stock: Query<(), (Stock, InTree)>,
        custom: Query<(), (Custom, InTree)>,
        parents: Links,
        children: Lookup<&Children>,
        workers: Workers,
    ) {
        let Self { backlog, progress, sweeps } = self;
        progress.restart(nodes.index_bound());
        backlog.waiting().clear();
        let test = |entity| stock.contains(entity) || custom.contains(entity);
        let is_computed: IsComputed =
            (nodes.count() > stock.count() + custom.count()).then_some(&test);
        let computes = |entity| is_computed.is_none_or(|test| test(entity));

        // A change starts anew at an entity that has no matrix, or holds its own.
        let start_at = |entity, matrix, children: &Children| {
            progress.set(entity, Step::First);
            backlog.add(children_of(entity, matrix, children.len()));
        };
        for (chunk, lists) in gaps.chunks() {
            let gaps = chunk.entities().iter().zip(lists);
            gaps.for_each(|(&gap, children)| start_at(gap, Mat4::IDENTITY, children));
        }
        if is_computed.is_some() {
            let bits_hold_none = stock.count() == stock.unfiltered_count();
            let inner =
                branches.chunks().map(|(chunk, (lists, (worlds, ..)))| (chunk, (lists, worlds)));
            for (chunk, (lists, worlds)) in roots.chunks().chain(inner) {
                let entities = chunk.entities();
                if !(bits_hold_none && test(entities[0])) {
                    let written =
                        chunk.touched::<LocalToWorld>().filter(|&row| !test(entities[row]));
                    written.for_each(|row| start_at(entities[row], worlds[row].0, &lists[row]));
                }
            }
        }

        // The counts decide only which way is taken, so each stops once that is plain.
        let (enough, mut stale) = (leaves.count().div_ceil(SWEEP_FROM), 0);
        let mut survey = |chunks: &mut dyn Iterator<Item = (Chunk, &[Children])>| {
            let mut count = 0;
            while (count < SHARE_FROM || stale < enough)
                && let Some((chunk, lists)) = chunks.next()
            {
                let mut rows = moved(chunk);
                count += rows.len();
                stale += rows.len() * rows.next().map_or(0, |first| lists[first].len());
            }
            count
        };
        let root_count =
            survey(&mut moved_roots.chunks().map(|(chunk, (lists, _))| (chunk, lists)));
        let branch_count =
            survey(&mut moved_branches.chunks().map(|(chunk, (lists, _))| (chunk, lists)));
        if stale < enough && (root_count > 0 || branch_count > 0) {
            let mut chunks = moved_leaves.chunks();
            while stale < enough
                && let Some((chunk, ())) = chunks.next()
            {
                stale += moved(chunk).len();
            }
        }
        *sweeps = stale >= enough;
        let walks = !*sweeps || !branches.is_empty();

        let mut walk = Walk {
            branches: branches.distinct(),
            leaves: (!*sweeps).then(|| leaves.distinct()),
            is_computed,
            progress,
            step: Step::First,
        };
        share(&mut moved_roots, root_count, |chunk, (lists, worlds)| {
            let (mut walker, entities) = (walk.walker(backlog), chunk.entities());
            for row in moved(chunk).filter(|&row| computes(entities[row])) {
                progress.set(entities[row], Step::First);
                if walks {
                    walker.descend(entities[row], &worlds[row].0, &lists[row]);
                }
            }
        });
        walk.finish(backlog, &children, workers);

        let missed = AtomicBool::new(false);
        share(&mut moved_branches, branch_count, |chunk, _| {
            for entity in moved(chunk).map(|row| chunk.entities()[row]) {
                if !progress.is(entity, Step::First) && computes(entity) {
                    progress.set(entity, Step::Second);
                    if !missed.load(Relaxed) {
                        missed.store(true, Relaxed);
                    }
                }
            }
        });
        if !missed.into_inner() {
            return;
        }
        let climber = Climber { parents: &parents, is_computed, progress };
        walk.step = Step::Second;
        share(&mut moved_branches, branch_count, |chunk, (_, parents)| {
            let (mut walker, entities) = (walk.walker(backlog), chunk.entities());
            for (entity, parent) in moved(chunk).map(|row| (entities[row], parents[row].0)) {
                if progress.is(entity, Step::Second) && climber.is_topmost(entity) {
                    let above = match walk.branches.read(parent) {
                        Some((_, (world, ..))) => &world.0,
                        None => roots.get(parent).map_or(&Mat4::IDENTITY, |(_, world)| &world.0),
                    };
                    walker.visit(entity, above);
                }
            }
        });
        walk.finish(backlog, &children, workers);
    }
}

/// A run takes nothing but memory from the last, so a snapshot needs none of it.
impl Clone for Branches {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Branches {
    /// What the last run placed, if it passed the leaves by.
    pub(crate) fn left_to_sweep(&self) -> Option<Progress> {
        self.sweeps.then(|| self.progress.clone())
    }
}
