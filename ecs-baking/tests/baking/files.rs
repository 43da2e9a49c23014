//! Valid files in all their forms.

use crate::common::*;

fn document() -> Value {
    json!({"nodes": [{"name": "Würfel", "mesh": 0, "extras": {"Health": {"hit_points": 2}}}], "meshes": [{}]})
}

#[track_caller]
fn assert_bakes(bytes: &[u8]) {
    let loaded = load(bakery().bake_bytes(bytes));
    assert_eq!(
        loaded.world.get(loaded.scene.find("Würfel").unwrap()),
        Some(&Health { hit_points: 2.0 })
    );
}

fn with(key: &str, value: Value) -> Vec<u8> {
    let mut document = document();
    document[key] = value;
    gltf(document)
}

#[test]
fn the_container_and_a_byte_order_mark_make_no_difference() {
    let text = format!("\u{feff}{}", String::from_utf8(gltf(document())).unwrap());
    assert_bakes(&glb(gltf(document())));
    assert_bakes(text.as_bytes());
    assert_bakes(&text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
}

#[test]
fn a_chunk_of_an_unknown_type_is_ignored_unless_it_takes_the_place_of_the_json() {
    let whole = glb(gltf(document()));
    let renamed = |offset: usize| {
        let mut bytes = whole.clone();
        bytes[offset..][..4].copy_from_slice(b"ACME");
        bytes
    };
    assert_bakes(&renamed(whole.len() - 8));

    let mut third = [&whole[..], &[0; 4], b"ACME"].concat();
    third[8..12].copy_from_slice(&u32::try_from(whole.len() + 8).unwrap().to_le_bytes());
    assert_bakes(&third);

    let refusal = bakery().bake_bytes(&renamed(16));
    assert_refused(refusal, ecs_baking::BakeErrorKind::Malformed, &["unknown chunk type"]);
}

#[test]
fn buffers_and_images_are_not_needed() {
    for uri in [
        "data:application/octet-stream;base64,AAAA",
        "data:application/gltf-buffer;base64,AAAA",
        "absent%20file.bin",
    ] {
        assert_bakes(&with("buffers", json!([{"byteLength": 3, "uri": uri}])));
        assert_bakes(&with("images", json!([{"uri": uri}])));
    }
}

#[test]
fn an_unknown_extension_that_is_only_used_does_not_stop_the_bake() {
    assert_bakes(&with("extensionsUsed", json!(["ACME_teleport"])));
}

#[test]
fn a_required_extension_that_concerns_only_looks_is_accepted() {
    assert_bakes(&with(
        "extensionsRequired",
        json!(["KHR_draco_mesh_compression", "KHR_lights_punctual", "KHR_texture_transform"]),
    ));
}
