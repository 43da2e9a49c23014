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

use crate::components::{Children, Folder, InTree};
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
    pub(crate) meets_prefabs: bool,
}

#[job(once, isa = baseline)]
impl Branches {
    #[allow(clippy::too_many_arguments, reason = "each is one set of entities")]
    fn execute(
        &mut self,
        mut branches: Lookup<Branch<'static>, With<Parent>>,
        mut leaves: Lookup<Leaf<'static>, (With<Parent>, Absent<Children>)>,
        roots: Lookup<(&Children, &LocalToWorld), Absent<Parent>>,
        bare_roots: Lookup<&Children, (Absent<Parent>, Absent<LocalToWorld>, OrderChanged)>,
        folders: Lookup<&'static Children, Folder>,
        moved_folders: Lookup<&Parent, (Folder, AnyMoved)>,
        mut moved_roots: Query<(&Children, &LocalToWorld), (Absent<Parent>, AnyMoved)>,
        mut moved_branches: Query<(&Children, &Parent), (With<LocalToWorld>, AnyMoved)>,
        moved_leaves: Query<(), (With<Parent>, Absent<Children>, Absent<LocalEntity>, AnyMoved)>,
        local_leaves: Lookup<
            (),
            (With<Parent>, With<LocalToWorld>, Absent<Children>, With<LocalEntity>),
        >,
        nodes: Lookup<(), (With<LocalToWorld>, InTree, Without<Prefab>)>,
        stock: Query<(), (Stock, InTree)>,
        custom: Query<(), (Custom, InTree)>,
        parents: Links,
        children: Lookup<&Children>,
        workers: Workers,
    ) {
        let Self { backlog, progress, sweeps, meets_prefabs } = self;
        progress.restart(nodes.index_bound(), nodes.local_index_bound());
        backlog.waiting().clear();
        let test =
            |entity| stock.contains(entity) || custom.contains(entity) || folders.contains(entity);
        let is_computed: IsComputed =
            (*meets_prefabs || nodes.count() > stock.count() + custom.count()).then_some(&test);
        let computes = |entity| is_computed.is_none_or(|test| test(entity));

        // A change starts anew at a root that has no matrix, or an entity that holds its own.
        let start_at = |entity, matrix, children: &Children| {
            progress.set(entity, Step::First);
            backlog.add(children_of(entity, matrix, children.len()));
        };
        for (chunk, lists) in bare_roots.chunks() {
            let roots = chunk.entities().iter().zip(lists);
            roots.for_each(|(&root, children)| start_at(root, Mat4::IDENTITY, children));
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

        // The counts decide only which way is taken, so each stops once that is plain. The ways stamp other rows, so local
        // entities have no say.
        let (enough, mut stale) = ((leaves.count() - local_leaves.count()).div_ceil(SWEEP_FROM), 0);
        let mut survey = |chunks: &mut dyn Iterator<Item = (Chunk, &[Children])>| {
            let mut count = 0;
            while (count < SHARE_FROM || stale < enough)
                && let Some((chunk, lists)) = chunks.next()
            {
                let mut rows = moved(chunk);
                count += rows.len();
                if !chunk.entities()[0].is_local() {
                    stale += rows.len() * rows.next().map_or(0, |first| lists[first].len());
                }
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
        let walks = !*sweeps || !branches.is_empty() || !folders.is_empty();

        let mut walk = Walk {
            branches: branches.distinct(),
            leaves: (!*sweeps).then(|| leaves.distinct()),
            folders: (!folders.is_empty()).then_some(&folders),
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
        let mark = |chunk: Chunk| {
            for entity in moved(chunk).map(|row| chunk.entities()[row]) {
                if !progress.is(entity, Step::First) && computes(entity) {
                    progress.set(entity, Step::Second);
                    if !missed.load(Relaxed) {
                        missed.store(true, Relaxed);
                    }
                }
            }
        };
        share(&mut moved_branches, branch_count, |chunk, _| mark(chunk));
        moved_folders.chunks().for_each(|(chunk, _)| mark(chunk));
        if !missed.into_inner() {
            return;
        }
        let climber = Climber { parents: &parents, is_computed, progress };
        walk.step = Step::Second;
        let start = |chunk: Chunk, links: &[Parent]| {
            let (mut walker, entities) = (walk.walker(backlog), chunk.entities());
            for (entity, mut parent) in moved(chunk).map(|row| (entities[row], links[row].0)) {
                if progress.is(entity, Step::Second) && climber.is_topmost(entity) {
                    while let Some(next) = walk
                        .folders
                        .filter(|it| it.contains(parent))
                        .and_then(|_| parents.get(parent))
                    {
                        parent = next.0;
                    }
                    // `Guests` places it, and the walk may have taken its parent.
                    if entity.is_local() && !parent.is_local() {
                        continue;
                    }
                    let above = match walk.branches.read(parent) {
                        Some((_, (world, ..))) => &world.0,
                        None => roots.get(parent).map_or(&Mat4::IDENTITY, |(_, world)| &world.0),
                    };
                    walker.visit(entity, above);
                }
            }
        };
        share(&mut moved_branches, branch_count, |chunk, (_, links)| start(chunk, links));
        moved_folders.chunks().for_each(|(chunk, links)| start(chunk, links));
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
