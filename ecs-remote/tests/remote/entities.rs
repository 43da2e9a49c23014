//! Spawns, despawns, the tree, and ids that JavaScript cannot hold.

use ecs_baking::NodeName;
use ecs_core::prelude::*;
use ecs_transforms::prelude::*;
use serde_json::{Value, json};

use crate::client::*;

#[test]
fn names_and_parents_are_also_served_under_bevys_paths() {
    let mut game = Game::new();
    let top =
        game.call("world.spawn_entity", json!({"components": {NAME: "Top"}}))["entity"].clone();
    let leaf =
        game.call("world.spawn_entity", json!({"components": {CHILD_OF: top}}))["entity"].clone();
    assert_eq!(&**game.world.single::<NodeName>().unwrap(), "Top");
    assert_eq!(game.world.single::<Parent>().unwrap().0.to_bits(), top);

    let rows = game.call("world.query", json!({"data": {"option": [NAME, CHILD_OF]}}));
    let row = |entity: &Value| {
        rows.as_array().unwrap().iter().find(|it| it["entity"] == *entity).unwrap().clone()
    };
    assert_eq!(
        [&top, &leaf].map(|it| row(it)["components"].clone()),
        [json!({NAME: "Top"}), json!({CHILD_OF: top})]
    );
    let listed = game.call("world.list_components", json!({"entity": leaf}));
    assert_eq!(listed, json!([CHILD_OF, "ecs_transforms::components::Parent"]));
}

#[test]
fn reparenting_keeps_the_local_pose_and_a_despawn_takes_the_descendants() {
    let (mut game, pose) = (Game::new(), LocalTransform::from_xyz(1.0, 2.0, 3.0));
    let ([top, middle, leaf], dead) = ([(); 3].map(|()| game.spawn(pose)), game.dead());
    game.call("world.reparent_entities", json!({"entities": [middle, leaf], "parent": top}));
    game.call("world.reparent_entities", json!({"entities": [leaf], "parent": middle}));
    assert_eq!(game.world.get(Entity::from_bits(leaf)), Some(&pose));
    for (entities, parent, code) in [
        ([top, top], top, -23404),
        ([leaf, top], middle, -23404),
        ([leaf, dead], top, -23401),
        ([leaf, leaf], dead, -23401),
    ] {
        assert_eq!(
            game.fail("world.reparent_entities", json!({"entities": entities, "parent": parent})),
            code
        );
    }
    game.call("world.reparent_entities", json!({"entities": [middle]}));
    game.call("world.despawn_entity", json!({"entity": middle}));
    assert_eq!(Vec::from_iter(game.world.entities().map(Entity::to_bits)), [top]);
    assert_eq!(game.fail("world.despawn_entity", json!({"entity": leaf})), -23401);
}

#[test]
fn an_id_that_javascript_would_round_is_never_a_number() {
    let mut game = Game::new();
    let young = game.spawn(());
    while game.dead() >> 32 < (1 << 21) - 1 {}
    let text = game.call("world.spawn_entity", json!({"components": {}}))["entity"].clone();
    let old: u64 = text.as_str().unwrap().parse().unwrap();

    assert_eq!(
        game.call("world.query", json!({"data": {}})),
        json!([{"entity": young, "components": {}}])
    );
    assert_eq!(game.fail("world.despawn_entity", json!({"entity": old})), -32602);
    assert_eq!(
        game.fail(
            "world.insert_components",
            json!({"entity": young, "components": {CHILD_OF: old}})
        ),
        -32602
    );
    game.call("world.despawn_entity", json!({"entity": text}));
    assert_eq!(game.world.len(), 1);
}
