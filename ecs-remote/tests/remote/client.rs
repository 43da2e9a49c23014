//! A game with a server, and a client that writes HTTP by hand.

use std::io::{ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::{Duration, Instant};

use ecs_core::Timeline;
use ecs_core::prelude::*;
use ecs_reflect::Types;
use ecs_remote::{Builder, Limits, Server};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(save = "test.health")]
pub struct Health {
    pub now: u8,
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[component(enableable, save = "test.shield")]
pub struct Shield;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(save = "test.note")]
pub struct Note(pub String);

/// Not reflected.
#[derive(Component, Clone)]
pub struct Secret;

pub const HEALTH: &str = "remote::client::Health";
pub const SHIELD: &str = "remote::client::Shield";
pub const SECRET: &str = "remote::client::Secret";
pub const NAME: &str = "bevy_ecs::name::Name";
pub const CHILD_OF: &str = "bevy_ecs::hierarchy::ChildOf";

pub const HOST: &str = "Host: 127.0.0.1";
pub const JSON: &str = "Content-Type: application/json";

pub fn request(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params})
}

pub fn spawn_request() -> String {
    request("world.spawn_entity", json!({"components": {}})).to_string()
}

pub fn http(start: &str, headers: &[&str], body: &str) -> String {
    let headers = String::from_iter(headers.iter().flat_map(|header| [header, "\r\n"]));
    format!("{start} HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len())
}

pub fn post(body: &str) -> String {
    http("POST /", &[HOST, JSON], body)
}

#[derive(Debug)]
pub struct Response {
    /// Zero if the connection was closed without one.
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: String,
}

impl Response {
    #[track_caller]
    pub fn json(&self) -> Value {
        assert!(
            self.status == 200 && self.head.contains("content-type: application/json"),
            "{self:?}"
        );
        serde_json::from_str(&self.body).unwrap()
    }
}

pub struct Game {
    pub world: World,
    pub server: Server,
    pub time: Option<(Timeline, Schedule)>,
}

impl Game {
    pub fn new() -> Self {
        Self::with(Server::builder(), Types::new())
    }

    pub fn with(builder: Builder, types: Types) -> Self {
        Self {
            world: World::with_threads(1),
            server: builder.port(0).start_in_any_build(types).unwrap(),
            time: None,
        }
    }

    pub fn limited(change: impl FnOnce(&mut Limits)) -> Self {
        let mut limits = Limits::default();
        change(&mut limits);
        Self::with(Server::builder().limits(limits), Types::new())
    }

    pub fn send(&self, text: &str) -> TcpStream {
        let mut stream =
            TcpStream::connect((Ipv4Addr::LOCALHOST, self.server.port().unwrap())).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    /// Serves until `is_done`, which is told how many requests the last call has answered.
    #[track_caller]
    pub fn serve_until(&mut self, mut is_done: impl FnMut(usize) -> bool) {
        let start = Instant::now();
        while !is_done(match &mut self.time {
            Some((timeline, schedule)) => {
                self.server.serve_with(timeline, schedule, &mut self.world)
            }
            None => self.server.serve(&mut self.world),
        }) {
            assert!(start.elapsed() < Duration::from_secs(120), "it hangs");
            std::thread::sleep(Duration::from_micros(200));
        }
    }

    /// Serves until the connection is closed.
    #[track_caller]
    pub fn receive(&mut self, mut stream: TcpStream) -> Response {
        let mut bytes = Vec::new();
        stream.set_nonblocking(true).unwrap();
        self.serve_until(|_| {
            !stream.read_to_end(&mut bytes).is_err_and(|it| it.kind() == ErrorKind::WouldBlock)
        });
        let text = String::from_utf8(bytes).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap_or_default();
        let status = head.get(9..12).map_or(0, |status| status.parse().unwrap());
        Response { status, head: head.to_lowercase(), body: body.to_owned() }
    }

    #[track_caller]
    pub fn exchange(&mut self, text: &str) -> Response {
        self.receive(self.send(text))
    }

    #[track_caller]
    pub fn rpc(&mut self, body: &Value) -> Value {
        self.exchange(&post(&body.to_string())).json()
    }

    /// The result of a method.
    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let reply = self.rpc(&request(method, params));
        assert_eq!(reply, json!({"jsonrpc": "2.0", "id": 7, "result": reply["result"]}));
        reply["result"].clone()
    }

    /// The code of its error, which must leave the checksum as it was.
    #[track_caller]
    pub fn fail(&mut self, method: &str, params: Value) -> i64 {
        let (before, reply) = (self.world.checksum(), self.rpc(&request(method, params)));
        assert!(reply.get("result").is_none() && reply["error"]["message"].is_string(), "{reply}");
        assert_eq!(self.world.checksum(), before);
        reply["error"]["code"].as_i64().unwrap()
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> u64 {
        self.world.spawn(bundle).to_bits()
    }

    /// The id of an entity that is gone.
    pub fn dead(&mut self) -> u64 {
        let entity = self.world.spawn(());
        self.world.despawn(entity).unwrap();
        entity.to_bits()
    }
}
