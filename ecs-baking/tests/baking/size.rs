//! Inputs on which recursion would overflow the stack, and quadratic work would not end.

use crate::common::*;
use crate::scale::scaled;

fn many() -> usize {
    scaled(100_000, 2_000)
}

fn file(node: impl Fn(usize) -> String) -> Vec<u8> {
    let nodes: Vec<_> = (0..many()).map(node).collect();
    format!(
        r#"{{"asset": {{"version": "2.0"}}, "scenes": [{{"nodes": [0]}}], "nodes": [{}]}}"#,
        nodes.join(",")
    )
    .into()
}

#[test]
fn a_very_deep_chain_loads() {
    let bytes = file(|node| match node {
        0 => r#"{"children": [1], "extras": {"Health": {"hit_points": 1}}}"#.into(),
        _ if node + 1 < many() => {
            format!(r#"{{"children": [{}], "translation": [1, 0, 0]}}"#, node + 1)
        }
        _ => r#"{"extras": {"Health": {"hit_points": 1}}}"#.into(),
    });
    let loaded = load(bakery().bake_bytes(&bytes));
    assert_eq!(loaded.world.len(), many());
    assert_eq!(loaded.get::<LocalToWorld>(many() - 1).unwrap().position().x, (many() - 2) as f32);
}

#[test]
fn a_very_long_chain_of_prefabs_loads() {
    let bytes = file(|node| {
        let next = if node + 1 < many() { format!("n{}", node + 1) } else { String::new() };
        format!(r#"{{"name": "n{node}", "extras": {{"Spawner": {{"prefab": "{next}"}}}}}}"#)
    });
    let loaded = load(bakery().bake_bytes(&bytes));
    assert_eq!(loaded.link(many() - 2), loaded.entity(many() - 1));
}

#[test]
fn deeply_nested_extras_are_skipped_or_refused() {
    let nested = "[".repeat(many()) + &"]".repeat(many());
    let bake = |name| {
        let text = format!(
            r#"{{"asset": {{"version": "2.0"}}, "nodes": [{{"extras": {{"{name}": {nested}}}}}]}}"#
        );
        bakery().bake_bytes(text.as_bytes())
    };
    assert_eq!(bake("note").unwrap().other_extras().len(), 1);
    assert_refused(
        bake("Health"),
        ecs_baking::BakeErrorKind::InvalidValue,
        &["`Health`", "recursion limit"],
    );
}
