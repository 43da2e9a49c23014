//! What keeps web pages out. Each request goes to the test's own server, whatever its headers say.

use ecs_reflect::Types;
use ecs_remote::Server;

use crate::client::*;

/// The status of a request to spawn, which must do so only if that is 200.
#[track_caller]
fn status(game: &mut Game, start: &str, headers: &[&str]) -> u16 {
    let (before, response) =
        (game.world.len(), game.exchange(&http(start, headers, &spawn_request())));
    assert_eq!(game.world.len() - before, usize::from(response.status == 200));
    assert!(!response.head.contains("access-control"), "{response:?}");
    response.status
}

#[test]
fn the_host_must_be_given_once_and_be_loopback() {
    let mut game = Game::new();
    for host in ["127.0.0.1", "127.0.0.1:1", "localhost", "LocalHost:15702", "[::1]", "[::1]:80"] {
        assert_eq!(status(&mut game, "POST /", &[&format!("Host: {host}"), JSON]), 200, "{host}");
    }
    for host in [
        "localhost.example.com",
        "127.0.0.1.example.com",
        "example.com",
        "localhost:1@example.com",
        "localhost:x",
        "::1",
        "",
    ] {
        assert_eq!(status(&mut game, "POST /", &[&format!("Host: {host}"), JSON]), 403, "{host}");
    }
    assert_eq!(status(&mut game, "POST /", &[JSON]), 403);
    assert_eq!(status(&mut game, "POST /", &[HOST, HOST, JSON]), 403);
}

#[test]
fn only_a_listed_origin_is_served_or_sent_cors_headers() {
    let mut game =
        Game::with(Server::builder().allow_origin("http://localhost:5173"), Types::new());
    for origin in [
        "Origin: null",
        "Origin: http://localhost",
        "Origin: http://localhost:5173.example.com",
        "Origin:",
    ] {
        assert_eq!(status(&mut game, "POST /", &[HOST, JSON, origin]), 403);
        assert_eq!(status(&mut game, "OPTIONS /", &[HOST, origin]), 403);
    }
    for (start, expected) in [("OPTIONS /", 204), ("POST /", 200)] {
        let response = game.exchange(&http(
            start,
            &[HOST, JSON, "Origin: http://localhost:5173"],
            &spawn_request(),
        ));
        assert_eq!(response.status, expected);
        assert!(response.head.contains("access-control-allow-origin: http://localhost:5173"));
    }
    assert_eq!(game.world.len(), 1);
    for bad in ["*", "localhost:5173", "http://localhost:5173/"] {
        let error = Server::builder()
            .port(0)
            .allow_origin(bad)
            .start_in_any_build(Types::new())
            .unwrap_err();
        assert!(error.to_string().contains(bad), "{error}");
    }
}

#[test]
fn only_json_by_post_to_the_root_is_served() {
    let mut game = Game::new();
    assert_eq!(
        status(&mut game, "POST /", &[HOST, "Content-Type: Application/JSON; charset=UTF-8"]),
        200
    );
    for ty in [
        "text/plain",
        "application/x-www-form-urlencoded",
        "application/jsonp",
        "text/plain; application/json",
    ] {
        assert_eq!(
            status(&mut game, "POST /", &[HOST, &format!("Content-Type: {ty}")]),
            415,
            "{ty}"
        );
    }
    assert_eq!(status(&mut game, "POST /", &[HOST]), 415);
    for start in ["GET /", "PUT /", "OPTIONS /"] {
        assert_eq!(status(&mut game, start, &[HOST, JSON]), 405);
    }
    assert_eq!(status(&mut game, "POST /other", &[HOST, JSON]), 404);
}
