//! A node with tens of thousands of children.

use crate::common::*;

const CHILDREN: usize = if cfg!(miri) { 50 } else { 30_000 };

#[test]
fn a_very_wide_tree_of_namesakes_loads() {
    let root = json!({"children": Vec::from_iter(1..=CHILDREN)});
    let twins = (1..=CHILDREN).map(|x| json!({"name": "Twin", "translation": [x, 0, 0]}));
    let bytes = gltf(json!({"nodes": Vec::from_iter([root].into_iter().chain(twins))}));
    let loaded = load(bakery().keep_every_node(DYNAMIC).bake_bytes(&bytes));
    assert_eq!(loaded.world.len(), CHILDREN + 1);
    for node in 1..=CHILDREN {
        assert_eq!(loaded.get(node), Some(&Parent(loaded.entity(0))));
        assert_eq!(loaded.get::<LocalToWorld>(node).unwrap().position().x, node as f32);
    }
}
