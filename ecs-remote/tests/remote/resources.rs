//! The methods on resources and singletons.

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::client::*;

#[derive(Resource, Clone, Serialize, Deserialize)]
#[resource(save = "test.wind")]
struct Wind {
    speed: u8,
}

const WIND: &str = "remote::resources::Wind";

#[test]
fn resources_and_singletons_are_listed_read_and_written() {
    let mut game = Game::new();
    game.spawn((Health { now: 1 }, Shield, Secret));
    game.call("world.insert_resources", json!({"resource": WIND, "value": {"speed": 1}}));
    assert_eq!(game.call("world.list_resources", json!(null)), json!([HEALTH, WIND]));
    for (resource, path) in [(WIND, "speed"), (HEALTH, "now")] {
        game.call(
            "world.mutate_resources",
            json!({"resource": resource, "path": path, "value": 9}),
        );
        assert_eq!(
            game.call("world.get_resources", json!({"resource": resource})),
            json!({"value": {path: 9}})
        );
    }
    assert_eq!(game.world.resource::<Wind>().unwrap().speed, 9);
}

#[test]
fn a_bad_resource_and_an_absent_one_have_their_codes() {
    let mut game = Game::new();
    assert_eq!(game.fail("world.get_resources", json!({"resource": "Rain"})), -23501);
    assert_eq!(game.fail("world.insert_resources", json!({"resource": WIND, "value": 1})), -23501);
    assert_eq!(game.fail("world.get_resources", json!({"resource": WIND})), -23502);
    assert_eq!(
        game.fail("world.mutate_resources", json!({"resource": HEALTH, "path": "now", "value": 1})),
        -23502
    );
}
