//! Authoring types and helpers for all the tests.

pub use ecs_baking::prelude::*;
use ecs_baking::{BakeErrorKind, Baked, Node, Scene, Tree};
pub use ecs_core::prelude::*;
pub use ecs_transforms::prelude::*;
pub use serde::Deserialize;
pub use serde_json::{Value, json};

pub const NONE: TransformUsage = TransformUsage::NONE;
pub const RENDERABLE: TransformUsage = TransformUsage::RENDERABLE;
pub const DYNAMIC: TransformUsage = TransformUsage::DYNAMIC;
pub const WORLD_SPACE: TransformUsage = TransformUsage::WORLD_SPACE;
pub const NON_UNIFORM_SCALE: TransformUsage = TransformUsage::NON_UNIFORM_SCALE;
pub const MANUAL_OVERRIDE: TransformUsage = TransformUsage::MANUAL_OVERRIDE;

/// Bakes by calling a closure.
pub struct Script(Box<dyn Fn(&mut Baker) -> Result<(), BakeError> + Send + Sync>);

impl Bake for Script {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        self.0(baker)
    }
}

pub fn script(
    bake: impl Fn(&mut Baker) -> Result<(), BakeError> + Send + Sync + 'static,
) -> Script {
    Script(Box::new(bake))
}

/// A node whose baker only asks for its entity.
pub fn asking(usage: TransformUsage) -> Node {
    Node::default().with(script(move |baker| {
        baker.entity(usage);
        Ok(())
    }))
}

#[derive(Component, Bake, Deserialize, Clone, Copy, Debug, PartialEq)]
pub struct Health {
    pub hit_points: f32,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Link(pub Entity);

/// Bakes to a `Link` to a node.
#[derive(Deserialize)]
pub struct Follow {
    pub target: NodeRef,
}

impl Bake for Follow {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let (entity, target) = (baker.entity(NONE), baker.entity_of(&self.target, RENDERABLE)?);
        baker.insert(entity, Link(target));
        Ok(())
    }
}

/// Bakes to a `Link` to a prefab.
#[derive(Deserialize)]
pub struct Spawner {
    pub prefab: PrefabRef,
}

impl Bake for Spawner {
    fn bake(&self, baker: &mut Baker) -> Result<(), BakeError> {
        let (entity, prefab) = (baker.entity(NONE), baker.prefab(&self.prefab)?);
        baker.insert(entity, Link(prefab));
        Ok(())
    }
}

pub fn bakery() -> Bakery {
    Bakery::new().with::<Health>().with::<Follow>().with::<Spawner>()
}

/// A tree in which each node is the child of the one before.
pub fn chain(nodes: impl IntoIterator<Item = Node>) -> Tree {
    let mut tree = Tree::new();
    for node in nodes {
        match tree.len().checked_sub(1) {
            Some(last) => tree.add_child(last, node),
            None => tree.add(node),
        };
    }
    tree
}

/// The bytes of a file with these top-level keys, and an `asset` unless they have one.
pub fn gltf(mut document: Value) -> Vec<u8> {
    document.as_object_mut().unwrap().entry("asset").or_insert(json!({"version": "2.0"}));
    serde_json::to_vec(&document).unwrap()
}

/// Wraps JSON in the binary container, with a small buffer behind it.
pub fn glb(json: Vec<u8>) -> Vec<u8> {
    glb_with(json, &[0; 4])
}

pub fn glb_with(mut json: Vec<u8>, buffer: &[u8]) -> Vec<u8> {
    json.resize(json.len().next_multiple_of(4), b' ');
    let word = |number: usize| u32::try_from(number).unwrap().to_le_bytes();
    [
        b"glTF",
        &word(2),
        &word(28 + json.len() + buffer.len()),
        &word(json.len()),
        b"JSON",
        &json[..],
        &word(buffer.len()),
        b"BIN\0",
        buffer,
    ]
    .concat()
}

pub struct Loaded {
    pub world: World,
    pub scene: Scene,
}

#[track_caller]
pub fn load(baked: Result<Baked, BakeError>) -> Loaded {
    let mut world = World::with_threads(1);
    let scene = baked.unwrap().load(&mut world).unwrap();
    Loaded { world, scene }
}

#[track_caller]
pub fn load_tree(tree: &Tree) -> Loaded {
    load(bakery().bake_tree(tree))
}

impl Loaded {
    #[track_caller]
    pub fn entity(&self, node: usize) -> Entity {
        self.scene.entity(node).expect("the node has an entity")
    }

    #[track_caller]
    pub fn get<T: Component>(&self, node: usize) -> Option<&T> {
        self.world.get(self.entity(node))
    }

    #[track_caller]
    pub fn link(&self, node: usize) -> Entity {
        self.get::<Link>(node).unwrap().0
    }

    pub fn kept(&self) -> Vec<usize> {
        self.scene.nodes().map(|(node, _)| node).collect()
    }

    #[track_caller]
    pub fn group(&self, owner: Entity) -> Vec<Entity> {
        self.world
            .get::<Buffer<LinkedEntityGroup>>(owner)
            .unwrap()
            .iter()
            .map(|member| member.0)
            .collect()
    }

    /// Runs the transform systems once.
    pub fn propagate(&mut self) {
        Schedule::new().add_all(TransformSystems).update(&mut self.world, 0.0).unwrap();
    }
}

#[track_caller]
pub fn assert_refused(result: Result<Baked, BakeError>, kind: BakeErrorKind, parts: &[&str]) {
    let error = result.expect_err("the bake must be refused");
    let message = error.to_string();
    assert_eq!(error.kind(), kind, "{message}");
    assert_eq!(message.lines().count(), 1, "{message}");
    for part in parts {
        assert!(message.contains(part), "`{part}` is not in: {message}");
    }
}

/// Each axis and the position agree to 1e-4 of the longest axis, or of the position.
#[track_caller]
pub fn assert_near(actual: Mat4, expected: Mat4) {
    let size = (0..3).map(|axis| expected.col(axis).length()).fold(0.0, f32::max);
    let near = (0..3).all(|axis| actual.col(axis).abs_diff_eq(expected.col(axis), 1e-4 * size))
        && actual.w_axis.abs_diff_eq(expected.w_axis, 1e-4 * expected.w_axis.length());
    assert!(near, "{actual} is not {expected}");
}
