//! `world.query`.

use ecs_core::prelude::*;
use ecs_reflect::Types;
use ecs_remote::Server;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::client::*;

fn matches(game: &mut Game, params: Value) -> Vec<u64> {
    let rows = game.call("world.query", params);
    rows.as_array().unwrap().iter().map(|row| row["entity"].as_u64().unwrap()).collect()
}

#[test]
fn a_query_gives_the_values_that_it_asks_for_in_the_order_of_iteration() {
    let mut game = Game::new();
    let [first, shielded, second] = [
        game.spawn(Health { now: 1 }),
        game.spawn((Health { now: 2 }, Shield, Secret)),
        game.spawn(Health { now: 3 }),
    ];
    game.spawn(Shield);
    let rows = game.call(
        "world.query",
        json!({"data": {"components": [HEALTH], "option": [SHIELD, SECRET], "has": [SECRET]}}),
    );
    assert_eq!(
        rows,
        json!([
            {"entity": first, "components": {HEALTH: {"now": 1}}, "has": {SECRET: false}},
            {"entity": second, "components": {HEALTH: {"now": 3}}, "has": {SECRET: false}},
            {"entity": shielded, "components": {HEALTH: {"now": 2}, SHIELD: {}}, "has": {SECRET: true}},
        ])
    );
    let all = game.call(
        "world.query",
        json!({"data": {"option": "all"}, "filter": {"with": [SECRET]}, "strict": true}),
    );
    assert_eq!(all, json!([{"entity": shielded, "components": {HEALTH: {"now": 2}, SHIELD: {}}}]));
    assert_eq!(
        matches(&mut game, json!({"data": {}, "filter": {"with": [HEALTH], "without": [SHIELD]}})),
        [first, second]
    );
    assert_eq!(game.fail("world.query", json!({"data": {"option": "some"}})), -32602);
}

#[test]
fn prefabs_and_disabled_entities_are_in_every_query_that_does_not_leave_them_out() {
    let mut game = Game::new();
    let [prefab, disabled] = [game.spawn((Shield, Prefab)), game.spawn((Shield, Disabled))];
    assert_eq!(matches(&mut game, json!({"data": {"components": [SHIELD]}})), [prefab, disabled]);
    assert_eq!(
        matches(&mut game, json!({"data": {}, "filter": {"without": ["Prefab"]}})),
        [disabled]
    );
    let listed = game.call("world.list_components", json!({"entity": prefab}));
    assert!(listed[0].as_str().unwrap().ends_with("::Prefab"));
}

#[test]
fn an_unknown_type_matches_nothing_unless_the_query_is_strict() {
    let mut game = Game::new();
    let entity = game.spawn(Shield);
    for (mut params, expected) in [
        (json!({"data": {"components": ["Mana"]}}), json!([])),
        (json!({"data": {}, "filter": {"with": ["Mana"]}}), json!([])),
        (
            json!({"data": {"has": ["Mana"]}}),
            json!([{"entity": entity, "components": {}, "has": {"Mana": false}}]),
        ),
        (json!({"data": {"option": ["Mana"]}}), json!([{"entity": entity, "components": {}}])),
        (
            json!({"data": {}, "filter": {"without": ["Mana"]}}),
            json!([{"entity": entity, "components": {}}]),
        ),
    ] {
        assert_eq!(game.call("world.query", params.clone()), expected);
        params["strict"] = true.into();
        assert_eq!(game.fail("world.query", params), -23402);
    }
}

#[test]
fn local_components_and_entities_are_found_like_others() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(local)]
    struct Glow(u8);

    let mut types = Types::new();
    types.register::<Glow>();
    let mut game = Game::with(Server::builder(), types);
    let [dark, lit] = [game.spawn(Shield), game.spawn((Shield, Glow(1)))];
    let spark = game.world.spawn_local(Glow(2)).to_bits();
    let rows = game.call("world.query", json!({"data": {"components": ["Glow"]}}));
    assert_eq!(
        rows,
        json!([{"entity": lit, "components": {"Glow": 1}}, {"entity": spark, "components": {"Glow": 2}}])
    );
    assert_eq!(matches(&mut game, json!({"data": {}, "filter": {"without": ["Glow"]}})), [dark]);
}
