//! The nodes of a tree, and the links between them.

use rustc_hash::FxHashMap;

use super::node::Node;
use crate::diagnostics::error::BakeError;

#[derive(Clone, Debug, Default)]
pub(crate) struct Forest {
    pub(crate) nodes: Vec<Node>,
    pub(crate) parents: Vec<Option<usize>>,
    pub(crate) children: Vec<Vec<usize>>,
    /// The roots of the scene. A file can have nodes that are under none of them.
    pub(crate) roots: Vec<usize>,
    /// The node that has the properties of the scene. It is no parent of the roots.
    pub(crate) scene_node: Option<usize>,
    /// What the file's other scenes list as their roots, unchecked.
    pub(crate) other_scenes: Vec<Vec<usize>>,
    pub(crate) mesh_names: Vec<Option<String>>,
    /// What fails a bake that reaches the node.
    pub(crate) faults: FxHashMap<usize, BakeError>,
}

impl Forest {
    /// Adds a node, which without a parent is in no scene.
    pub(crate) fn push(&mut self, parent: Option<usize>, node: Node) -> usize {
        let index = self.nodes.len();
        parent.inspect(|&parent| self.children[parent].push(index));
        self.nodes.push(node);
        self.parents.push(parent);
        self.children.push(Vec::new());
        index
    }

    /// A node and its ancestors.
    pub(crate) fn path_up(&self, node: usize) -> impl Iterator<Item = &Node> {
        std::iter::successors(Some(node), |&node| self.parents[node]).map(|node| &self.nodes[node])
    }
}
