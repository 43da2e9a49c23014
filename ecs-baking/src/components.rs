//! The components that baking itself adds or acts on.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use ecs_core::Component;

/// The name of the node that an entity was baked from, exactly as it was written. It derefs to
/// `str`. Entities of unnamed nodes, and additional entities, have none.
///
/// See [`Node`](crate::Node) for an example.
#[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", component(save = "ecs.node_name"))]
pub struct NodeName(pub(crate) Arc<str>);

impl Deref for NodeName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for NodeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for NodeName {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for NodeName {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|name| Self(name.into()))
    }
}

/// The node that an entity was baked from. For a GPU instance, it is the node that holds it.
/// Additional entities, and that of the scene itself, have none.
///
/// See [`Node`](crate::Node) for an example.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.node_index"))]
pub struct NodeIndex {
    /// 0 for the file or tree that was baked. See [`Baked::file`](crate::Baked::file).
    pub file: usize,
    /// An index into that file's `nodes`.
    pub node: usize,
}

/// Which of its node's GPU instances an entity was baked from, counted from 0.
///
/// See [`Scene::instances`](crate::Scene::instances) for an example.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.instance_index"))]
pub struct InstanceIndex(pub usize);

/// The mesh of an entity's node, for a renderer to look up.
///
/// See [`Node`](crate::Node) for an example.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.mesh_index"))]
pub struct MeshIndex {
    /// 0 for the file or tree that was baked. See [`Baked::file`](crate::Baked::file).
    pub file: usize,
    /// An index into that file's `meshes`.
    pub mesh: usize,
}

/// Marks the entities of a static node. They never move, and of the transform components have at
/// most `LocalToWorld`.
///
/// See [`Node::with_static`](crate::Node::with_static) for an example.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.static"))]
pub struct Static;

/// Tells a renderer not to draw an entity: its node, or one above it, is not visible. Unlike
/// `Disabled`, it keeps the entity in every query.
///
/// See [`Node::with_static`](crate::Node::with_static) for an example.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.hidden"))]
pub struct Hidden;

/// Leaves an entity out of the result. Baking systems still see it.
///
/// References to it become null, and its children stay where they are in the world.
///
/// ```
/// # use ecs_baking::prelude::*;
/// use ecs_baking::{Node, Tree};
///
/// struct DesignerNote;
///
/// impl Bake for DesignerNote {
///     fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
///         let entity = baker.entity(TransformUsage::NONE);
///         baker.insert(entity, BakingOnly);
///         Ok(())
///     }
/// }
///
/// # let mut tree = Tree::new();
/// tree.add(Node::new("Widen this road").with_mesh(0).with(DesignerNote));
/// assert!(Bakery::new().bake_tree(&tree)?.is_empty());
/// # Ok::<(), BakeError>(())
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", component(save = "ecs.baking_only"))]
pub struct BakingOnly;
