//! Pausing, stepping, seeking and the last writer.

use ecs_core::Timeline;
use ecs_core::prelude::*;
use serde_json::{Value, json};

use crate::client::*;

#[system(single)]
fn heal(health: &mut Health, time: Time) {
    health.now += u8::from(time.tick().is_multiple_of(4));
}

#[system(single, filter = With<Health>)]
fn bless(entity: Entity, time: Time, mut commands: Commands) {
    if time.tick() == 2 {
        commands.insert(entity, Shield);
    }
}

/// It has recorded so many frames of one entity.
fn recorded(frames: u32) -> (Game, u64) {
    let (mut game, mut schedule) = (Game::new(), Schedule::new());
    schedule.add_all((HealSystem, BlessSystem));
    game.time = Some((Timeline::new(), schedule));
    let unit = game.spawn(Health { now: 0 });
    assert_eq!(
        game.fail("ecs.history", Value::Null),
        -23601,
        "recording is off until it is asked for"
    );
    game.call("ecs.record", json!({"every": 3}));
    assert_eq!(
        game.call("ecs.step_frame", json!({"count": frames})),
        json!({"tick": frames, "paused": true})
    );
    (game, unit)
}

fn health(game: &mut Game, unit: u64) -> Value {
    game.call(
        "world.get_components",
        json!({"entity": unit, "components": [HEALTH], "strict": true}),
    )[HEALTH]["now"]
        .clone()
}

fn set(unit: u64, now: u8) -> Value {
    json!({"entity": unit, "component": HEALTH, "path": "now", "value": now})
}

fn runs_a_frame(game: &mut Game) -> bool {
    let (timeline, schedule) = game.time.as_mut().unwrap();
    timeline.update(schedule, &mut game.world, 0.01).unwrap()
}

#[test]
fn a_client_pauses_and_resumes() {
    let (mut game, _) = recorded(1);
    assert_eq!(game.call("ecs.resume", json!({})), json!({"tick": 1, "paused": false}));
    assert!(runs_a_frame(&mut game));
    assert_eq!(game.call("ecs.pause", Value::Null), json!({"tick": 2, "paused": true}));
    assert!(!runs_a_frame(&mut game));
}

#[test]
fn between_the_steps_of_a_frame_reads_work_and_writes_and_seeks_do_not() {
    let (mut game, unit) = recorded(3);
    let step = json!({"name": "heal", "kind": "system", "skipped": false, "tick": 4, "group_tick": null, "next": "bless"});
    assert_eq!(game.call("ecs.step_system", Value::Null), step);
    assert_eq!(health(&mut game, unit), 1);
    assert_eq!(game.fail("world.mutate_components", set(unit, 9)), -23601);
    assert_eq!(game.fail("ecs.seek", json!({"tick": 1})), -23601);
    assert_eq!(game.call("ecs.step_frame", Value::Null)["tick"], 4);
    game.call("world.mutate_components", set(unit, 9));
}

#[test]
fn edits_are_replayed_and_one_in_the_past_drops_what_came_later() {
    let (mut game, unit) = recorded(4);
    game.call("world.mutate_components", set(unit, 50));
    let made =
        game.call("world.spawn_entity", json!({"components": {HEALTH: {"now": 100}}}))["entity"]
            .as_u64()
            .unwrap();
    game.call("ecs.step_frame", json!({"count": 6}));
    let checksum = game.world.checksum();
    game.call("ecs.seek", json!({"tick": 2}));
    assert_eq!(
        game.call("ecs.history", Value::Null),
        json!({"first": 0, "last": 10, "current": 2})
    );
    assert_eq!(game.fail("ecs.seek", json!({"tick": 11})), -23601);
    game.call("ecs.step_frame", json!({"count": 3}));
    assert_eq!([unit, made].map(|it| health(&mut game, it)), [50, 100]);
    game.call("ecs.step_frame", json!({"count": 5}));
    assert_eq!(game.world.checksum(), checksum);

    game.call("ecs.seek", json!({"tick": 3}));
    assert_eq!(game.fail("world.mutate_components", set(made, 1)), -23401);
    assert_eq!(game.call("ecs.history", Value::Null)["last"], 10);
    game.call("world.mutate_components", set(unit, 7));
    assert_eq!(game.call("ecs.history", Value::Null)["last"], 3);
}

#[test]
fn the_last_writer_is_a_system_a_command_or_a_client() {
    let (mut game, unit) = recorded(1);
    let ask =
        |component: &str, path: &str| json!({"entity": unit, "component": component, "path": path});
    assert_eq!(
        game.call("ecs.last_writer", ask(HEALTH, "now")),
        json!({"change": "none", "first": 0})
    );
    game.call("ecs.step_frame", json!({"count": 9}));
    let by_system = json!({"change": "written", "tick": 8, "by": "heal", "system": "heal", "point": null, "before": 1, "after": 2});
    assert_eq!(game.call("ecs.last_writer", ask(HEALTH, "now")), by_system);
    let by_command = game.call("ecs.last_writer", ask(SHIELD, ""));
    assert_eq!([&by_command["change"], &by_command["by"]], ["inserted", "bless at EndSimulation"]);

    game.call("ecs.set_enabled", json!({"entity": unit, "component": SHIELD, "enabled": false}));
    let by_client = game.call("ecs.last_writer", ask(SHIELD, ""));
    assert_eq!([&by_client["change"], &by_client["by"]], ["disabled", "remote"]);
    game.call("world.despawn_entity", json!({"entity": unit}));
    let last = game.call("ecs.last_writer", ask(HEALTH, ""));
    assert_eq!(
        (&last["change"], &last["before"], &last["after"]),
        (&json!("removed"), &json!({"now": 2}), &Value::Null)
    );
}

#[test]
fn bad_requests_change_nothing() {
    let (mut game, unit) = recorded(5);
    let cases = [
        ("ecs.last_writer", json!({"entity": unit, "component": HEALTH, "path": "nwo"}), -23402),
        ("ecs.last_writer", json!({"entity": unit, "component": "Helth"}), -23402),
        ("ecs.last_writer", json!({"entity": unit + 1, "component": HEALTH}), -23401),
        ("ecs.step_frame", json!({"count": 1_000_000}), -32602),
        ("ecs.step_frame", json!({"count": -1}), -32602),
        ("ecs.seek", json!({}), -32602),
        ("ecs.record", json!({"budget": 1}), -23601),
        ("ecs.record", json!({"budget": 1_u64 << 40}), -32602),
    ];
    for (method, params, code) in cases {
        assert_eq!(game.fail(method, params.clone()), code, "{method} {params}");
    }
    assert_eq!(game.call("ecs.history", Value::Null), json!({"first": 0, "last": 5, "current": 5}));
    assert_eq!(Game::new().fail("ecs.pause", Value::Null), -23601);
}
