//! Reads glTF into a [`Tree`]: the hierarchy, the properties, and the poses of GPU instances.
//!
//! The tree starts with the file's nodes, at their own indices. After them comes a node for the
//! properties of the scene, if it has any, and one for each instance.

mod accessors;
mod addons;
mod buffers;
mod container;
mod document;
mod extensions;
mod extras;
mod hierarchy;
mod instances;
mod json;
mod originals;
pub(crate) mod paths;
mod properties;
mod registry;
mod settings;
mod shared;
mod tracker;
mod value;

use std::path::Path;

use glam::{Mat4, Quat};

pub(crate) use extras::Notes;
pub use extras::{Extra, ExtraOwner};
pub(crate) use settings::ImportSettings;
pub(crate) use tracker::Tracker;

use crate::authoring::forest::Forest;
use crate::authoring::index::Index;
use crate::authoring::node::{Node, NodeKind};
use crate::authoring::tree::Tree;
use crate::diagnostics::error::{BakeError, BakeErrorKind};
use crate::diagnostics::quote::quote;
use crate::limits::Limits;
use accessors::Accessors;
use buffers::Buffers;
use document::{Document, NodeData, Visibility};
use extensions::{INSTANCING, VISIBILITY};
use instances::Batch;
use json::strict;
use properties::{Owner, Sorter};
use registry::Registry;
use shared::Shared;

/// How to read a file.
#[derive(Clone, Copy)]
pub(crate) struct Importer<'a> {
    registry: &'a Registry,
    limits: &'a Limits,
    /// The scene that is wanted, if not the default one.
    scene: Option<usize>,
    /// The nodes and instances of the files that were read before, which count towards the limit.
    earlier_nodes: usize,
    tracker: &'a Tracker,
}

impl<'a> Importer<'a> {
    pub(crate) fn new(
        settings: &'a ImportSettings,
        scene: Option<usize>,
        earlier_nodes: usize,
        tracker: &'a Tracker,
    ) -> Self {
        Self {
            registry: &settings.registry,
            limits: &settings.limits,
            scene,
            earlier_nodes,
            tracker,
        }
    }

    pub(crate) fn read_file(self, path: &Path) -> Result<(Tree, Notes), BakeError> {
        container::read(path, self.limits)
            .and_then(|bytes| self.read_bytes(&bytes, path.parent()))
            .map_err(|error| error.in_file(Some(path)))
    }

    /// `folder` is where the buffers are.
    pub(crate) fn read_bytes(
        self,
        bytes: &[u8],
        folder: Option<&Path>,
    ) -> Result<(Tree, Notes), BakeError> {
        let (json, chunk) = container::open(bytes, self.limits)?;
        let mut document = Document::parse(&json, self.registry, self.limits)?;
        if self.tracker.is_on() {
            buffers::files(document.buffers, folder).for_each(|path| self.tracker.note(&path));
        }
        let misnumbered = hierarchy::cut_misnumbered(&mut document);
        let parents = hierarchy::parents(&document.nodes)?;
        let (scene, roots) =
            hierarchy::roots(&document, &parents, self.scene, !misnumbered.is_empty())?;

        let mut sorter = Sorter::new(self.registry);
        sorter.notes.warnings.extend(extensions::check_used(document.extensions(), self.registry));
        let faults = misnumbered.into_iter().map(|node| (node, hierarchy::misnumbered())).collect();
        let mut forest = Forest { parents, roots, faults, ..Forest::default() };
        let batches = add_nodes(&mut forest, &document, &mut sorter)?;
        add_scenes(&mut forest, &document, scene, &mut sorter)?;
        let file = Owner { id: ExtraOwner::File, name: None };
        let properties = sorter.read(file, document.extras, &document.extensions.0)?;
        sorter.report_unbaked(file, &properties);

        if !batches.is_empty() {
            let buffers = Buffers::new(document.buffers, chunk.as_deref(), folder);
            let mut accessors = Accessors::new(&document, buffers);
            let unread = instances::add(
                &mut forest,
                &batches,
                &mut accessors,
                self.earlier_nodes,
                self.limits,
            )?;
            originals::name_instances(&mut forest, &batches);
            for (name, node) in unread {
                if !self.registry.ignored.contains(&name) {
                    let owner =
                        Owner { id: ExtraOwner::Node(node), name: forest.nodes[node].name() };
                    let name = quote(name);
                    sorter
                        .warn(owner, format_args!("the instances' attribute `{name}` is not read"));
                }
            }
        }
        Ok((Tree::from_forest(forest), sorter.notes))
    }
}

