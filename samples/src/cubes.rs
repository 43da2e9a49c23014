//! What the samples' scenes are made of.
//!
//! An entity is visible if it has a `MeshIndex` and a `LocalToWorld`. It shows as a cube with edges
//! of 1 around its origin, in its [`Color`] if it has one.

use ecs_baking::prelude::*;
use ecs_baking::{Node, Scene, Tree};
use ecs_core::math;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use serde::{Deserialize, Serialize};

use crate::cli::Outcome;
use crate::rotation::{RotationSpeed, RotationSpeedAuthoring};

/// Red, green and blue, each from 0 to 1.
#[derive(Component, Bake, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[bake(usage = RENDERABLE)]
pub struct Color(pub [f32; 3]);

/// As [`Color`], which it overrides, for what only one player sees.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(local)]
pub struct Tint(pub [f32; 3]);

#[allow(missing_docs, reason = "the names say it all")]
impl Color {
    pub const BLACK: Self = Self([0.0, 0.0, 0.0]);
    pub const WHITE: Self = Self([1.0, 1.0, 1.0]);
    pub const RED: Self = Self([0.9, 0.15, 0.1]);
    pub const BLUE: Self = Self([0.15, 0.45, 0.95]);
}

/// A visible node.
pub fn cube(name: &str) -> Node {
    Node::new(name).with_mesh(0)
}

/// A visible node that turns once a second.
pub fn spinner(name: &str) -> Node {
    cube(name).with(RotationSpeedAuthoring { degrees_per_second: 360.0 })
}

/// Adds `root` to the scene with a smaller cube on top as its child, and returns the root's index.
pub fn add_stack(scene: &mut Tree, root: Node) -> usize {
    let root = scene.add(root);
    let top = cube("Top").with_position([0.0, 0.5, 0.0]).with_scale([0.5; 3]);
    scene.add_child(root, top.with(Color::BLUE));
    root
}

/// The scene of the first samples: a [`spinner`] named `Cube` with a child named `Top`.
pub fn hello_cube() -> Tree {
    let mut scene = Tree::new();
    add_stack(&mut scene, spinner("Cube"));
    scene
}

/// Bakes a scene and loads it.
pub fn load(scene: &Tree, world: &mut World) -> Outcome<Scene> {
    Ok(Bakery::new().bake_tree(scene)?.load(world)?)
}

/// How far a rotation about Y has turned, in degrees from 0 up to 360, to one decimal.
pub fn heading(rotation: Quat) -> f32 {
    let tenths = (20.0 * math::atan2(rotation.y, rotation.w).to_degrees()).round() as i32;
    tenths.rem_euclid(3600) as f32 / 10.0
}

/// A line for each entity with a `RotationSpeed`, and for each child, that says where it is.
pub fn report(world: &mut World) -> Outcome<String> {
    type Moving = Or<(Present<RotationSpeed>, With<Parent>)>;
    let cubes = world.query::<(&NodeName, &LocalToWorld), Moving>();
    let lines = cubes.iter().map(|(name, matrix)| {
        let (position, heading) = (matrix.position(), heading(matrix.rotation()));
        format!("{name} is at {position:.2}, turned by {heading} degrees")
    });
    Ok(lines.collect::<Vec<_>>().join("\n"))
}
