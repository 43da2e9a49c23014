//! The fields by which an authoring component names a node or a prefab.

use serde::de::{Deserialize, Deserializer, Error};
use serde_json::Value;

use super::index::Index;
use crate::diagnostics::quote::quote;

/// How the errors of both types begin. The reader of values knows a reference by it.
pub(crate) const EXPECTED: &str = "expected a node";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Target {
    #[default]
    Null,
    Index(usize),
    Name(String),
}

/// How a reference was written, which limits the nodes that it can mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Form {
    #[default]
    Code,
    /// An index or a name in a file. It cannot mean a node that the file does not list.
    File,
    /// Blender's pointer to an object. It cannot mean a bone either.
    Pointer,
}

/// Names a node of the same file or tree, for [`Baker::entity_of`](crate::Baker::entity_of).
///
/// In a file it is a text, which is always a name; a number, which is an index; or the
/// `{"name": .., "type": "Object"}` that Blender writes for a property that points at an object.
/// `null` and `""` are the null reference, as is the default.
#[derive(Clone, Debug, Default, Eq)]
pub struct NodeRef(pub(crate) Target, pub(crate) Form);

impl NodeRef {
    /// The error is `None` if the value is nothing like a reference.
    fn from_json(value: &Value) -> Result<Self, Option<String>> {
        let (Self(target, _), form) = match value {
            Value::Null => (Self::default(), Form::File),
            Value::String(name) => (name.as_str().into(), Form::File),
            Value::Number(index) => (Index::deserialize(index).or(Err(None))?.0.into(), Form::File),
            Value::Object(pointer) if pointer.keys().all(|key| key == "name" || key == "type") => {
                let name = value["name"].as_str().ok_or(None)?;
                match pointer.get("type").map(|ty| ty.as_str().ok_or(None)).transpose()? {
                    None => (name.into(), Form::File),
                    Some("Object") => (name.into(), Form::Pointer),
                    Some(ty) => {
                        let (ty, name) = (quote(ty), quote(name));
                        return Err(Some(format!(
                            "{EXPECTED}, found a pointer to the {ty} \"{name}\"; point it at an Object"
                        )));
                    }
                }
            }
            _ => return Err(None),
        };
        Ok(Self(target, form))
    }
}

impl PartialEq for NodeRef {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// `forms` goes on from [`EXPECTED`].
fn read<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    forms: &str,
    from_json: fn(&Value) -> Result<T, Option<String>>,
) -> Result<T, D::Error> {
    let value = Value::deserialize(deserializer)
        .map_err(|error| Error::custom(format_args!("{EXPECTED}{forms}: {error}")))?;
    from_json(&value).map_err(|cause| {
        Error::custom(cause.unwrap_or_else(|| format!("{EXPECTED}{forms}, found {}", quote(value))))
    })
}

impl From<usize> for NodeRef {
    fn from(index: usize) -> Self {
        Self(Target::Index(index), Form::Code)
    }
}

impl From<Option<usize>> for NodeRef {
    fn from(index: Option<usize>) -> Self {
        index.map_or_else(Self::default, Self::from)
    }
}

impl From<&str> for NodeRef {
    fn from(name: &str) -> Self {
        Self(if name.is_empty() { Target::Null } else { Target::Name(name.to_owned()) }, Form::Code)
    }
}

impl From<&Self> for NodeRef {
    fn from(node: &Self) -> Self {
        node.clone()
    }
}

impl<'de> Deserialize<'de> for NodeRef {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read(deserializer, "'s name or index", Self::from_json)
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

    fn from_json(value: &Value) -> Result<Self, Option<String>> {
        let is_file = |text: &str| {
            [".glb", ".gltf"].iter().any(|ending| text.to_ascii_lowercase().ends_with(ending))
        };
        match value {
            Value::String(path) if is_file(path) => Ok(Self::file(path)),
            Value::Object(parts) if parts.keys().all(|key| key == "file" || key == "node") => {
                let file = Option::<String>::deserialize(&value["file"]).or(Err(None))?;
                let node = NodeRef::from_json(&value["node"])?;
                Ok(Self { file: file.filter(|path| !path.is_empty()), node })
            }
            _ => NodeRef::from_json(value).map(Self::node),
        }
    }
}

impl<'de> Deserialize<'de> for PrefabRef {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read(deserializer, ", a path, or an object with `file` and `node`", Self::from_json)
    }
}
