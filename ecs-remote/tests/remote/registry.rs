//! What the server says of itself and of the program's types.

use serde_json::{Value, json};

use crate::client::*;

#[test]
fn discovery_gives_the_version_of_the_protocol_and_methods_that_exist() {
    let mut game = Game::new();
    let found = game.call("rpc.discover", Value::Null);
    assert_eq!([&found["openrpc"], &found["info"]["version"]], ["1.3.2", "0.19.0"]);
    assert_eq!(found["info"]["title"], concat!("ecs-remote ", env!("CARGO_PKG_VERSION")));
    assert!(found["servers"][0]["name"].as_str().unwrap().starts_with("remote"));
    assert_eq!(
        found["servers"][0]["url"],
        format!("http://127.0.0.1:{}", game.server.port().unwrap())
    );
    let methods = found["methods"].as_array().unwrap();
    assert!(methods.contains(&json!({"name": "world.query", "params": []})));
    for method in methods {
        assert_ne!(
            game.rpc(&request(method["name"].as_str().unwrap(), json!(0)))["error"]["code"],
            -32601
        );
    }
}

#[test]
fn the_schema_is_filtered_by_crate_and_by_role() {
    let mut game = Game::new();
    assert_eq!(
        game.call("registry.schema", Value::Null),
        Value::from(ecs_reflect::Types::new().brp_schema())
    );
    for (filter, expected) in [
        (json!({"with_crates": ["remote"]}), [true, false, true]),
        (json!({"without_crates": ["remote"]}), [false, true, true]),
        (json!({"type_limit": {"with": ["Component"]}}), [true, false, false]),
        (json!({"type_limit": {"without": ["Component"]}}), [false, true, true]),
    ] {
        let schema = game.call("registry.schema", filter);
        assert_eq!([HEALTH, "glam::Vec3", "u64"].map(|path| schema.get(path).is_some()), expected);
    }
}

#[test]
fn presets_hold_the_types_that_are_known_to_be_default() {
    let presets = Game::new().call("skein/presets", json!({}));
    assert_eq!((&presets[HEALTH], presets.get(SHIELD)), (&json!({"default": {"now": 0}}), None));
}
