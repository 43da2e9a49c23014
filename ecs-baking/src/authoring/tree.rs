//! A hierarchy of authoring objects, which is what files are read into and what is baked.

use std::ops::Index;
use std::sync::{Arc, OnceLock};

use super::forest::Forest;
use super::names::{Asker, Names};
use super::node::{Node, NodeKind};
use super::reference::{Form, NodeRef, Target};
use crate::diagnostics::error::{BakeError, BakeErrorKind, label};
use crate::diagnostics::quote::{brief, quote};
use crate::diagnostics::spelling;

/// The most candidates that a message lists.
const MAX_LISTED: usize = 8;

/// Authoring objects and their hierarchy. Nodes are known by their index, which counts from 0 in
/// the order they were added.
///
/// The tree of a file has the file's nodes at their own indices. After them come a node for the
/// properties of the scene, if it has any, and each GPU instance, as a child of the node that holds it.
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
pub struct Tree(Arc<Content>);

/// Clones of a tree share it until one is changed.
#[derive(Clone, Debug, Default)]
struct Content {
    forest: Forest,
    /// For text, and for pointers.
    names: [OnceLock<Arc<Names>>; 2],
}

impl Tree {
    /// A tree without nodes.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn from_forest(forest: Forest) -> Self {
        Self(Arc::new(Content { forest, names: Default::default() }))
    }

    pub(crate) fn forest(&self) -> &Forest {
        &self.0.forest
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
        let Content { forest, names } = Arc::make_mut(&mut self.0);
        *names = Default::default();
        let index = forest.push(parent, Node { kind: NodeKind::Object, ..node });
        forest.roots.extend(parent.is_none().then_some(index));
        index
    }

    /// The number of nodes.
    pub fn len(&self) -> usize {
        self.forest().nodes.len()
    }

    /// Whether there are no nodes.
    pub fn is_empty(&self) -> bool {
        self.forest().nodes.is_empty()
    }

    /// The parent of a node. `None` for a root, or if there is no such node.
    pub fn parent(&self, node: usize) -> Option<usize> {
        *self.forest().parents.get(node)?
    }

    /// The children of a node, in order. It is empty if there is no such node.
    pub fn children(&self, node: usize) -> &[usize] {
        self.forest().children.get(node).map_or(&[], Vec::as_slice)
    }

    /// The index that a reference stands for, or `None` for the null reference. A name is looked
    /// for in the scene first.
    ///
    /// See [`resolve_from`](Self::resolve_from) for an example.
    ///
    /// # Errors
    ///
    /// If no node has that index or name, or several have that name.
    pub fn resolve(&self, node: impl Into<NodeRef>) -> Result<Option<usize>, BakeError> {
        self.resolve_for(Asker::Unknown, &node.into())
    }

    /// As [`resolve`](Self::resolve), for a reference that the node `from` holds.
    ///
    /// Of several nodes with the name, it gives the one that has the nearest ancestor in common
    /// with `from`. That is the copy in the same collection instance, or else in the same scene.
    ///
    /// ```
    /// # use ecs_baking::prelude::*;
    /// use ecs_baking::{Node, Tree};
    ///
    /// let mut tree = Tree::new();
    /// let [west, east] = ["West", "East"].map(|name| tree.add(Node::new(name)));
    /// let [_, east_gate] = [west, east].map(|fort| tree.add_child(fort, Node::new("Gate")));
    /// assert_eq!(tree.resolve_from(east, "Gate")?, Some(east_gate));
    /// assert!(tree.resolve("Gate").is_err()); // there are two
    /// # Ok::<(), BakeError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If no node has that index or name, or several with that name are equally near.
    ///
    /// # Panics
    ///
    /// If there is no node `from`.
    #[track_caller]
    pub fn resolve_from(
        &self,
        from: usize,
        node: impl Into<NodeRef>,
    ) -> Result<Option<usize>, BakeError> {
        let count = self.len();
        assert!(from < count, "cannot resolve from node {from}: the tree has {count} nodes");
        self.resolve_for(Asker::Node(from), &node.into())
    }

    pub(crate) fn resolve_for(
        &self,
        asker: Asker,
        NodeRef(target, form): &NodeRef,
    ) -> Result<Option<usize>, BakeError> {
        let counts = |node: &Node| *form == Form::Code || node.kind.is_in_file();
        let found = match target {
            Target::Null => return Ok(None),
            &Target::Index(index) if self.forest().nodes.get(index).is_some_and(counts) => {
                Ok(index)
            }
            Target::Index(index) => {
                let count = self.forest().nodes.iter().filter(|node| counts(node)).count();
                Err(format!("there is no node {index}, only {count} nodes"))
            }
            Target::Name(name) => self.find(name, *form, asker),
        };
        found.map(Some).map_err(|cause| BakeErrorKind::InvalidReference.because(cause))
    }

    fn find(&self, name: &str, form: Form, asker: Asker) -> Result<usize, String> {
        let is_pointer = form == Form::Pointer;
        let names = self.0.names[usize::from(is_pointer)]
            .get_or_init(|| Names::new(self.forest(), is_pointer).into());
        names.find(self.forest(), name, asker).map_err(|candidates| match candidates {
            [] => self.describe_absence(name),
            _ => self.describe_tie(name, candidates),
        })
    }

    fn describe_absence(&self, name: &str) -> String {
        let in_file = self.forest().nodes.iter().filter(|node| node.kind.is_in_file());
        let mut hint = spelling::hint(name, in_file.clone().filter_map(Node::name));
        if in_file.clone().any(|node| node.name() == Some(name)) {
            return format!(
                "no object is named \"{}\", only a bone; write it as text",
                quote(name)
            );
        } else if self.forest().nodes.iter().any(|node| node.kind == NodeKind::Instancer) {
            hint += if hint.is_empty() { ". " } else { " " };
            hint += "Blender drops the names of GPU instances; to keep one, give it a child or a \
                     mesh of its own";
        }
        format!("no node is named \"{}\"{hint}", quote(name))
    }

    fn describe_tie(&self, name: &str, candidates: &[usize]) -> String {
        let mut listed = candidates.to_vec();
        listed.sort_unstable();
        listed.truncate(MAX_LISTED);
        let path = |&node: &usize| {
            let mut names: Vec<_> =
                self.forest().path_up(node).map(|it| it.name().unwrap_or("?")).collect();
            names.reverse();
            brief(names.join("/"), 48)
        };
        let paths = Vec::from_iter(listed.iter().map(path)).join(", ");
        let mut numbers = Vec::from_iter(listed.iter().map(usize::to_string));
        let last = match candidates.len() - listed.len() {
            0 => numbers.pop().unwrap_or_default(),
            more => format!("{more} more"),
        };
        format!(
            "\"{}\" is ambiguous: it names nodes {} and {last} ({paths}); rename one, or give an index",
            quote(name),
            numbers.join(", ")
        )
    }

    /// Says in front of the message that it is about this node, as the file knows it.
    pub(crate) fn blame(&self, node: usize, error: BakeError) -> BakeError {
        match (self[node].kind, self.parent(node)) {
            (NodeKind::Scene(index), _) => error.within(label("scene", index, self[node].name())),
            (NodeKind::Instance(number), Some(holder)) => {
                self.blame(holder, error.within(label("instance", number, None)))
            }
            _ => error.at_node(node, self[node].name()),
        }
    }
}

impl Index<usize> for Tree {
    type Output = Node;

    #[track_caller]
    fn index(&self, node: usize) -> &Node {
        &self.forest().nodes[node]
    }
}
