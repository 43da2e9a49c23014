//! The freedoms that glTF leaves to the writer of its JSON.

use ecs_baking::BakeErrorKind::{Malformed, TooLarge, Unsupported};
use ecs_baking::Limits;

use crate::common::*;

fn file(rest: &str) -> Vec<u8> {
    format!(r#"{{"asset": {{"version": "2.0"}}, {rest}}}"#).into()
}

#[test]
fn an_index_may_have_a_zero_fraction_or_an_exponent() {
    let loaded = load(bakery().bake_bytes(&file(
        r#""scene": 1.0, "scenes": [{}, {"nodes": [0.0]}], "meshes": [{}, {}],
        "nodes": [{"children": [1e0, 20e-1], "extras": {"Follow": {"target": 2.0}}}, {"mesh": 0.1e1}, {}]"#,
    )));
    assert_eq!(loaded.kept(), [0, 1, 2]);
    assert_eq!(loaded.get::<MeshIndex>(1).unwrap().mesh, 1);
    assert_eq!(loaded.link(0), loaded.entity(2));
}

#[test]
fn a_number_that_is_no_index_is_refused() {
    for number in ["0.5", "-1.0", "1e30", "\"1\""] {
        let bytes = file(&format!(r#""nodes": [{{"children": [{number}]}}, {{}}]"#));
        assert_refused(
            bakery().bake_bytes(&bytes),
            Malformed,
            &["nodes[0].children[0]", "an index"],
        );
    }
}

#[test]
fn of_a_repeated_key_the_last_value_counts_however_it_is_escaped() {
    let loaded = load(bakery().bake_bytes(&file(
        r#""nodes": [{}, {}], "asset": {"version": "1.0", "version": "2.0"},
        "nodes": [{"name": "Old", "n\u0061me": "New", "extras": {"Health": 1, "Health": {"hit_points": 2}}}]"#,
    )));
    assert_eq!(loaded.scene.find("New"), Some(loaded.entity(0)));
    assert_eq!(loaded.get(0), Some(&Health { hit_points: 2.0 }));
}

#[test]
fn a_list_that_is_replaced_still_counts_against_the_limit() {
    let mut limits = Limits::default();
    limits.nodes = 1;
    let bytes = file(r#""nodes": [{}, {}], "nodes": []"#);
    assert_refused(bakery().with_limits(limits).bake_bytes(&bytes), TooLarge, &["1 nodes"]);
}

#[test]
fn the_least_version_decides_where_there_is_one_and_else_the_major_version() {
    let bake = |asset| bakery().bake_bytes(&gltf(json!({"asset": asset})));
    assert!(bake(json!({"version": "2.10"})).is_ok());
    assert!(bake(json!({"version": "3.0", "minVersion": "2.0"})).is_ok());
    assert_refused(bake(json!({"version": "3.0"})), Unsupported, &["glTF 3.0"]);
    assert_refused(bake(json!({"version": "20.0"})), Unsupported, &["glTF 20.0"]);
    assert_refused(bake(json!({"minVersion": "2.0"})), Malformed, &["`version`"]);
}

#[test]
fn a_list_is_not_taken_for_an_object() {
    assert_refused(bakery().bake_bytes(&file(r#""scenes": [[]]"#)), Malformed, &["a scene"]);
}

#[test]
fn a_file_that_leaves_out_its_default_scene_gives_the_first() {
    let bytes = file(r#""scenes": [{"nodes": [1]}, {"nodes": [0]}], "nodes": [{}, {}]"#);
    assert_eq!(load(bakery().keep_every_node(DYNAMIC).bake_bytes(&bytes)).kept(), [1]);
}
