//! Starting and stopping, and when requests touch the world.

use std::io::{ErrorKind, Read};
use std::net::Shutdown;
use std::time::Duration;

use ecs_core::prelude::*;
use ecs_reflect::Types;
use ecs_remote::Server;
use serde_json::{Value, json};

use crate::client::*;

#[test]
fn a_port_in_use_is_an_error() {
    let game = Game::new();
    let port = game.server.port().unwrap();
    let error = Server::builder().port(port).start_in_any_build(Types::new()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::AddrInUse);
    assert!(error.to_string().contains(&format!("127.0.0.1:{port}")), "{error}");
}

#[test]
fn start_listens_only_in_a_build_with_debug_assertions() {
    let mut server = Server::builder().port(0).start(Types::new()).unwrap();
    assert_eq!(
        (server.port().is_some(), server.serve(&mut World::new())),
        (cfg!(debug_assertions), 0)
    );
}

#[test]
fn dropping_the_server_closes_its_connections_and_frees_the_port() {
    let mut game = Game::limited(|it| it.timeout = Duration::MAX);
    let (port, idle) = (game.server.port().unwrap(), game.send("POST"));
    game.call("rpc.discover", Value::Null);
    let waiting = game.send(&post(&spawn_request()));
    drop(game.server);
    assert_eq!(
        Server::builder().port(port).start_in_any_build(Types::new()).unwrap().port(),
        Some(port)
    );
    for mut stream in [idle, waiting] {
        assert!(matches!(stream.read(&mut [0]), Ok(0) | Err(_)));
    }
    assert!(game.world.is_empty());
}

#[test]
fn a_request_waits_for_the_call_and_its_reply_follows_its_effect() {
    let mut game = Game::new();
    let mut stream = game.send(&post(&spawn_request()));
    stream.shutdown(Shutdown::Write).unwrap();
    stream.set_read_timeout(Some(Duration::from_millis(50))).unwrap();
    assert!(stream.read(&mut [0]).is_err() && game.world.is_empty());
    game.serve_until(|served| served == 1);
    let entity = game.world.entities().next().unwrap();
    assert_eq!(game.receive(stream).json()["result"], json!({"entity": entity.to_bits()}));
}

#[test]
fn one_call_serves_all_that_wait_up_to_its_budget() {
    let batch = post(&format!("[{}]", vec![spawn_request(); 50].join(",")));
    for (budget, expected) in [(Duration::MAX, vec![50]), (Duration::ZERO, vec![1; 50])] {
        let (mut game, mut counts) = (Game::limited(|it| it.budget = budget), Vec::new());
        let stream = game.send(&batch);
        game.serve_until(|served| {
            counts.extend(Some(served).filter(|&served| served > 0));
            counts.iter().sum::<usize>() == 50
        });
        assert_eq!((counts, game.receive(stream).json().as_array().unwrap().len()), (expected, 50));
    }
}

#[test]
fn a_run_that_is_only_read_is_the_same_as_one_without_a_server() {
    #[system(parallel, filter = Changed<Note>)]
    fn heal(health: &mut Health) {
        health.now += 1;
    }

    let [plain, watched] = [false, true].map(|reads| {
        let (mut game, mut schedule) = (Game::new(), Schedule::new());
        game.spawn((Health::default(), Note("hi".into()), Shield));
        schedule.add(HealSystem);
        for _ in 0..5 {
            schedule.update(&mut game.world, 0.1).unwrap();
            if reads {
                game.call("world.query", json!({"data": {"option": "all"}}));
                game.call("world.get_resources", json!({"resource": "Note"}));
                game.call("world.list_resources", Value::Null);
            }
        }
        (game.world.checksum(), game.world.version(), game.world.single::<Health>().unwrap().now)
    });
    assert_eq!((watched, plain.2), (plain, 1));
}
