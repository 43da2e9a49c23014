//! The properties of what several nodes can use: meshes with their materials, cameras and lights.

use serde_json::value::RawValue;

use super::document::{Document, Light, NodeData, SharedData};
use super::extensions::LIGHTS;
use super::extras::ExtraOwner;
use super::json::lax;
use super::properties::{Owner, Properties, Sorter};
use crate::authoring::index::Index;
use crate::diagnostics::error::{BakeError, label};

struct Item {
    id: ExtraOwner,
    name: Option<String>,
    own: Properties,
    is_used: bool,
    /// For a mesh, the materials that have properties, in the order of its primitives.
    materials: Vec<usize>,
    /// Its own properties, and those of its materials.
    all: Properties,
}

impl Item {
    fn owner(&self) -> Owner<'_> {
        Owner { id: self.id, name: self.name.as_deref() }
    }
}

pub(super) struct Shared {
    meshes: Vec<Item>,
    materials: Vec<Item>,
    cameras: Vec<Item>,
    lights: Vec<Item>,
    /// No node uses these, so their properties are only ever reported.
    animations: Vec<Item>,
}

impl Shared {
    pub(super) fn read(document: &Document, sorter: &mut Sorter) -> Result<Self, BakeError> {
        let mut items = |list: &[&RawValue], id: fn(usize) -> ExtraOwner| {
            let read = |(index, &json)| item(&lax(json), id(index), sorter);
            list.iter().enumerate().map(read).collect::<Result<Vec<_>, _>>()
        };
        let mut shared = Self {
            meshes: Vec::with_capacity(document.meshes.len()),
            materials: items(&document.materials.0, ExtraOwner::Material)?,
            cameras: items(&document.cameras.0, ExtraOwner::Camera)?,
            lights: items(&document.lights(), ExtraOwner::Light)?,
            animations: items(&document.animations.0, ExtraOwner::Animation)?,
        };
        let has_properties = Vec::from_iter(shared.materials.iter().map(|it| !it.own.is_empty()));
        let any_has_properties = has_properties.contains(&true);
        for (index, data) in document.meshes.iter().enumerate() {
            let mut mesh = item(data, ExtraOwner::Mesh(index), sorter)?;
            if any_has_properties {
                mesh.materials = data.materials();
                mesh.materials.retain(|&material| has_properties.get(material) == Some(&true));
            }
            shared.inherit_materials(&mut mesh, sorter);
            shared.meshes.push(mesh);
        }
        Ok(shared)
    }

    fn inherit_materials(&self, mesh: &mut Item, sorter: &mut Sorter) {
        for &index in &mesh.materials {
            let material = &self.materials[index];
            if let Some(name) = mesh.all.conflict(&material.own, &mesh.own) {
                let loser = label("material", index, material.name.as_deref());
                let message = format_args!(
                    "its materials differ in `{name}`, so an earlier one wins over {loser}; to \
                     choose, set it on the mesh"
                );
                sorter.warn(mesh.owner(), message);
            }
            mesh.all.inherit(&material.own);
        }
    }

    /// The properties for the users of a mesh, if it exists.
    pub(super) fn use_mesh(&mut self, index: usize) -> Option<&Properties> {
        let mesh = self.meshes.get_mut(index)?;
        if !std::mem::replace(&mut mesh.is_used, true) {
            mesh.materials.iter().for_each(|&material| self.materials[material].is_used = true);
        }
        Some(&mesh.all)
    }

    /// Adds the properties of a node's camera and light to its own.
    pub(super) fn use_camera_and_light(&mut self, node: &NodeData, own: &mut Properties) {
        let light = node.extensions.0.get(LIGHTS).and_then(|json| lax::<Light>(json).light);
        for (items, index) in [(&mut self.cameras, node.camera.0), (&mut self.lights, light)] {
            if let Some(item) = index.and_then(|Index(index)| items.get_mut(index)) {
                item.is_used = true;
                own.inherit(&item.all);
            }
        }
    }

    /// Reports the properties that reached no node, and returns the names of the meshes.
    pub(super) fn finish(self, sorter: &mut Sorter) -> Vec<Option<String>> {
        let lists = [&self.meshes, &self.materials, &self.cameras, &self.lights, &self.animations];
        for item in lists.into_iter().flatten().filter(|item| !item.is_used) {
            sorter.report_unbaked(item.owner(), &item.own);
        }
        self.meshes.into_iter().map(|mesh| mesh.name).collect()
    }
}

fn item(data: &SharedData, id: ExtraOwner, sorter: &mut Sorter) -> Result<Item, BakeError> {
    let name = data.name.0.clone();
    let own = sorter.read(Owner { id, name: name.as_deref() }, data.extras, &data.extensions.0)?;
    Ok(Item { id, name, all: own.clone(), own, is_used: false, materials: Vec::new() })
}
