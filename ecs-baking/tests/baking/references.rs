//! References and usages that are written in code.

use ecs_baking::{Node, Tree};

use crate::common::*;

#[test]
fn a_tree_resolves_a_name_an_index_and_null_and_refuses_a_stranger() {
    let mut tree = Tree::new();
    let [_, gate] = ["Wall", "Gate"].map(|name| tree.add(Node::new(name)));
    let found = [NodeRef::from("Gate"), gate.into(), NodeRef::default()].map(|it| tree.resolve(it));
    assert_eq!(found.map(Result::unwrap), [Some(gate), Some(gate), None]);
    let error = ecs_core::Error::from(tree.resolve("Moat").unwrap_err());
    assert!(error.message().contains("Moat"), "{error}");
}

#[test]
fn a_node_of_a_file_is_the_same_reference_in_code_and_in_extras() {
    let read: PrefabRef =
        serde_json::from_str(r#"{"file": "props.glb", "node": "Crate"}"#).unwrap();
    assert_eq!(read, PrefabRef::node_of_file("props.glb", "Crate"));
}

#[test]
fn combined_usages_hold_each_part_and_print_them() {
    let usage = TransformUsage::DYNAMIC | TransformUsage::MANUAL_OVERRIDE;
    assert!(usage.contains(TransformUsage::DYNAMIC) && !usage.contains(TransformUsage::RENDERABLE));
    assert_eq!(format!("{usage:?}"), r#"{"DYNAMIC", "MANUAL_OVERRIDE"}"#);
}
