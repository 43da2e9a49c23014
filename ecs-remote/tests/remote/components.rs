//! The methods on the components of one entity.

use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use serde_json::{Value, json};

use crate::client::*;

#[test]
fn the_components_of_an_entity_or_of_the_program_are_listed_in_order() {
    let mut game = Game::new();
    let (entity, dead) = (game.spawn((Shield, Secret, Health::default())), game.dead());
    assert_eq!(
        game.call("world.list_components", json!({"entity": entity})),
        json!([HEALTH, SECRET, SHIELD])
    );
    assert_eq!(game.fail("world.list_components", json!({"entity": dead})), -23401);
    let all: Vec<String> =
        serde_json::from_value(game.call("world.list_components", Value::Null)).unwrap();
    assert!(
        all.is_sorted()
            && [HEALTH, SECRET, NAME, "remote::client::Note"]
                .iter()
                .all(|it| all.contains(&it.to_string()))
    );
}

#[test]
fn a_lenient_read_gives_values_and_errors_and_a_strict_one_the_first_error() {
    let mut game = Game::new();
    let (entity, dead) = (game.spawn((Secret, Health { now: 3 })), game.dead());
    let names = [HEALTH, SHIELD, SECRET, "Mana"];
    let read = game.call("world.get_components", json!({"entity": entity, "components": names}));
    assert_eq!(read["components"], json!({HEALTH: {"now": 3}}));
    assert_eq!(
        [SHIELD, SECRET, "Mana"].map(|it| read["errors"][it]["code"].clone()),
        [-23403, -23402, -23402]
    );
    let none = game.call("world.get_components", json!({"entity": entity, "components": []}));
    assert_eq!(none, json!({"components": {}, "errors": {}}));
    assert_eq!(
        game.fail(
            "world.get_components",
            json!({"entity": entity, "components": names, "strict": true})
        ),
        -23403
    );
    assert_eq!(
        game.fail("world.get_components", json!({"entity": dead, "components": names})),
        -23401
    );
}

#[test]
fn a_path_is_written_and_a_bad_write_has_its_code() {
    let mut game = Game::new();
    let (entity, dead) = (game.spawn(LocalTransform::IDENTITY), game.dead());
    let params = |entity, component, path| json!({"entity": entity, "component": component, "path": path, "value": 2.5});
    assert_eq!(
        game.call("world.mutate_components", params(entity, "LocalTransform", "position.x")),
        Value::Null
    );
    assert_eq!(game.world.single::<LocalTransform>().unwrap().position.x, 2.5);
    for (params, code) in [
        (params(dead, "LocalTransform", "scale"), -23401),
        (params(entity, "LocalTransform", "position.w"), -23402),
        (params(entity, "LocalTransform", "position"), -23402),
        (params(entity, "Mana", ""), -23402),
        (params(entity, HEALTH, "now"), -23403),
    ] {
        assert_eq!(game.fail("world.mutate_components", params), code);
    }
}

#[test]
fn components_are_inserted_and_removed_whole_or_not_at_all() {
    let mut game = Game::new();
    let entity = game.spawn(Secret);
    let insert =
        |now: u32| json!({"entity": entity, "components": {SHIELD: null, HEALTH: {"now": now}}});
    assert_eq!(game.fail("world.insert_components", insert(300)), -23402);
    assert_eq!(game.call("world.insert_components", insert(30)), Value::Null);
    assert_eq!(
        game.fail(
            "world.remove_components",
            json!({"entity": entity, "components": [SHIELD, "Mana"]})
        ),
        -23402
    );
    for _ in 0..2 {
        let params = json!({"entity": entity, "components": [SHIELD, SECRET]});
        assert_eq!(game.call("world.remove_components", params), Value::Null);
    }
    assert_eq!(game.call("world.list_components", json!({"entity": entity})), json!([HEALTH]));
}

#[test]
fn the_enabled_bit_has_methods_of_its_own_and_queries_ignore_it() {
    let mut game = Game::new();
    let entity = game.spawn((Shield, Health::default()));
    assert_eq!(game.call("ecs.get_enabled", json!({"entity": entity, "component": SHIELD})), true);
    game.call("ecs.set_enabled", json!({"entity": entity, "component": SHIELD, "enabled": false}));
    assert_eq!(game.world.is_enabled::<Shield>(Entity::from_bits(entity)), Some(false));
    assert_eq!(game.call("ecs.get_enabled", json!({"entity": entity, "component": SHIELD})), false);
    assert_eq!(
        game.call("world.query", json!({"data": {"components": [SHIELD]}}))[0]["entity"],
        entity
    );
    assert_eq!(
        game.fail("ecs.get_enabled", json!({"entity": entity, "component": HEALTH})),
        -23402
    );
}