/// Adds the file's own nodes, and returns the instances that they hold.
fn add_nodes<'a>(
    forest: &mut Forest,
    document: &Document<'a>,
    sorter: &mut Sorter,
) -> Result<Vec<Batch<'a>>, BakeError> {
    let (mut shared, mut batches) = (Shared::read(document, sorter)?, Vec::new());
    forest.nodes.reserve_exact(document.nodes.len());
    for (index, data) in document.nodes.iter().enumerate() {
        let owner = Owner { id: ExtraOwner::Node(index), name: data.name.as_deref() };
        let blame = |error: BakeError| error.at_node(index, owner.name);
        let mut properties = sorter.read(owner, data.extras, &data.extensions.0)?;
        shared.use_camera_and_light(data, &mut properties);
        let mut node = bare_node(data).map_err(blame)?;

        let instancing = data.extensions.0.get(INSTANCING);
        if let Some(Index(mesh)) = data.mesh {
            let of_mesh = shared.use_mesh(mesh).ok_or_else(|| {
                let count = document.meshes.len();
                let cause = format_args!("its mesh {mesh} does not exist; the file has {count}");
                blame(BakeErrorKind::Malformed.because(cause))
            })?;
            if let Some(extension) = instancing {
                let model = of_mesh.apply(Node::default().with_mesh(mesh));
                batches.push(Batch { holder: index, extension, model });
                node.kind = NodeKind::Instancer;
            } else {
                properties.inherit(of_mesh);
                node = node.with_mesh(mesh);
            }
        } else if instancing.is_some() {
            sorter.warn(owner, format_args!("it has no mesh, so its `{INSTANCING}` is not read"));
        }
        forest.nodes.push(properties.apply(node));
        forest.children.push(data.children.iter().map(|child| child.0).collect());
    }
    for joint in document.joints() {
        if let Some(node) = forest.nodes.get_mut(joint)
            && (node.kind, node.mesh) == (NodeKind::Object, None)
        {
            node.kind = NodeKind::Joint;
        }
    }
    forest.mesh_names = shared.finish(sorter);
    Ok(batches)
}

/// A node without its mesh and its properties.
fn bare_node(data: &NodeData) -> Result<Node, BakeError> {
    let mut node = data.name.as_deref().map_or_else(Node::default, Node::new);
    if let Some(json) = data.extensions.0.get(VISIBILITY) {
        let Visibility { visible } =
            strict(json).map_err(|error| error.within(format_args!("`{VISIBILITY}`")))?;
        node = node.with_visible(visible.unwrap_or(true));
    }
    match (&data.matrix, data.translation, data.rotation, data.scale) {
        (None, translation, rotation, scale) => Ok(node
            .with_position(translation.unwrap_or_default())
            .with_rotation(rotation.map_or(Quat::IDENTITY, Quat::from_array))
            .with_scale(scale.unwrap_or([1.0; 3]))),
        (Some(matrix), None, None, None) => Ok(node.with_matrix(Mat4::from_cols_array(matrix))),
        _ => {
            let cause = "it has a matrix and also a translation, rotation or scale; keep one form";
            Err(BakeErrorKind::Malformed.because(cause))
        }
    }
}

/// Reads the properties of every scene, and gives those of the `baked` one a node.
fn add_scenes(
    forest: &mut Forest,
    document: &Document,
    baked: Option<usize>,
    sorter: &mut Sorter,
) -> Result<(), BakeError> {
    for (index, scene) in document.scenes.iter().enumerate() {
        let owner = Owner { id: ExtraOwner::Scene(index), name: scene.name.0.as_deref() };
        let properties = sorter.read(owner, scene.extras, &scene.extensions.0)?;
        if baked != Some(index) {
            forest.other_scenes.push(scene.nodes.iter().map(|root| root.0).collect());
        } else if properties.names().next().is_some() {
            let node = properties.apply(owner.name.map_or_else(Node::default, Node::new));
            let node = forest.push(None, Node { kind: NodeKind::Scene(index), ..node });
            forest.scene_node = Some(node);
        }
    }
    Ok(())
}
