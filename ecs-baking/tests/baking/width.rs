//! A node with tens of thousands of children.

use crate::common::*;

#[test]
fn a_very_wide_tree_of_namesakes_loads() {
    let children = crate::scale::scaled(30_000, 500);
    let root = json!({"children": Vec::from_iter(1..=children)});
    let twins = (1..=children).map(|x| json!({"name": "Twin", "translation": [x, 0, 0]}));
    let bytes = gltf(json!({"nodes": Vec::from_iter([root].into_iter().chain(twins))}));
    let loaded = load(bakery().keep_every_node(DYNAMIC).bake_bytes(&bytes));
    assert_eq!(loaded.world.len(), children + 1);
    for node in 1..=children {
        assert_eq!(loaded.get(node), Some(&Parent(loaded.entity(0))));
        assert_eq!(loaded.get::<LocalToWorld>(node).unwrap().position().x, node as f32);
    }
}
