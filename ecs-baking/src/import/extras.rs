//! Sorts the extras of a node or mesh into authoring components, flags and the rest.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::lenient;
use super::registry::{Meaning, Registry};
use crate::error::{BakeError, label};
use crate::node::{Authoring, Node};

/// A custom property that names no authoring type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Extra {
    /// 0 for the file that was baked. See [`Baked::file`](crate::Baked::file).
    pub file: usize,
    /// What has the property.
    pub owner: ExtraOwner,
    /// Its name.
    pub name: String,
    /// Its value, as the JSON text in the file.
    pub json: String,
}

/// What an [`Extra`] is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ExtraOwner {
    /// The node with this index.
    Node(usize),
    /// The mesh with this index.
    Mesh(usize),
}

/// What a bake has to tell besides its entities.
#[derive(Default)]
pub(crate) struct Notes {
    /// These are errors only in that they are placed and printed alike.
    pub(crate) warnings: Vec<BakeError>,
    pub(crate) extras: Vec<Extra>,
}

/// The extras of one node or mesh that mean something to the bakery.
#[derive(Default)]
pub(super) struct Properties {
    authoring: Vec<Authoring>,
    is_static: Option<bool>,
    is_disabled: Option<bool>,
}

impl Properties {
    /// Reads them in the order of their names, so that the order in the file plays no part.
    pub(super) fn read(
        extras: Option<&RawValue>,
        owner: ExtraOwner,
        owner_name: Option<&str>,
        registry: &Registry,
        notes: &mut Notes,
    ) -> Result<Self, BakeError> {
        let mut found = Self::default();
        let Some(extras) = extras else { return Ok(found) };
        let as_text = serde_json::from_str::<String>(extras.get());
        // Extras may be any JSON, and only an object has properties.
        let entries: BTreeMap<String, &RawValue> =
            serde_json::from_str(as_text.as_deref().unwrap_or(extras.get())).unwrap_or_default();
        for (name, json) in entries {
            let Some(meaning) = registry.get(&name) else {
                if let Some(meant) = registry.meant(&name) {
                    let (ExtraOwner::Node(index) | ExtraOwner::Mesh(index)) = owner;
                    let noun = if owner == ExtraOwner::Node(index) { "node" } else { "mesh" };
                    let warning =
                        BakeError::new(format!("`{name}` is ignored; did you mean `{meant}`?"));
                    notes.warnings.push(warning.within(label(noun, index, owner_name)));
                }
                notes.extras.push(Extra { file: 0, owner, name, json: json.get().to_owned() });
                continue;
            };
            found
                .take_in(meaning, json.get())
                .map_err(|error| error.within(format_args!("`{name}`")))?;
        }
        Ok(found)
    }

    fn take_in(&mut self, meaning: Meaning, json: &str) -> Result<(), BakeError> {
        match meaning {
            Meaning::Static => self.is_static = Some(lenient::read(json)?),
            Meaning::Disabled => self.is_disabled = Some(lenient::read(json)?),
            Meaning::Authoring(_, read) => self.authoring.push(read(json)?),
        }
        Ok(())
    }

    /// Adds those of the node's mesh that the node does not have itself.
    pub(super) fn inherit(&mut self, mesh: &Self) {
        let own = self.authoring.len();
        for shared in &mesh.authoring {
            let id = shared.as_any().type_id();
            if self.authoring[..own].iter().all(|authoring| authoring.as_any().type_id() != id) {
                self.authoring.push(shared.clone());
            }
        }
        self.is_static = self.is_static.or(mesh.is_static);
        self.is_disabled = self.is_disabled.or(mesh.is_disabled);
    }

    pub(super) fn apply(self, node: Node) -> Node {
        Node { authoring: self.authoring, ..node }
            .with_static(self.is_static == Some(true))
            .with_active(self.is_disabled != Some(true))
    }
}
