//! No message quotes much of its input.

use crate::common::*;

#[derive(Component, Bake, Deserialize, Clone)]
enum Mood {
    Calm,
    Keyed(std::collections::BTreeMap<String, f32>),
}

#[test]
fn a_message_is_short_whatever_it_quotes() {
    let folder = tempfile::tempdir().unwrap();
    let bakery = bakery().with::<Mood>().with_prefab_folder(folder.path());
    for long in ["x", "큐", "\u{1}"].map(|letter| letter.repeat(20_000)) {
        let long = long.as_str();
        let on_node = |extras| json!({"nodes": [{"name": long, "extras": extras}]});
        let twins = [json!({"name": long, "extras": {"Follow": {"target": "Twin"}}})];
        let twins = Vec::from_iter(twins.into_iter().chain(vec![json!({"name": "Twin"}); 999]));
        for (document, part) in [
            (on_node(json!({"Health": format!("{{{long}")})), "is not JSON"),
            (on_node(json!({"Health": format!("({long}")})), "is not RON"),
            (on_node(json!({"Health": [long]})), "expected an object"),
            (on_node(json!({"Health": {long: 1}})), "the fields are `hit_points`"),
            (on_node(json!({"Health": {"hit_points": long}})), "expected f32"),
            (on_node(json!({"Mood": long})), "the variants are `Calm`"),
            (on_node(json!({"Mood": {"Calm": [long]}})), "remove it"),
            (on_node(json!({"Mood": {"Keyed": {long: long}}})), "expected f32"),
            (on_node(json!({format!("Health.{long}"): 1})), "did you mean `Health`?"),
            (on_node(json!({"Follow": {"target": [long]}})), "expected a node"),
            (on_node(json!({"Follow": {"target": format!("{long}y")}})), "no node is named"),
            (on_node(json!({"Follow": {"target": {"name": long, "type": long}}})), "an Object"),
            (on_node(json!({"Spawner": {"prefab": format!("{long}.glb")}})), "cannot read it"),
            (on_node(json!({"Spawner": {"prefab": format!("/{long}.glb")}})), "relative path"),
            (on_node(json!({"skein": long})), "with_ignored"),
            (json!({"nodes": twins}), "and 991 more"),
            (json!({"nodes": [{"scale": long}]}), "expected an array"),
            (json!({"asset": {"version": long}}), "only 2.0 is read"),
            (json!({"extensionsRequired": [long]}), "not supported"),
        ] {
            let message = bakery.bake_bytes(&gltf(document)).unwrap_err().to_string();
            assert!(message.len() < 1000 && message.contains(part), "`{part}`: {message}");
        }
        let mut document = on_node(json!({"skein": [{long: {}}]}));
        document["extensionsUsed"] = json!([long]);
        let baked = bakery.bake_bytes(&gltf(document)).unwrap();
        assert_eq!(baked.warnings().iter().filter(|line| line.len() < 1000).count(), 2);
    }
}
