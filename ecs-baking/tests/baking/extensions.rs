//! Visibility, and the extensions that are not read.

use ecs_baking::BakeErrorKind::{Malformed, Unsupported};
use ecs_baking::{Hidden, Node};

use crate::common::*;

fn visible(visible: impl Into<Value>) -> Value {
    json!({"KHR_node_visibility": {"visible": visible.into()}})
}

#[test]
fn a_node_that_is_not_visible_and_all_under_it_are_hidden_and_stay_active() {
    let loaded = load(bakery().bake_bytes(&gltf(json!({
        "extensionsRequired": ["KHR_node_visibility"],
        "meshes": [{}],
        "nodes": [
            {"mesh": 0, "children": [1], "extensions": {"KHR_node_visibility": {}}},
            {"children": [2], "extensions": visible(false)},
            {"mesh": 0, "extensions": visible(true)},
        ],
    }))));
    assert_eq!([0, 2].map(|node| loaded.get::<Hidden>(node).is_some()), [false, true]);
    assert!(loaded.get::<Disabled>(2).is_none());
}

#[test]
fn a_prefab_is_not_hidden_by_the_parent_that_it_leaves() {
    let library = asking(NONE).with_visible(false).with(Spawner { prefab: PrefabRef::node(1) });
    let loaded = load_tree(&chain([library, Node::default()]));
    assert_eq!([0, 1].map(|node| loaded.get::<Hidden>(node).is_some()), [true, false]);
}

#[test]
fn a_visibility_that_is_no_bool_is_refused() {
    let file = gltf(json!({"nodes": [{"name": "Ghost", "extensions": visible("no")}]}));
    assert_refused(bakery().bake_bytes(&file), Malformed, &["\"Ghost\"", "visible"]);
}

#[test]
fn an_extension_that_may_bear_on_nodes_is_reported_if_used_and_refused_if_required() {
    for name in ["MSFT_lod", "KHR_interactivity", "KHR_node_selectability", "ACME_teleport"] {
        let required = gltf(json!({"extensionsRequired": [name], "extensionsUsed": [name]}));
        assert_refused(bakery().bake_bytes(&required), Unsupported, &[name, "with_ignored"]);
        assert!(bakery().with_ignored(name).bake_bytes(&required).unwrap().warnings().is_empty());

        let node = json!({"extensions": {name: {}}});
        for used in [json!({"extensionsUsed": [name]}), json!({"nodes": [node, node]})] {
            let baked = bakery().bake_bytes(&gltf(used)).unwrap();
            assert!(matches!(baked.warnings(), [only] if only.contains(name)), "{baked:?}");
        }
    }
}

#[test]
fn an_extension_that_leaves_nodes_alone_passes_in_silence() {
    let names =
        ["MSFT_texture_dds", "KHR_gaussian_splatting", "KHR_xmp_json_ld", "KHR_materials_ior"];
    let file = gltf(json!({"extensionsRequired": names, "extensionsUsed": names}));
    assert!(bakery().bake_bytes(&file).unwrap().warnings().is_empty());
}
