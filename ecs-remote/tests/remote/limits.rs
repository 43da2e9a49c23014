//! Requests that are too large, and clients that are too slow or too many.

use std::io::Write;
use std::time::Duration;

use ecs_reflect::Types;
use ecs_remote::{Limits, Server};
use serde_json::{Value, json};

use crate::client::*;

#[test]
fn headers_past_the_limit_are_refused() {
    let with_head_of = |size: usize| {
        let bare =
            http("POST /", &[HOST, JSON, "X: "], &spawn_request()).len() - spawn_request().len();
        http("POST /", &[HOST, JSON, &format!("X: {}", "x".repeat(size - bare))], &spawn_request())
    };
    let mut game = Game::new();
    assert_eq!(
        [16_385, 100_000, 16_384].map(|size| game.exchange(&with_head_of(size)).status),
        [431, 431, 200]
    );
    assert_eq!(game.world.len(), 1);
    assert_eq!(Game::limited(|it| it.header_bytes = 200).exchange(&with_head_of(201)).status, 431);
    assert_eq!(
        Game::limited(|it| it.header_bytes = 1 << 20).exchange(&with_head_of(100_000)).status,
        200
    );
}

#[test]
fn a_body_past_the_limit_is_refused_before_it_has_all_come() {
    let mut game = Game::new();
    let padded = |size: usize| spawn_request() + &" ".repeat(size - spawn_request().len());
    let too_large = post(&padded((4 << 20) + 1));
    assert_eq!(game.exchange(&too_large[..1000]).status, 413);
    assert_eq!(game.exchange(&post(&padded(4 << 20))).status, 200);

    let mut game = Game::limited(|it| it.body_bytes = 200);
    let chunked = |parts: &[&str]| {
        let chunks =
            String::from_iter(parts.iter().map(|it| format!("{:x}\r\n{it}\r\n", it.len())));
        format!("POST / HTTP/1.1\r\n{HOST}\r\n{JSON}\r\nTransfer-Encoding: chunked\r\n\r\n{chunks}")
    };
    assert_eq!(game.exchange(&chunked(&[&padded(200), " "])).status, 413);
    assert!(game.world.is_empty());
    assert_eq!(game.exchange(&chunked(&[&padded(199), " ", ""])).status, 200);
}

#[test]
fn a_batch_or_a_list_past_the_limit_is_refused_whole() {
    let mut game = Game::new();
    let batch =
        |count| Value::from(vec![request("world.spawn_entity", json!({"components": {}})); count]);
    assert_eq!((&game.rpc(&batch(1001))["error"]["code"], game.world.len()), (&json!(-32600), 0));
    assert_eq!((game.rpc(&batch(1000)).as_array().unwrap().len(), game.world.len()), (1000, 1000));
    assert_eq!(game.fail("world.query", json!({"data": {"has": vec![HEALTH; 1001]}})), -32602);
}

#[test]
fn a_batch_of_heavy_queries_stops_at_the_limit_of_a_reply() {
    let mut game = Game::limited(|it| it.reply_bytes = 25_000);
    game.spawn(Note("x".repeat(10_000)));
    let query = request("world.query", json!({"data": {"components": ["Note"]}}));
    let mut batch = vec![query; 100];
    batch.push(request("world.spawn_entity", json!({"components": {}})));
    let replies = game.rpc(&batch.into());
    let answered =
        Vec::from_iter(replies.as_array().unwrap().iter().map(|it| it["error"]["code"] != -32603));
    assert_eq!(
        (answered.len(), &answered[..2], answered[2..].contains(&true)),
        (101, &[true; 2][..], false)
    );
    assert_eq!(game.world.len(), 1);
}

#[test]
fn a_client_that_stalls_holds_up_no_other_and_is_cut_off() {
    let whole = post(&spawn_request());
    let (mut game, parts) = (Game::new(), ["", &whole[..20], &whole[..whole.len() - 1]]);
    let _stalled = parts.map(|part| game.send(part));
    assert_eq!(game.call("world.list_resources", Value::Null), json!([]));

    let mut game = Game::limited(|it| it.timeout = Duration::from_millis(200));
    let stalled = parts.map(|part| game.send(part));
    let [silent, in_head, in_body] = stalled.map(|stream| game.receive(stream).status);
    assert!(silent == 0 && in_head == 0 && matches!(in_body, 0 | 408) && game.world.is_empty());
}

#[test]
fn a_client_that_never_reads_its_reply_loses_its_place() {
    let mut game = Game::limited(|it| (it.connections, it.timeout) = (1, Duration::from_secs(1)));
    game.spawn(Note("x".repeat(30 << 20)));
    let deaf =
        game.send(&post(&request("world.query", json!({"data": {"option": "all"}})).to_string()));
    game.serve_until(|served| served == 1);
    assert_eq!(game.exchange(&post(&spawn_request())).status, 200);
    assert!(game.receive(deaf).body.len() < 30 << 20);
}

#[test]
fn replies_that_nobody_reads_do_not_pile_up() {
    let mut game = Game::limited(|it| (it.reply_bytes, it.timeout) = (20 << 20, Duration::MAX));
    game.spawn(Note("x".repeat(20 << 20)));
    let deaf =
        game.send(&post(&request("world.get_resources", json!({"resource": "Note"})).to_string()));
    game.serve_until(|served| served == 1);
    let (next, mut calls) = (game.send(&post(&spawn_request())), 0..200);
    game.serve_until(|_| calls.next().is_none());
    assert_eq!(game.world.len(), 1, "no request is served meanwhile");
    drop(deaf);
    assert_eq!((game.receive(next).status, game.world.len()), (200, 2));
}

#[test]
fn connections_past_the_limit_wait_their_turn() {
    let (mut game, whole) = (
        Game::limited(|it| (it.connections, it.timeout) = (1, Duration::MAX)),
        post(&spawn_request()),
    );
    let (mut first, second, mut calls) = (game.send(&whole[..20]), game.send(&whole), 0..200);
    game.serve_until(|_| calls.next().is_none());
    assert!(game.world.is_empty());
    first.write_all(&whole.as_bytes()[20..]).unwrap();
    assert_eq!([first, second].map(|stream| game.receive(stream).status), [200; 2]);
}

#[test]
fn a_tree_of_2000_entities_loads_with_a_connection_for_each() {
    // As many as the lowest usual limits on open files and waiting connections allow.
    const AT_ONCE: usize = 125;
    let mut game = Game::new();
    game.world.spawn_batch((0..2000).map(|_| Shield));
    let rows = game.call("world.query", json!({"data": {"option": [NAME, CHILD_OF]}}));
    assert_eq!(rows.as_array().unwrap().len(), 2000);
    for rows in rows.as_array().unwrap().chunks(AT_ONCE) {
        let list = |row: &Value| {
            request("world.list_components", json!({"entity": row["entity"]})).to_string()
        };
        let streams = Vec::from_iter(rows.iter().map(|row| game.send(&post(&list(row)))));
        streams
            .into_iter()
            .for_each(|it| assert_eq!(game.receive(it).json()["result"], json!([SHIELD])));
    }
}

#[test]
fn a_limit_of_zero_is_an_error_at_the_start() {
    let mut limits = Limits::default();
    limits.connections = 0;
    let error =
        Server::builder().port(0).limits(limits).start_in_any_build(Types::new()).unwrap_err();
    assert!(error.to_string().contains("`connections`"), "{error}");
}
