//! Properties on scenes, materials, cameras and lights.

use ecs_baking::BakeErrorKind::{InvalidReference, InvalidValue};
use ecs_baking::ExtraOwner;

use crate::common::*;

fn health(hit_points: u8) -> Value {
    json!({"Health": {"hit_points": hit_points}})
}

/// Node 0 has the camera, 1 the light and 2 the material. Each of those and the scene has `extras`.
fn owners(extras: [Value; 4]) -> Value {
    let [camera, light, material, scene] = extras;
    json!({
        "scenes": [{"name": "Level", "nodes": [0, 1, 2], "extras": scene}],
        "nodes": [{"camera": 0}, {"extensions": {"KHR_lights_punctual": {"light": 0}}}, {"mesh": 0}],
        "cameras": [{"name": "Lens", "extras": camera}],
        "extensions": {"KHR_lights_punctual": {"lights": [{"name": "Beam", "extras": light}]}},
        "meshes": [{"primitives": [{}, {"material": 0}]}],
        "materials": [{"name": "Neon", "extras": material}],
    })
}

fn hit_points(document: Value) -> [f32; 3] {
    let loaded = load(bakery().bake_bytes(&gltf(document)));
    [0, 1, 2].map(|node| loaded.get::<Health>(node).unwrap().hit_points)
}

#[test]
fn a_property_reaches_the_nodes_that_use_its_owner_unless_a_nearer_one_has_it() {
    let mut document = owners([1, 2, 3, 4].map(health));
    assert_eq!(hit_points(document.clone()), [1.0, 2.0, 3.0]);
    document["meshes"][0]["extras"] = health(5);
    assert_eq!(hit_points(document.clone()), [1.0, 2.0, 5.0]);
    (0..3).for_each(|node| document["nodes"][node]["extras"] = health(6));
    assert_eq!(hit_points(document), [6.0; 3]);
}

#[test]
fn other_properties_are_listed_with_their_owners() {
    let mut document = owners([(); 4].map(|()| json!({"note": 1})));
    document["extras"] = json!({"note": 1});
    document["animations"] = json!([{"extras": {"note": 1}}]);
    let baked = bakery().bake_bytes(&gltf(document)).unwrap();
    let listed = Vec::from_iter(baked.other_extras().iter().map(|extra| extra.owner));
    use ExtraOwner::*;
    assert_eq!(listed, [Material(0), Camera(0), Light(0), Animation(0), Scene(0), File]);
    assert_eq!(load(Ok(baked)).scene.scene_entity(), None);
}

#[test]
fn a_misspelt_name_or_a_bad_value_is_refused_with_its_owner() {
    let labels =
        ["camera 0 \"Lens\"", "light 0 \"Beam\"", "material 0 \"Neon\"", "scene 0 \"Level\""];
    for (owner, label) in labels.into_iter().enumerate() {
        for name in ["Helth", "Health"] {
            let extras =
                std::array::from_fn(|it| if it == owner { json!({name: 1}) } else { json!({}) });
            assert_refused(
                bakery().bake_bytes(&gltf(owners(extras))),
                InvalidValue,
                &[label, name],
            );
        }
    }
}

#[test]
fn a_component_that_reaches_no_node_is_reported() {
    let mut document = owners([1, 2, 3, 4].map(health));
    document["nodes"] = json!([{}, {}, {}]);
    document["animations"] = json!([{"name": "Run", "extras": health(1)}]);
    document["extras"] = health(1);
    let baked = bakery().bake_bytes(&gltf(document)).unwrap();
    let owners = ["material 0", "camera 0", "light 0", "animation 0", "the file"];
    assert_eq!(baked.warnings().len(), owners.len());
    for (warning, owner) in baked.warnings().iter().zip(owners) {
        assert!(
            warning.starts_with(owner) && warning.contains("`Health` is not baked"),
            "{warning}"
        );
    }
}

#[test]
fn of_two_materials_that_differ_the_first_wins_and_the_second_is_reported() {
    let bake = |second, on_mesh| {
        bakery().bake_bytes(&gltf(json!({
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"material": 1}, {"material": 0}], "extras": on_mesh}],
            "materials": [{"name": "Rust", "extras": health(second)}, {"extras": health(1)}],
        })))
    };
    let differing = bake(2, json!({})).unwrap();
    assert!(
        differing.warnings()[0]
            .contains("`Health`, so an earlier one wins over material 0 \"Rust\"")
    );
    assert_eq!(load(Ok(differing)).get(0), Some(&Health { hit_points: 1.0 }));
    for settled in [bake(1, json!({})), bake(2, health(3))] {
        assert_eq!(settled.unwrap().warnings(), [""; 0]);
    }
}

#[test]
fn a_fault_in_a_material_camera_or_light_does_not_stop_a_bake() {
    let loaded = load(bakery().bake_bytes(&gltf(json!({
        "nodes": [{"mesh": 0, "camera": 9, "extensions": {"KHR_lights_punctual": {"light": "x"}}}],
        "meshes": [{"primitives": [7, {"material": 9}, {"material": 1}]}],
        "materials": [7, {"name": 7, "extras": health(1)}],
        "cameras": {},
    }))));
    assert_eq!(loaded.get(0), Some(&Health { hit_points: 1.0 }));
}

fn two_scenes(extras: Value) -> Vec<u8> {
    gltf(json!({
        "scenes": [{"name": "Gate", "nodes": [0], "extras": extras}, {"extras": health(9)}],
        "nodes": [{"name": "Gate", "mesh": 0}],
        "meshes": [{}],
    }))
}

#[test]
fn the_properties_of_the_baked_scene_are_on_an_entity_that_is_no_node_and_no_parent() {
    let extras = json!({"Health": {"hit_points": 4}, "Follow": {"target": "Gate"}});
    let loaded = load(bakery().bake_bytes(&two_scenes(extras)));
    let entity = loaded.scene.scene_entity().unwrap();
    assert_eq!(loaded.world.get(entity), Some(&Health { hit_points: 4.0 }));
    assert_eq!(loaded.world.get(entity), Some(&Link(loaded.entity(0))));
    assert!(!loaded.world.has::<NodeIndex>(entity) && !loaded.world.has::<NodeName>(entity));
    assert_eq!((loaded.kept(), loaded.world.len(), loaded.get::<Parent>(0)), (vec![0], 2, None));

    let dangling = bakery().bake_bytes(&two_scenes(json!({"Follow": {"target": 1}})));
    assert_refused(dangling, InvalidReference, &["scene 0 \"Gate\"", "no node 1"]);
}

#[test]
fn a_disabled_scene_disables_its_nodes() {
    let loaded = load(bakery().bake_bytes(&two_scenes(json!({"Disabled": 1}))));
    assert!(loaded.get::<Disabled>(0).is_some());
}

#[test]
fn the_properties_of_a_scene_that_is_a_prefab_are_on_its_root() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("gate.gltf"), two_scenes(health(4))).unwrap();
    let file = gltf(json!({"nodes": [{"extras": {"Spawner": {"prefab": "gate.gltf"}}}]}));
    let loaded = load(bakery().with_prefab_folder(folder.path()).bake_bytes(&file));
    let [root, gate] = loaded.group(loaded.link(0))[..] else { panic!("a root and one node") };
    assert_eq!(loaded.world.get(root), Some(&Health { hit_points: 4.0 }));
    assert_eq!(loaded.world.get(gate), Some(&Parent(root)));
}
