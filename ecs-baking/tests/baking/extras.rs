//! Authoring values as Blender's users enter them.

use std::collections::BTreeMap;

use ecs_baking::BakeErrorKind::InvalidValue;
use ecs_baking::{Baked, ExtraOwner};

use crate::common::*;

#[derive(Component, Bake, Deserialize, Clone, Debug, Default, PartialEq)]
#[serde(default)]
struct Door {
    locked: bool,
    keys: u8,
    hinge: Vec3,
    label: String,
    alarm: Option<Alarm>,
    codes: BTreeMap<u32, bool>,
}

#[derive(Deserialize, Clone, Debug, PartialEq)]
enum Alarm {
    Silent,
    Siren { repeats: bool },
}

#[derive(Component, Bake, Deserialize, Clone, Debug, PartialEq)]
struct Enemy;

#[derive(Component, Bake, Deserialize, Clone, Debug, PartialEq)]
struct Mass(f32);

fn bake(extras: Value) -> Result<Baked, BakeError> {
    let file = gltf(json!({"nodes": [{"name": "Gate", "extras": extras}]}));
    bakery()
        .with::<Door>()
        .with::<Enemy>()
        .with::<Mass>()
        .with_named::<Mass>("MassAuthoring")
        .with_named::<Mass>("BulkAuthoring")
        .keep_every_node(NONE)
        .bake_bytes(&file)
}

#[test]
fn a_value_is_an_object_or_text_that_holds_one() {
    let text = r#" {"hit_points": 5} "#;
    for extras in [
        json!({"Health": {"hit_points": 5}}),
        json!({"Health": text}),
        json!(format!("{{\"Health\": {text}}}")),
    ] {
        assert_eq!(load(bake(extras)).get(0), Some(&Health { hit_points: 5.0 }));
    }
}

#[test]
fn numbers_serve_as_bools_floats_and_integers_at_any_depth() {
    let door = json!({
        "locked": 1, "keys": 3.0, "hinge": "[0, 1, 0.5]", "label": "[7]",
        "alarm": {"Siren": {"repeats": 0}}, "codes": {"12": 1.0},
    });
    let expected = Door {
        locked: true,
        keys: 3,
        hinge: Vec3::new(0.0, 1.0, 0.5),
        label: "[7]".into(),
        alarm: Some(Alarm::Siren { repeats: false }),
        codes: [(12, true)].into(),
    };
    assert_eq!(load(bake(json!({"Door": door}))).get(0), Some(&expected));
    assert_eq!(
        load(bake(json!({"Door": {"alarm": "Silent"}}))).get::<Door>(0).unwrap().alarm,
        Some(Alarm::Silent)
    );
}

#[test]
fn a_newtype_is_written_as_its_value_under_any_of_its_names() {
    for extras in [json!({"Mass": 2}), json!({"Mass": "2.0"}), json!({"BulkAuthoring": 2})] {
        assert_eq!(load(bake(extras)).get(0), Some(&Mass(2.0)));
    }
}

#[test]
fn a_tag_takes_any_value_that_can_mean_present() {
    for value in [json!(1), json!(1.0), json!(true), json!(""), json!({}), json!("{}"), json!(null)]
    {
        assert_eq!(load(bake(json!({"Enemy": value}))).get(0), Some(&Enemy));
    }
}

#[test]
fn a_value_that_does_not_fit_names_the_node_the_type_and_the_field() {
    for (name, value, part) in [
        ("Health", json!({"hit_points": "many"}), "hit_points: invalid type"),
        ("Health", json!({"hit_points": 1e39}), "too large"),
        ("Health", json!({}), "missing field `hit_points`"),
        ("Health", json!(5), "expected an object with `hit_points`"),
        ("Health", json!("{'hit_points': 5}"), "is not JSON"),
        ("Health", json!({"hit_pionts": 5}), "`hit_pionts`; did you mean `hit_points`?"),
        ("Door", json!({"Locked": 1}), "`Locked`; did you mean `locked`?"),
        ("Door", json!({"colour": 1}), "unknown field `colour`"),
        (
            "Door",
            json!({"alarm": {"Siren": {"repeats": 1, "repeat": 1}}}),
            "unknown field `repeat`",
        ),
        ("Door", json!({"locked": 2}), "locked: invalid type"),
        ("Door", json!({"keys": 1.5}), "keys: invalid type"),
        ("Door", json!({"keys": 256}), "keys: invalid value"),
        ("Door", json!({"hinge": [1, 2, 3, 4]}), "hinge: invalid length"),
        ("Enemy", json!(0), "remove it"),
        ("Static", json!("yes"), "expected a boolean"),
        ("Follow", json!({"target": -1}), "target: expected a node"),
        ("Spawner", json!({"prefab": {"flie": "a.glb"}}), "prefab: expected a node"),
    ] {
        assert_refused(bake(json!({name: value})), InvalidValue, &["node 0 \"Gate\"", name, part]);
    }
}

