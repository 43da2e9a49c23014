//! JSON-RPC: requests, batches, and the errors of both.

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::client::*;

#[test]
fn a_request_without_an_id_is_answered() {
    let reply =
        Game::new().rpc(&json!({"jsonrpc": "2.0", "method": "world.list_resources", "params": {}}));
    assert_eq!(reply, json!({"jsonrpc": "2.0", "id": null, "result": []}));
}

#[test]
fn a_method_without_parameters_takes_them_absent_or_empty() {
    let mut game = Game::new();
    for method in [
        "rpc.discover",
        "registry.schema",
        "skein/presets",
        "world.list_components",
        "world.list_resources",
    ] {
        let reply = game.rpc(&json!({"jsonrpc": "2.0", "id": "a", "method": method}));
        assert_eq!((&reply["id"], &reply["result"]), (&json!("a"), &game.call(method, json!({}))));
    }
}

#[test]
fn a_batch_is_answered_in_order_and_one_failure_stops_no_other() {
    let mut game = Game::new();
    let entity = game.spawn(Health { now: 1 });
    let set = |now: u32| {
        request(
            "world.mutate_components",
            json!({"entity": entity, "component": HEALTH, "path": "now", "value": now}),
        )
    };
    let get = request(
        "world.get_components",
        json!({"entity": entity, "components": [HEALTH], "strict": true}),
    );
    let replies = game.rpc(&json!([set(2), get, set(999), 5, set(3), get]));
    let results = Vec::from_iter(
        replies
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it.get("result").unwrap_or(&it["error"]["code"])),
    );
    assert_eq!(
        json!(results),
        json!([null, {HEALTH: {"now": 2}}, -23402, -32600, null, {HEALTH: {"now": 3}}])
    );
}

#[test]
fn what_is_no_request_is_an_error_with_status_200() {
    let (mut game, deep) = (Game::new(), "[".repeat(100_000));
    for body in [
        "",
        "{",
        "{} {}",
        "[]",
        "3",
        &deep,
        r#"{"method": "rpc.discover"}"#,
        r#"{"jsonrpc": "2.0", "method": 1}"#,
        r#"{"jsonrpc": "2.0", "id": [], "method": "rpc.discover"}"#,
    ] {
        let reply = game.exchange(&post(body)).json();
        assert_eq!(
            (&reply["error"]["code"], reply.get("id")),
            (&json!(-32600), Some(&Value::Null)),
            "{body}"
        );
    }
}

#[test]
fn an_unknown_method_and_bad_parameters_have_their_codes() {
    let mut game = Game::new();
    for method in ["world.get_components+watch", "world.remove_resources", "bevy/query"] {
        assert_eq!(game.fail(method, json!({})), -32601);
    }
    for params in [
        json!(null),
        json!(3),
        json!({"entities": ["x"]}),
        json!({"entities": [-1]}),
        json!({"entities": [], "parnet": 1}),
    ] {
        assert_eq!(game.fail("world.reparent_entities", params), -32602);
    }
}

#[test]
fn every_float_comes_back_to_the_last_bit() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(save = "test.floats")]
    struct Floats(String, i8, Vec<f64>);

    let mut game = Game::new();
    let floats = Vec::from_iter((1..2000).map(|it| (f64::from(it) / 7.0).powi(it % 41 - 20)));
    let entity = game.spawn(Floats("\\\" 1.5 -2 \\".into(), -3, floats));
    let before = game.world.checksum();
    let get = request(
        "world.get_components",
        json!({"entity": entity, "components": ["Floats"], "strict": true}),
    );
    let reply = game.exchange(&post(&get.to_string())).body;
    let read = reply.split_once(r#""result":"#).unwrap().1;
    let write = format!(
        r#"{{"jsonrpc":"2.0","method":"world.insert_components","params":{{"entity":{entity},"components":{read}}}"#
    );
    assert_eq!(game.exchange(&post(&write)).json().get("result"), Some(&Value::Null));
    assert_eq!(game.world.checksum(), before);
}

#[test]
fn a_panic_in_the_games_code_is_an_internal_error_and_the_game_goes_on() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[serde(from = "u8", into = "u8")]
    #[component(save = "test.touchy")]
    struct Touchy;
    impl From<u8> for Touchy {
        fn from(_: u8) -> Self {
            panic!("cannot be read")
        }
    }
    impl From<Touchy> for u8 {
        fn from(_: Touchy) -> Self {
            panic!("cannot be written")
        }
    }
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(save = "test.trap", on_insert = spring)]
    struct Trap;
    fn spring(_: &mut Trap, _: Entity, _: Hook) {
        panic!("snap")
    }

    let mut game = Game::new();
    let entity = game.spawn(Touchy);
    assert_eq!(game.fail("world.spawn_entity", json!({"components": {"Touchy": 1}})), -32603);
    assert_eq!(game.fail("world.query", json!({"data": {"option": "all"}})), -32603);
    assert_eq!(game.fail("world.get_resources", json!({"resource": "Touchy"})), -32603);
    let reply = game.rpc(&request(
        "world.insert_components",
        json!({"entity": entity, "components": {"Trap": {}}}),
    ));
    assert!(reply["error"]["code"] == -32603 && reply.to_string().contains("snap"), "{reply}");
    assert_eq!(game.call("world.despawn_entity", json!({"entity": entity})), Value::Null);
    assert!(game.world.is_empty());
}
