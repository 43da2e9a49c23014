//! Draws each entity that has a `MeshIndex` and is not `Hidden` as an instance of a model, at its
//! `LocalToWorld` or its `Interpolated` pose.

use ecs_baking::{Hidden, MeshIndex, NodeIndex};
use ecs_core::{Without, World};
use ecs_transforms::prelude::{Interpolated, LocalToWorld, Vec3};
use kiss3d::prelude::{self as kiss, GpuMesh3d, InstanceData3d, Rc, RefCell, SceneNode3d};

use super::camera::Bounds;
use super::meshes::Primitive;
use crate::cubes::{Color, Tint};

/// For what has neither a `Color` nor a material. Instances of one node get the same.
const PALETTE: [[f32; 3]; 5] =
    [[0.95, 0.55, 0.1], [0.1, 0.6, 0.55], [0.85, 0.25, 0.2], [0.25, 0.45, 0.9], [0.6, 0.35, 0.8]];

type Pose = (&'static LocalToWorld, Option<&'static Interpolated>);
type Paint = (Option<&'static Color>, Option<&'static Tint>);

/// A mesh, and where it is in this frame.
struct Model {
    parts: Vec<SceneNode3d>,
    has_material: bool,
    bounds: Bounds,
    instances: Vec<InstanceData3d>,
}

impl Model {
    fn new(primitives: Vec<Primitive>, root: &mut SceneNode3d) -> Self {
        let has_material = primitives.iter().any(|primitive| primitive.color.is_some());
        let points = primitives.iter().flat_map(|primitive| &primitive.positions);
        let bounds = points
            .map(|point| Bounds::around(point.to_array().into(), Vec3::ZERO))
            .fold(Bounds::EMPTY, Bounds::union);
        let parts = primitives.into_iter().map(|Primitive { positions, normals, faces, color }| {
            let mesh = GpuMesh3d::new(positions, faces, normals, None, false);
            root.add_mesh(Rc::new(RefCell::new(mesh)), kiss::Vec3::ONE)
                .set_color(opaque(color.unwrap_or([1.0; 3])))
                // A mirrored instance turns its faces inside out.
                .enable_backface_culling(false)
        });
        Self { parts: parts.collect(), has_material, bounds, instances: Vec::new() }
    }

    /// Adds an instance, and returns the space that it takes.
    fn place(&mut self, matrix: &LocalToWorld, color: [f32; 3]) -> Bounds {
        let axes = [0, 1, 2].map(|axis| matrix.0.col(axis).truncate());
        self.instances.push(InstanceData3d {
            position: matrix.position().to_array().into(),
            deformation: kiss::Mat3::from_cols_array_2d(&axes.map(Vec3::into)),
            color: opaque(color),
            ..InstanceData3d::default()
        });
        let half = (self.bounds.max - self.bounds.min) / 2.0;
        let reach = axes[0].abs() * half.x + axes[1].abs() * half.y + axes[2].abs() * half.z;
        Bounds::around(matrix.0.transform_point3(self.bounds.centre()), reach)
    }
}

fn opaque([red, green, blue]: [f32; 3]) -> kiss::Color {
    kiss::Color::new(red, green, blue, 1.0)
}

/// The meshes of the baked file by index, then the cube that stands in for all others.
pub(super) struct Models(Vec<Model>);

impl Models {
    pub(super) fn cubes(root: &mut SceneNode3d) -> Self {
        Self(vec![Model {
            parts: vec![root.add_cube(1.0, 1.0, 1.0).enable_backface_culling(false)],
            has_material: false,
            bounds: Bounds::around(Vec3::ZERO, Vec3::splat(0.5)),
            instances: Vec::new(),
        }])
    }

    pub(super) fn replace(&mut self, meshes: Vec<Vec<Primitive>>, root: &mut SceneNode3d) {
        let (cube, new) = (self.0.len() - 1, meshes.into_iter().map(|mesh| Model::new(mesh, root)));
        self.0.splice(..cube, new).flat_map(|old| old.parts).for_each(|mut part| part.remove());
    }

    /// Hands the world's matrices to the renderer, and returns the space that the scene takes.
    pub(super) fn place(&mut self, world: &mut World) -> Bounds {
        let (cube, mut bounds) = (self.0.len() - 1, Bounds::EMPTY);
        let visible =
            world.query::<(Pose, &MeshIndex, Paint, Option<&NodeIndex>), Without<Hidden>>();
        for ((matrix, between), mesh, (color, tint), node) in visible.iter() {
            let matrix = &between.map_or(*matrix, |it| LocalToWorld(it.matrix()));
            let model = &mut self.0[if mesh.file == 0 { mesh.mesh.min(cube) } else { cube }];
            let color = match tint.map(|it| it.0).or(color.map(|it| it.0)) {
                Some(color) => color,
                None if model.has_material => [1.0; 3],
                None => PALETTE[node.map_or(0, |index| index.node) % PALETTE.len()],
            };
            if matrix.0.is_finite() && !model.parts.is_empty() {
                bounds = bounds.union(model.place(matrix, color));
            }
        }
        for Model { parts, instances, .. } in &mut self.0 {
            for part in parts {
                part.set_visible(!instances.is_empty()).set_instances(instances);
            }
            instances.clear();
        }
        bounds
    }
}
