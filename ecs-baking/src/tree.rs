//! A hierarchy of authoring objects, which is what files are read into and what is baked.

use std::ops::Index;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::error::{BakeError, BakeErrorKind};
use crate::node::Node;
use crate::reference::{NodeRef, Target};
use crate::spelling;

/// Authoring objects and their hierarchy. Nodes are known by their index, which counts from 0 in
/// the order they were added.
///
/// ```
/// use ecs_baking::prelude::*;
/// use ecs_baking::{Node, Tree};
///
/// let mut tree = Tree::new();
/// let table = tree.add(Node::new("Table").with_mesh(0));
/// tree.add_child(table, Node::new("Cup").with_mesh(1).with_position([0.0, 0.8, 0.0]));
/// assert_eq!(Bakery::new().bake_tree(&tree)?.len(), 2);
/// # Ok::<(), BakeError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Tree(pub(crate) Arc<Forest>);

/// The content of a tree. Clones share it until one is changed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Forest {
    pub(crate) nodes: Vec<Node>,
    pub(crate) parents: Vec<Option<usize>>,
    pub(crate) children: Vec<Vec<usize>>,
    /// The roots of the scene. A file can have nodes that are under none of them.
    pub(crate) roots: Vec<usize>,
    /// The first and the last node of each name.
    pub(crate) by_name: OnceLock<FxHashMap<Arc<str>, (usize, usize)>>,
}

impl Tree {
    /// A tree without nodes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a root, and returns its index.
    pub fn add(&mut self, node: Node) -> usize {
        self.push(None, node)
    }

    /// Adds a node under `parent`, and returns its index.
    ///
    /// # Panics
    ///
    /// If there is no node `parent`.
    #[track_caller]
    pub fn add_child(&mut self, parent: usize, node: Node) -> usize {
        let index = self.len();
        assert!(parent < index, "cannot add a child to node {parent}: the tree has {index} nodes");
        self.push(Some(parent), node)
    }

    fn push(&mut self, parent: Option<usize>, node: Node) -> usize {
        let (index, forest) = (self.len(), Arc::make_mut(&mut self.0));
        parent.map_or(&mut forest.roots, |parent| &mut forest.children[parent]).push(index);
        forest.by_name.take();
        forest.nodes.push(node);
        forest.parents.push(parent);
        forest.children.push(Vec::new());
        index
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.0.nodes.len()
    }

    /// Whether there are no nodes.
    pub fn is_empty(&self) -> bool {
        self.0.nodes.is_empty()
    }

    /// The parent of a node. `None` for a root, or if there is no such node.
    pub fn parent(&self, node: usize) -> Option<usize> {
        *self.0.parents.get(node)?
    }

    /// The children of a node, in order. It is empty if there is no such node.
    pub fn children(&self, node: usize) -> &[usize] {
        self.0.children.get(node).map_or(&[], Vec::as_slice)
    }

    /// The index that a reference stands for, or `None` for the null reference.
    ///
    /// # Errors
    ///
    /// If no node has that index or name, or several have that name.
    pub fn resolve(&self, node: impl Into<NodeRef>) -> Result<Option<usize>, BakeError> {
        let cause = match node.into().0 {
            Target::Null => return Ok(None),
            Target::Index(index) if index < self.len() => return Ok(Some(index)),
            Target::Index(index) => format!("there is no node {index}, only {} nodes", self.len()),
            Target::Name(name) => match self.by_name().get(&*name) {
                Some(&(first, last)) if first == last => return Ok(Some(first)),
                Some((first, last)) => format!(
                    "nodes {first} and {last} are both named \"{name}\"; rename one, or give an index"
                ),
                None => {
                    let hint = spelling::hint(&name, self.0.nodes.iter().filter_map(Node::name));
                    format!("no node is named \"{name}\"{hint}")
                }
            },
        };
        Err(BakeErrorKind::InvalidReference.because(cause))
    }

    fn by_name(&self) -> &FxHashMap<Arc<str>, (usize, usize)> {
        self.0.by_name.get_or_init(|| {
            let mut by_name = FxHashMap::default();
            for (index, node) in self.0.nodes.iter().enumerate() {
                if let Some(name) = &node.name {
                    by_name.entry(name.clone()).or_insert((index, index)).1 = index;
                }
            }
            by_name
        })
    }
}

impl Index<usize> for Tree {
    type Output = Node;

    #[track_caller]
    fn index(&self, node: usize) -> &Node {
        &self.0.nodes[node]
    }
}
