//! What the bakers have asked for so far.

use std::any::TypeId;
use std::collections::VecDeque;
use std::path::PathBuf;

use ecs_core::{Entity, World};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::authoring::node::{Node, NodeKind};
use crate::authoring::tree::Tree;
use crate::authoring::usage::TransformUsage;
use crate::components::{InstanceIndex, NodeIndex};
use crate::diagnostics::error::{BakeError, BakeErrorKind};
use crate::import::{Extra, Notes, Tracker};
use crate::limits::{self, Limits};

/// A tree that takes part in a bake.
pub(crate) struct Source {
    pub(super) tree: Tree,
    pub(super) path: Option<PathBuf>,
    /// The slot of its node 0. The others follow it.
    pub(super) first_slot: usize,
    /// The slot that holds its roots together, once its scene is used as a prefab.
    pub(super) holder: Option<usize>,
}

impl Source {
    pub(crate) fn new(tree: Tree, path: Option<PathBuf>) -> Self {
        Self { tree, path, first_slot: 0, holder: None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A node's own entity.
    Primary,
    /// One that a baker of the node created.
    Additional,
    /// The root of a prefab file that has several, and no node for its scene. Its origin is the first of them.
    Holder,
}

/// An entity that there may be.
pub(super) struct Slot {
    pub(super) origin: NodeIndex,
    pub(super) role: Role,
    /// The baker that created it, if it is additional.
    pub(super) baker: &'static str,
    /// Null until it is asked for.
    pub(super) entity: Entity,
    pub(super) usage: TransformUsage,
    /// Whether it is in the scene or in a prefab.
    pub(super) is_reached: bool,
    pub(super) is_prefab_root: bool,
    pub(super) has_group: bool,
}

/// One slot's baker asked for another slot.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub(super) by: usize,
    pub(super) target: usize,
}

#[derive(Default)]
pub(super) struct State {
    /// The first is what is being baked, and the others hold prefabs.
    pub(super) sources: Vec<Source>,
    /// The source of each canonical path.
    pub(super) by_path: FxHashMap<PathBuf, usize>,
    /// The source of each path as it was put together, which spares asking the file system again.
    pub(super) by_spelling: FxHashMap<PathBuf, usize>,
    pub(super) slots: Vec<Slot>,
    /// The slots of nodes that are reached and whose bakers have yet to run.
    pub(super) queue: VecDeque<usize>,
    pub(super) references: Vec<Request>,
    pub(super) prefab_requests: Vec<Request>,
    /// The chunk components that bakers have added, but for those without a value.
    pub(super) chunk_values: FxHashSet<TypeId>,
    /// The transform components that bakers have added by name, and not through a requirement.
    pub(super) own_transforms: FxHashSet<(Entity, TypeId)>,
    pub(super) notes: Notes,
    pub(super) tracker: Tracker,
    /// The nodes of all sources together.
    pub(super) nodes: usize,
}

impl State {
    /// Gives each node of `source` a slot, and returns the index of the source.
    pub(super) fn add_source(
        &mut self,
        mut source: Source,
        notes: Notes,
        limits: &Limits,
    ) -> Result<usize, BakeError> {
        let (file, path) = (self.sources.len(), source.path.as_deref());
        self.nodes += source.tree.len();
        limits::check(self.nodes, limits.nodes, "nodes").map_err(|error| error.in_file(path))?;
        source.first_slot = self.slots.len();
        for (index, node) in source.tree.forest().nodes.iter().enumerate() {
            if let Some(flaw) = node.flaw {
                return Err(BakeErrorKind::Malformed
                    .because(flaw)
                    .at_node(index, node.name())
                    .in_file(path));
            }
            self.add_slot(NodeIndex { file, node: index }, Role::Primary);
        }
        self.notes.warnings.extend(notes.warnings.into_iter().map(|warning| warning.in_file(path)));
        self.notes.extras.extend(notes.extras.into_iter().map(|extra| Extra { file, ..extra }));
        self.by_path.extend(path.and_then(|path| Some((path.canonicalize().ok()?, file))));
        self.sources.push(source);
        Ok(file)
    }

    pub(super) fn add_slot(&mut self, origin: NodeIndex, role: Role) -> usize {
        self.slots.push(Slot {
            origin,
            role,
            baker: "",
            entity: Entity::NULL,
            usage: TransformUsage::NONE,
            is_reached: role != Role::Primary,
            is_prefab_root: false,
            has_group: false,
        });
        self.slots.len() - 1
    }

    pub(super) fn slot_of(&self, file: usize, node: usize) -> usize {
        self.sources[file].first_slot + node
    }

    /// The node that a slot stems from.
    pub(super) fn node(&self, slot: usize) -> &Node {
        let NodeIndex { file, node } = self.slots[slot].origin;
        &self.sources[file].tree[node]
    }

    /// Has the node of a slot baked, and with it its descendants.
    pub(super) fn reach(&mut self, slot: usize) {
        if !std::mem::replace(&mut self.slots[slot].is_reached, true) {
            self.queue.push_back(slot);
        }
    }

    /// The entity of a slot, which is kept from now on.
    pub(super) fn ask(&mut self, slot: usize, usage: TransformUsage, world: &mut World) -> Entity {
        let slot = &mut self.slots[slot];
        slot.usage |= usage;
        if slot.entity.is_null() {
            let NodeIndex { file, node } = slot.origin;
            let tree = &self.sources[file].tree;
            slot.entity = match (slot.role, tree[node].kind, tree.parent(node)) {
                (Role::Primary, NodeKind::Instance(number), Some(holder)) => {
                    world.spawn((NodeIndex { file, node: holder }, InstanceIndex(number)))
                }
                (Role::Primary, kind, _) if kind.is_in_file() => world.spawn(slot.origin),
                _ => world.spawn(()),
            };
        }
        slot.entity
    }

    /// Adds the node and the file of a slot to an error.
    pub(super) fn blame(&self, slot: usize, error: BakeError) -> BakeError {
        let NodeIndex { file, node } = self.slots[slot].origin;
        let Source { tree, path, .. } = &self.sources[file];
        tree.blame(node, error).in_file(path.as_deref())
    }
}
