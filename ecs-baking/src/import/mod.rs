//! Reads glTF into a [`Tree`]. Only the JSON is looked at, and of that only the hierarchy.

mod container;
mod document;
mod extras;
mod hierarchy;
mod json;
mod lenient;
mod registry;

use std::path::Path;

use glam::{Mat4, Quat};

pub(crate) use extras::Notes;
pub use extras::{Extra, ExtraOwner};
pub(crate) use json::Index;
pub(crate) use registry::Registry;

use crate::error::{BakeError, BakeErrorKind, label};
use crate::limits::Limits;
use crate::node::Node;
use crate::tree::{Forest, Tree};
use document::{Document, NodeData};
use extras::Properties;

pub(crate) fn from_file(
    path: &Path,
    scene: Option<usize>,
    registry: &Registry,
    limits: &Limits,
) -> Result<(Tree, Notes), BakeError> {
    container::read(path, limits)
        .and_then(|bytes| from_bytes(&bytes, scene, registry, limits))
        .map_err(|error| error.in_file(Some(path)))
}

pub(crate) fn from_bytes(
    bytes: &[u8],
    scene: Option<usize>,
    registry: &Registry,
    limits: &Limits,
) -> Result<(Tree, Notes), BakeError> {
    let json = container::json(bytes, limits)?;
    let document = Document::parse(&json, limits)?;
    let parents = hierarchy::parents(&document.nodes)?;
    let roots = hierarchy::roots(&document, &parents, scene)?;

    let mut notes = Notes::default();
    let mut meshes = Vec::with_capacity(document.meshes.len());
    for (index, mesh) in document.meshes.iter().enumerate() {
        let name = mesh.name.as_deref();
        let properties =
            Properties::read(mesh.extras, ExtraOwner::Mesh(index), name, registry, &mut notes);
        meshes.push(properties.map_err(|error| error.within(label("mesh", index, name)))?);
    }

    let mut forest = Forest { parents, roots, ..Forest::default() };
    forest.nodes.reserve_exact(document.nodes.len());
    for (index, data) in document.nodes.into_iter().enumerate() {
        let name = data.name.as_deref();
        let node =
            Properties::read(data.extras, ExtraOwner::Node(index), name, registry, &mut notes)
                .and_then(|own| node(&data, own, &meshes));
        forest.nodes.push(node.map_err(|error| error.at_node(index, name))?);
        forest.children.push(data.children.into_iter().map(|child| child.0).collect());
    }
    Ok((Tree(forest.into()), notes))
}

fn node(
    data: &NodeData,
    mut properties: Properties,
    meshes: &[Properties],
) -> Result<Node, BakeError> {
    let mut node = data.name.as_deref().map_or_else(Node::default, Node::new);
    if let Some(Index(mesh)) = data.mesh {
        let missing = || format!("its mesh {mesh} does not exist; the file has {}", meshes.len());
        properties
            .inherit(meshes.get(mesh).ok_or_else(|| BakeErrorKind::Malformed.because(missing()))?);
        node = node.with_mesh(mesh);
    }
    node = match (&data.matrix, data.translation, data.rotation, data.scale) {
        (None, translation, rotation, scale) => node
            .with_position(translation.unwrap_or_default())
            .with_rotation(rotation.map_or(Quat::IDENTITY, Quat::from_array))
            .with_scale(scale.unwrap_or([1.0; 3])),
        (Some(matrix), None, None, None) => node.with_matrix(Mat4::from_cols_array(matrix)),
        _ => {
            let cause = "it has a matrix and also a translation, rotation or scale; keep one form";
            return Err(BakeErrorKind::Malformed.because(cause));
        }
    };
    Ok(properties.apply(node))
}
