//! The fields by which an authoring component names a node or a prefab.

use serde::de::{Deserialize, Deserializer, Error};
use serde_json::Value;

use crate::import::Index;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Target {
    #[default]
    Null,
    Index(usize),
    Name(String),
}

/// Names a node of the same file or tree, for [`Baker::entity_of`](crate::Baker::entity_of).
///
/// In a file it is a name, an index, or the `{"name": .., "type": "Object"}` that Blender writes for
/// a property that points at an object. `null` and `""` are the null reference, as is the default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeRef(pub(crate) Target);

impl NodeRef {
    fn from_json(value: &Value) -> Option<Self> {
        match value {
            Value::Null => Some(Self::default()),
            Value::String(name) => Some(name.as_str().into()),
            Value::Number(index) => Some(Index::deserialize(index).ok()?.0.into()),
            Value::Object(pointer) if pointer.keys().all(|key| key == "name" || key == "type") => {
                Some(pointer.get("name")?.as_str()?.into())
            }
            _ => None,
        }
    }
}

impl From<usize> for NodeRef {
    fn from(index: usize) -> Self {
        Self(Target::Index(index))
    }
}

impl From<Option<usize>> for NodeRef {
    fn from(index: Option<usize>) -> Self {
        index.map_or_else(Self::default, Self::from)
    }
}

impl From<&str> for NodeRef {
    fn from(name: &str) -> Self {
        Self(if name.is_empty() { Target::Null } else { Target::Name(name.to_owned()) })
    }
}

impl From<&Self> for NodeRef {
    fn from(node: &Self) -> Self {
        node.clone()
    }
}

impl<'de> Deserialize<'de> for NodeRef {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        Self::from_json(&value)
            .ok_or_else(|| Error::custom(format!("expected a node's name or index, found {value}")))
    }
}

/// Names a prefab, for [`Baker::prefab`](crate::Baker::prefab).
///
/// In a file it is anything that a [`NodeRef`] can be, a path that ends in `.glb` or `.gltf`, or an
/// object with `file`, `node` or both. The default is the null reference.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PrefabRef {
    pub(crate) file: Option<String>,
    pub(crate) node: NodeRef,
}

impl PrefabRef {
    /// A node of the same file or tree, with its descendants.
    pub fn node(node: impl Into<NodeRef>) -> Self {
        Self { file: None, node: node.into() }
    }

    /// The default scene of another file. The path is relative to the file that holds the
    /// reference, or else to the [prefab folder](crate::Bakery::with_prefab_folder).
    pub fn file(path: impl Into<String>) -> Self {
        Self::node_of_file(path, NodeRef::default())
    }

    /// A node of another file, with its descendants.
    pub fn node_of_file(path: impl Into<String>, node: impl Into<NodeRef>) -> Self {
        Self { file: Some(path.into()), node: node.into() }
    }

    fn from_json(value: &Value) -> Option<Self> {
        let is_file = |text: &str| {
            [".glb", ".gltf"].iter().any(|ending| text.to_ascii_lowercase().ends_with(ending))
        };
        match value {
            Value::String(path) if is_file(path) => Some(Self::file(path)),
            Value::Object(parts) if parts.keys().all(|key| key == "file" || key == "node") => {
                let file = Option::<String>::deserialize(&value["file"]).ok()?;
                let node = NodeRef::from_json(&value["node"])?;
                Some(Self { file: file.filter(|path| !path.is_empty()), node })
            }
            _ => NodeRef::from_json(value).map(Self::node),
        }
    }
}

impl<'de> Deserialize<'de> for PrefabRef {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        Self::from_json(&value).ok_or_else(|| {
            Error::custom(format!(
                "expected a node, a path, or an object with `file` and `node`, found {value}"
            ))
        })
    }
}
