//! Reads the triangles of a glTF file. Textures, skins and morph targets are left out.

use std::path::Path;

use gltf::mesh::Mode;
use gltf::{Gltf, buffer};
use kiss3d::prelude::Vec3;

use super::panics;

/// The triangles of a mesh that share a material.
pub(super) struct Primitive {
    pub(super) positions: Vec<Vec3>,
    pub(super) normals: Option<Vec<Vec3>>,
    pub(super) faces: Vec<[u32; 3]>,
    /// The material's base colour, if there is a material.
    pub(super) color: Option<[f32; 3]>,
}

/// The primitives of each mesh, in the file's order.
pub(super) fn read(file: &[u8], folder: Option<&Path>) -> Result<Vec<Vec<Primitive>>, String> {
    let read = || -> gltf::Result<_> {
        let Gltf { document, blob } = Gltf::from_slice(file)?;
        let buffers = gltf::import_buffers(&document, folder, blob)?;
        let meshes = document.meshes().map(|mesh| {
            mesh.primitives().filter_map(|source| primitive(&source, &buffers)).collect()
        });
        Ok(meshes.collect())
    };
    panics::to_error(read)?.map_err(|error| error.to_string())
}

/// `None` if it has no triangles.
fn primitive(source: &gltf::Primitive, buffers: &[buffer::Data]) -> Option<Primitive> {
    let reader = source.reader(|buffer| Some(&buffers[buffer.index()]));
    let positions: Vec<_> = reader.read_positions()?.map(Vec3::from).collect();
    let normals = reader.read_normals().map(|normals| normals.map(Vec3::from).collect::<Vec<_>>());
    let indices: Vec<_> = match reader.read_indices() {
        Some(indices) => indices.into_u32().collect(),
        None => (0..positions.len() as u32).collect(),
    };
    let mut faces = triangles(source.mode(), &indices);
    faces.retain(|face| face.iter().all(|&index| (index as usize) < positions.len()));
    let material = source.material();
    let [red, green, blue, _] = material.pbr_metallic_roughness().base_color_factor();
    (!faces.is_empty()).then(|| Primitive {
        normals: normals.filter(|normals| normals.len() == positions.len()),
        positions,
        faces,
        color: material.index().map(|_| [red, green, blue]),
    })
}

fn triangles(mode: Mode, indices: &[u32]) -> Vec<[u32; 3]> {
    let overlapping = indices.windows(3);
    match mode {
        Mode::Triangles => indices.as_chunks().0.to_vec(),
        Mode::TriangleFan => overlapping.map(|three| [indices[0], three[1], three[2]]).collect(),
        Mode::TriangleStrip => overlapping
            .enumerate()
            .map(|(index, three)| [three[0], three[1 + index % 2], three[2 - index % 2]])
            .collect(),
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => Vec::new(),
    }
}
