//! Gives GPU instances back their names, where the file also has the objects that they are copies of.
//!
//! Blender batches siblings that share a mesh, but never the roots of a scene. So if a collection is
//! both in a scene and instanced, such objects have names in the original and none in the copies, and
//! a pointer in a copy would find the original.
//!
//! A batch is taken for such a copy if each of its instances has the mesh and the local pose of a
//! root, and a node beside it has the name of a root.

use glam::Mat4;
use rustc_hash::{FxHashMap, FxHashSet};

use super::instances::Batch;
use crate::authoring::forest::Forest;
use crate::authoring::node::Node;

/// The exporter derives local poses from world matrices, so far from the origin they are rough.
const TOLERANCE: f32 = 0.01;

/// How many roots are compared on each side of the place where a pose sorts.
const NEIGHBOURS: usize = 8;

pub(super) fn name_instances(forest: &mut Forest, batches: &[Batch]) {
    let Forest { nodes, parents, children, .. } = forest;
    let (mut names, mut by_mesh) = (FxHashSet::default(), FxHashMap::<_, Vec<_>>::default());
    for (root, node) in nodes.iter().enumerate() {
        if parents[root].is_none() && node.kind.is_in_file() {
            names.extend(node.name());
            if let Some(mesh) = node.mesh.filter(|_| children[root].is_empty()) {
                by_mesh.entry(mesh).or_default().push((key(node.matrix()), root));
            }
        }
    }
    by_mesh.values_mut().for_each(|roots| roots.sort_by(|a, b| a.0.total_cmp(&b.0)));
    let is_copy = |node: &Node| node.name().is_some_and(|name| names.contains(name));
    let holds_copy: FxHashSet<_> =
        nodes.iter().zip(&*parents).filter_map(|(node, it)| it.filter(|_| is_copy(node))).collect();

    for &Batch { holder, ref model, .. } in batches {
        // With several batches under one parent, each has a holder of its own in between.
        let is_beside_copy = holds_copy.contains(&holder)
            || parents[holder].is_some_and(|parent| holds_copy.contains(&parent));
        let Some(roots) = model.mesh.and_then(|mesh| by_mesh.get(&mesh)).filter(|_| is_beside_copy)
        else {
            continue;
        };
        let instances = children[holder].iter().filter(|&&it| nodes[it].instance().is_some());
        let pairs = instances.map(|&it| Some((it, root_at(nodes[it].matrix(), roots, nodes)?)));
        for (instance, root) in pairs.collect::<Option<Vec<_>>>().unwrap_or_default() {
            nodes[instance].name = nodes[root].name.clone();
        }
    }
}

/// The nearest of `roots`, which are sorted by [`key`], if it is near enough.
fn root_at(pose: Mat4, roots: &[(f32, usize)], nodes: &[Node]) -> Option<usize> {
    let own = key(pose);
    let place = roots.partition_point(|root| root.0 < own);
    let near = &roots[place.saturating_sub(NEIGHBOURS)..roots.len().min(place + NEIGHBOURS)];
    let distance = |root: usize| {
        let difference = (nodes[root].matrix() - pose).to_cols_array();
        difference.into_iter().map(f32::abs).fold(0.0, ecs_core::math::max)
    };
    let near = near.iter().map(|&(_, root)| (distance(root), root));
    near.filter(|it| it.0 <= TOLERANCE).min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
}

/// Alike for poses that are alike. The weights are uneven, so that a row or a grid has no ties.
fn key(pose: Mat4) -> f32 {
    let numbered = pose.to_cols_array().into_iter().zip(1_u8..);
    numbered.map(|(element, number)| element * f32::from(number).sqrt()).sum()
}