#[test]
fn the_extras_of_a_mesh_reach_each_node_that_does_not_override_them() {
    let loaded = load(bakery().bake_bytes(&gltf(json!({
        "meshes": [{"extras": {"Health": {"hit_points": 1}, "Static": 1}}],
        "nodes": [{"mesh": 0}, {"mesh": 0, "extras": {"Health": {"hit_points": 2}, "Static": 0, "Disabled": true}}],
    }))));
    assert_eq!([0, 1].map(|node| loaded.get::<Health>(node).unwrap().hit_points), [1.0, 2.0]);
    assert_eq!([0, 1].map(|node| loaded.get::<Static>(node).is_some()), [true, false]);
    assert_eq!([0, 1].map(|node| loaded.get::<Disabled>(node).is_some()), [false, true]);
}

#[test]
fn a_bad_value_on_a_mesh_names_the_mesh() {
    let file = gltf(json!({"meshes": [{"name": "Rock", "extras": {"Health": []}}]}));
    assert_refused(bakery().bake_bytes(&file), InvalidValue, &["mesh 0 \"Rock\"", "`Health`"]);
}

#[test]
fn other_extras_are_left_alone_and_listed() {
    let file = gltf(json!({
        "meshes": [{"extras": {"lod": 2}}],
        "nodes": [{"extras": [1]}, {"extras": {"Status": "done"}}, {"extras": "a remark"}],
    }));
    let baked = bakery().bake_bytes(&file).unwrap();
    let listed: Vec<_> = baked
        .other_extras()
        .iter()
        .map(|extra| (extra.owner, &*extra.name, &*extra.json))
        .collect();
    assert_eq!(
        listed,
        [(ExtraOwner::Mesh(0), "lod", "2"), (ExtraOwner::Node(1), "Status", "\"done\"")]
    );
    assert!(baked.warnings().is_empty() && baked.is_empty());
}

#[test]
fn a_name_that_is_nearly_right_is_refused_with_the_right_one() {
    for (typed, meant) in [
        ("health", "Health"),
        ("Helath", "Health"),
        ("Health ", "Health"),
        ("Health.hit_points", "Health"),
        ("mass_authoring", "MassAuthoring"),
        ("Bulk", "BulkAuthoring"),
        ("static", "Static"),
        ("Health.001", "Health"),
        ("HealthAuthoring", "Health"),
        ("Blk", "BulkAuthoring"),
        ("Dorr", "Door"),
        ("Msas", "Mass"),
    ] {
        let parts = ["node 0 \"Gate\"", &format!("`{typed}`"), &format!("did you mean `{meant}`?")];
        assert_refused(bake(json!({typed: 1})), InvalidValue, &parts);
    }
}

#[test]
fn a_name_that_is_unrelated_or_to_be_ignored_is_only_listed() {
    for name in ["Floor", "Pass", "Mesh", "health_bar_offset"] {
        assert_eq!(bake(json!({name: 1})).unwrap().other_extras()[0].name, name);
    }
    let file = gltf(json!({"nodes": [{"extras": {"Wealth": 1}}]}));
    assert_refused(bakery().bake_bytes(&file), InvalidValue, &["with_ignored"]);
    let baked = bakery().with_ignored("Wealth").bake_bytes(&file).unwrap();
    assert_eq!((&*baked.other_extras()[0].name, baked.warnings().len()), ("Wealth", 0));
}

#[test]
fn a_misspelt_name_in_a_prefab_file_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let prefab = gltf(json!({"nodes": [{"extras": {"Helth": 1}}]}));
    std::fs::write(folder.path().join("crate.gltf"), prefab).unwrap();
    let file = gltf(json!({"nodes": [{"extras": {"Spawner": {"prefab": "crate.gltf"}}}]}));
    let result = bakery().with_prefab_folder(folder.path()).bake_bytes(&file);
    assert_refused(result, InvalidValue, &["crate.gltf", "`Helth`"]);
}

#[test]
fn extras_that_are_a_broken_text_of_json_are_refused() {
    assert_refused(bake(json!(r#"{"Enemy": 1"#)), InvalidValue, &["\"Gate\"", "not JSON"]);
}

#[test]
fn a_vector_may_name_its_axes() {
    let loaded = load(bake(json!({"Door": {"hinge": {"z": 3, "x": 1, "y": 2}}})));
    assert_eq!(loaded.get::<Door>(0).unwrap().hinge, Vec3::new(1.0, 2.0, 3.0));
}

#[test]
#[should_panic(expected = "as `Health`: the name is taken")]
fn two_types_cannot_share_a_name() {
    _ = bakery().with::<Health>().with_named::<Mass>("Health");
}
