//! Files that are refused, and what the message says.

use ecs_baking::BakeErrorKind::{Malformed, TooLarge, Unreadable, Unsupported};
use ecs_baking::{Limits, Node};

use crate::common::*;

#[track_caller]
fn assert_malformed(document: Value, parts: &[&str]) {
    assert_refused(bakery().bake_bytes(&gltf(document)), Malformed, parts);
}

#[test]
fn a_loop_is_refused_by_a_node_that_is_on_it() {
    assert_malformed(json!({"nodes": [{"name": "Self", "children": [0]}]}), &["\"Self\"", "loop"]);
    let nodes = json!([{"name": "Tail"}, {"name": "Ring", "children": [0, 2]}, {"name": "Ring", "children": [1]}]);
    assert_malformed(json!({"nodes": nodes, "scenes": [{}]}), &["\"Ring\"", "loop"]);
}

#[test]
fn a_node_in_two_places_is_refused() {
    let kid = json!({"name": "Kid"});
    assert_malformed(
        json!({"nodes": [kid, {"children": [0]}, {"children": [0]}]}),
        &["\"Kid\"", "two parents, node 1 and node 2"],
    );
    assert_malformed(json!({"nodes": [kid, {"children": [0, 0]}]}), &["\"Kid\"", "twice"]);
    assert_malformed(json!({"nodes": [kid], "scenes": [{"nodes": [0, 0]}]}), &["\"Kid\"", "twice"]);
    assert_malformed(
        json!({"nodes": [kid, {"children": [0]}], "scenes": [{"nodes": [0]}]}),
        &["\"Kid\"", "child of node 1"],
    );
}

#[test]
fn a_dangling_index_is_refused() {
    assert_malformed(json!({"nodes": [{"name": "A", "children": [7]}]}), &["\"A\"", "child 7"]);
    assert_malformed(json!({"nodes": [{"name": "A", "mesh": 7}]}), &["\"A\"", "mesh 7"]);
    assert_malformed(json!({"scenes": [{"nodes": [7]}]}), &["scene 0", "node 7"]);
    assert_malformed(json!({"scene": 7}), &["scene 7"]);
    assert_malformed(json!({"nodes": [{"children": [-1]}]}), &["nodes[0].children[0]"]);
}

#[test]
fn a_transform_that_means_nothing_is_refused() {
    let row_major = Mat4::from_translation(Vec3::X).transpose().to_cols_array();
    for (node, part) in [
        (json!({"translation": [1e39, 0, 0]}), "translation is not finite"),
        (json!({"scale": [1, -1e39, 1]}), "scale is not finite"),
        (json!({"rotation": [0, 0, 0, 0]}), "rotation has no length"),
        (json!({"matrix": row_major}), "column by column"),
        (json!({"matrix": Mat4::IDENTITY.to_cols_array(), "scale": [2, 2, 2]}), "keep one form"),
    ] {
        assert_malformed(json!({"nodes": [{}, node]}), &["node 1", part]);
    }
    assert_malformed(json!({"nodes": [{"translation": [1, 2]}]}), &["nodes[0].translation"]);
    assert_malformed(
        json!({"nodes": [{"scale": [1e30, 1, 1], "children": [1]}, {"scale": [1e30, 1, 1]}]}),
        &["node 1", "overflows"],
    );
}

#[test]
fn a_number_that_json_does_not_have_is_traced_to_its_node() {
    for number in ["NaN", "Infinity", "1e999"] {
        let text = format!(
            r#"{{"asset": {{"version": "2.0"}}, "nodes": [{{}}, {{"scale": [1, {number}, 1]}}]}}"#
        );
        assert_refused(bakery().bake_bytes(text.as_bytes()), Malformed, &["nodes[1]"]);
    }
}

#[test]
fn an_unknown_required_extension_or_another_version_is_refused_by_name() {
    for (document, part) in [
        (
            json!({"extensionsRequired": ["KHR_materials_unlit", "ACME_teleport"]}),
            "`ACME_teleport`",
        ),
        (json!({"asset": {"version": "1.0"}, "scene": "main", "nodes": {"a": {}}}), "glTF 1.0"),
        (json!({"asset": {"version": "2.1", "minVersion": "2.1"}}), "glTF 2.1"),
    ] {
        assert_refused(bakery().bake_bytes(&gltf(document)), Unsupported, &[part]);
    }
}

#[test]
fn a_file_that_is_cut_off_says_so() {
    let text = gltf(json!({"nodes": [{"name": "A", "scale": [15, 1, 1]}]}));
    for whole in [glb(text.clone()), text] {
        for length in 4..whole.len() {
            assert_refused(bakery().bake_bytes(&whole[..length]), Malformed, &["cut off"]);
        }
    }
}

#[test]
fn a_glb_with_a_wrong_length_is_refused() {
    let whole = glb(gltf(json!({})));
    for (offset, length) in [(8, 0), (8, 11), (8, 21), (8, u32::MAX), (12, u32::MAX)] {
        let mut bytes = whole.clone();
        bytes[offset..][..4].copy_from_slice(&length.to_le_bytes());
        assert_refused(bakery().bake_bytes(&bytes), Malformed, &[]);
    }
}

#[test]
fn what_is_not_gltf_is_refused() {
    for (bytes, part) in [
        (&b""[..], "empty"),
        (b"{}", "`asset`"),
        (b"<html>", "invalid glTF"),
        (b"\x89PNG", "UTF-8"),
    ] {
        assert_refused(bakery().bake_bytes(bytes), Malformed, &[part]);
    }
}

#[test]
fn a_missing_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("Gone ❤.glb");
    assert_eq!(bakery().bake_file(&path).unwrap_err().file(), Some(&*path));
    assert_refused(bakery().bake_file(&path), Unreadable, &["Gone ❤.glb"]);
}

#[test]
fn a_line_break_in_a_name_does_not_break_the_message() {
    assert_malformed(json!({"nodes": [{"name": "two\nlines", "mesh": 0}]}), &["two\\nlines"]);
}

#[test]
fn input_is_taken_up_to_the_limits_and_refused_past_them() {
    let (file, bytes) = (tempfile::NamedTempFile::new().unwrap(), gltf(json!({"nodes": [{}, {}]})));
    std::fs::write(&file, &bytes).unwrap();
    let within = |file_bytes, nodes| {
        let mut limits = Limits::default();
        (limits.file_bytes, limits.nodes) = (file_bytes, nodes);
        bakery().with_limits(limits)
    };
    assert!(within(bytes.len(), 2).bake_file(&file).is_ok());
    assert_refused(within(bytes.len() - 1, 2).bake_file(&file), TooLarge, &["bytes"]);
    assert_refused(within(bytes.len() - 1, 2).bake_bytes(&bytes), TooLarge, &["bytes"]);
    assert_refused(within(bytes.len(), 1).bake_bytes(&bytes), TooLarge, &["1 nodes"]);
    assert_refused(within(0, 0).bake_tree(&chain([Node::default()])), TooLarge, &["0 nodes"]);
}
