//! Decides which world matrices are out of date, and has them recomputed.
//!
//! Entities outside any tree are left to a chunk job. In trees, the walk first starts at the roots
//! that were touched. Touched entities that this did not reach lie under a still ancestor; of
//! those, the topmost start a second walk. So each matrix is computed at most once.

use std::fmt;

use ecs_core::RowSet;
use ecs_core::prelude::*;
use glam::Mat4;

use crate::alone::{CustomAlone, StockAlone};
use crate::components::PreviousParent;
use crate::custom::CustomMatrix;
use crate::marks::Marks;
use crate::released::{HeldByBit, Placeable};
use crate::walk::{Backlog, Node, Task, Tops, Walk, local_matrix};
use crate::{Child, LocalToWorld, LocalTransform, Parent, ParentSystem, PostTransformMatrix};

type Children = Buffer<Child>;
type InTree = Or<(With<PreviousParent>, With<Children>)>;
/// A `LocalTransform` that no member of the write group overrides.
pub(crate) type Stock = (
    With<LocalTransform>,
    Absent<CustomMatrix>,
    WithAspect<&'static mut LocalToWorld>,
    WriteGroups,
);
type Loner =
    (&'static mut LocalToWorld, &'static LocalTransform, Option<&'static PostTransformMatrix>);
/// Rules out most chunks by their versions alone.
type MaybeTouched = Or<(
    Changed<LocalTransform>,
    Changed<CustomMatrix>,
    Changed<PostTransformMatrix>,
    Changed<Parent>,
    OrderChanged,
)>;

/// The entities whose matrix has another input than at the last update.
#[inline]
fn touched(chunk: Chunk<'_>) -> impl Iterator<Item = Entity> {
    let transforms: RowSet = chunk.touched::<LocalTransform>() | chunk.touched::<CustomMatrix>();
    let (rows, entities) = (
        transforms | chunk.touched::<PostTransformMatrix>() | chunk.touched::<Parent>(),
        chunk.entities(),
    );
    rows.map(|row| entities[row])
}

/// Sets each [`LocalToWorld`] to the parent's, times the local transform, times the
/// [`PostTransformMatrix`]. It recomputes only what changed, and what lies under that.
///
/// An entity without a transform, or with a member of the write group of `LocalToWorld` that is
/// not [plugged in](crate::LocalMatrix), keeps the matrix that it holds, and its children follow
/// that. The children of an entity without a `LocalToWorld` are placed as roots.
#[derive(Default)]
pub struct LocalToWorldSystem {
    backlog: Backlog,
    /// Touched entities that the walk from the roots did not reach.
    missed: Vec<Entity>,
    path: Vec<Entity>,
    marks: Marks,
    held_by_bit: HeldByBit,
}

/// The marks of the search for the topmost touched entities.
const TOUCHED: u8 = 1;
const UNDER_TOUCHED: u8 = 2;
const STILL: u8 = 3;

#[system(group = Transform, after = ParentSystem)]
impl LocalToWorldSystem {
    #[allow(clippy::too_many_arguments, reason = "each is one set of entities")]
    fn update(
        &mut self,
        mut writers: OneOf<(
            Lookup<Node, InTree>,
            Jobs<StockAlone>,
            Jobs<CustomAlone>,
            Lookup<Loner, (Absent<Parent>, Absent<Children>)>,
        )>,
        all_stock: Query<(), Stock>,
        stock_but_for_bits: QueryMask<Stock>,
        placeable: Query<(), Placeable>,
        stock: Query<(), (Stock, InTree)>,
        custom: Query<(), (With<CustomMatrix>, With<LocalToWorld>, InTree)>,
        mut roots: Query<(), (With<Children>, Absent<Parent>, MaybeTouched)>,
        inner: Query<(), (With<Parent>, With<PreviousParent>, MaybeTouched)>,
        gaps: Lookup<&Children, (Absent<LocalToWorld>, OrderChanged)>,
        parents: Lookup<&Parent>,
        children: Lookup<&Children>,
        workers: Workers,
    ) {
        self.missed.clear();
        self.missed.extend(self.held_by_bit.released(&all_stock, stock_but_for_bits, &placeable));
        if !self.missed.is_empty() {
            let mut loners = writers.fourth();
            self.missed.retain(|&entity| {
                let Some((world, transform, post)) = loners.get_mut(entity) else { return true };
                world.0 = local_matrix(transform, post);
                false
            });
        }
        let computed = stock.count() + custom.count();
        if computed > 0 {
            let mut nodes = writers.first();
            let is_computed = |entity| stock.contains(entity) || custom.contains(entity);
            let test = (nodes.count() > computed).then_some(&is_computed as _);
            self.backlog.waiting().clear();
            self.missed.extend(gaps.iter().flatten().map(|child| child.0));
            if test.is_some() {
                self.note_children_of_held(&nodes, is_computed);
            }

            let walk = Walk::new(nodes.distinct(), test);
            if !roots.is_empty() {
                roots.par_for_each_chunk(|chunk, ()| walk.start(touched(chunk), &self.backlog));
            }
            walk.finish(&mut self.backlog, &children, workers);
            if walk.visited() < computed {
                self.missed.extend(inner.chunks().flat_map(|(chunk, ())| touched(chunk)));
            } else {
                // Row marks gather until they are read, and would count again with the next one.
                inner.chunks().for_each(|(chunk, ())| drop(touched(chunk)));
            }
            self.missed.retain(|&entity| !walk.nodes.is_taken(entity) && is_computed(entity));
            drop(walk);

            self.queue_topmost(&nodes, &parents, is_computed);
            Walk::new(nodes.distinct(), test).finish(&mut self.backlog, &children, workers);
        }
        writers.second().parallel(StockAlone);
        writers.third().parallel(CustomAlone);
    }

    /// Notes the children of each entity whose matrix somebody else has written.
    fn note_children_of_held(
        &mut self,
        nodes: &Lookup<Node, InTree>,
        is_computed: impl Fn(Entity) -> bool,
    ) {
        for (chunk, (.., children)) in nodes.chunks() {
            let Some(children) = children else { continue };
            for row in
                chunk.touched::<LocalToWorld>().filter(|&row| !is_computed(chunk.entities()[row]))
            {
                self.missed.extend(children[row].iter().map(|child| child.0));
            }
        }
    }

    /// Makes a task of each missed entity that lies under no other.
    fn queue_topmost(
        &mut self,
        nodes: &Lookup<Node, InTree>,
        parents: &Lookup<&Parent>,
        is_computed: impl Fn(Entity) -> bool,
    ) {
        let Self { backlog, missed, path, marks, .. } = self;
        marks.clear();
        missed.retain(|&entity| {
            let is_new = marks.get(entity) == 0;
            marks.set(entity, TOUCHED);
            is_new
        });
        // A change does not pass through an entity that holds its own matrix.
        let step = |entity| {
            parents.get(entity).map(|parent| parent.0).filter(|&parent| is_computed(parent))
        };
        for &entity in missed.iter() {
            path.clear();
            let mut next = step(entity);
            while let Some(ancestor) = next.filter(|&ancestor| marks.get(ancestor) == 0) {
                marks.set(ancestor, STILL);
                path.push(ancestor);
                next = step(ancestor);
            }
            if next.is_some_and(|known| marks.get(known) != STILL) {
                path.iter().for_each(|&ancestor| marks.set(ancestor, UNDER_TOUCHED));
            } else {
                let parent = parents.get(entity).and_then(|parent| nodes.get(parent.0));
                let above = parent.map_or(Mat4::IDENTITY, |(world, ..)| world.0);
                backlog.waiting().push(Task { above, tops: Tops::One(entity) });
            }
        }
    }
}

impl fmt::Debug for LocalToWorldSystem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LocalToWorldSystem").finish_non_exhaustive()
    }
}
