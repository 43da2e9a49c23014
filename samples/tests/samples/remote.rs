//! `--remote`, on the samples' binaries.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, ChildStderr, Command, Stdio};

use serde_json::{Value, json};

/// A sample that serves on a free port, until it is dropped.
struct Sample {
    process: Child,
    port: u16,
    _errors: BufReader<ChildStderr>,
}

impl Sample {
    fn start(program: &str) -> Self {
        let mut command = Command::new(program);
        let mut process =
            command.args(["--headless", "--remote", "0"]).stderr(Stdio::piped()).spawn().unwrap();
        let (mut errors, mut line) =
            (BufReader::new(process.stderr.take().unwrap()), String::new());
        errors.read_line(&mut line).unwrap();
        let mut sample = Self { process, port: 0, _errors: errors };
        sample.port =
            line.trim().strip_prefix("listening on 127.0.0.1:").expect(&line).parse().unwrap();
        sample
    }

    #[track_caller]
    fn call(&self, method: &str, params: Value) -> Value {
        let body =
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string();
        let (mut stream, mut reply) =
            (TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).unwrap(), String::new());
        let head = "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json";
        write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        let json: Value = serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap();
        json.get("result").expect(&reply).clone()
    }
}

impl Drop for Sample {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn scene_offers_its_authoring_type_and_every_component_can_be_read() {
    let scene = Sample::start(env!("CARGO_BIN_EXE_scene"));
    let schema = scene.call("registry.schema", Value::Null);
    assert_eq!(
        schema["samples::rotation::RotationSpeedAuthoring"]["reflectTypes"],
        json!(["Component"])
    );
    let rows = scene.call("world.query", json!({"data": {}}));
    assert!(rows.as_array().unwrap().len() >= 30);
    for row in rows.as_array().unwrap() {
        let names = scene.call("world.list_components", json!({"entity": row["entity"]}));
        let read = scene
            .call("world.get_components", json!({"entity": row["entity"], "components": names}));
        assert_eq!(read["errors"], json!({}));
    }
}

#[test]
fn a_sample_keeps_running_and_its_frames_see_an_edit() {
    for program in [
        env!("CARGO_BIN_EXE_job_entity"),
        #[cfg(feature = "ggrs")]
        env!("CARGO_BIN_EXE_rollback"),
    ] {
        let sample = Sample::start(program);
        let query = json!({"data": {"components": ["LocalTransform"]}});
        let first = sample.call("world.query", query.clone());
        assert!(
            (0..1000).any(|_| sample.call("world.query", query.clone()) != first),
            "{program} stands still"
        );
    }
    let sample = Sample::start(env!("CARGO_BIN_EXE_job_entity"));
    let pose = json!({"position": [7, 0, 0], "scale": 1, "rotation": [0, 0, 0, 1]});
    let entity = &sample
        .call("world.spawn_entity", json!({"components": {"LocalTransform": pose}}))["entity"];
    let get = json!({"entity": entity, "components": ["LocalToWorld"], "strict": true});
    assert!(
        (0..1000)
            .any(|_| sample.call("world.get_components", get.clone())["LocalToWorld"][12] == 7.0)
    );
}

#[test]
fn a_run_with_a_server_has_the_checksum_of_one_without() {
    let checksum = |more: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_job_entity"));
        let output = command.args(["--headless", "--frames", "5"]).args(more).output().unwrap();
        String::from_utf8(output.stdout).unwrap().lines().last().unwrap().to_owned()
    };
    assert_eq!(checksum(&["--remote", "0"]), checksum(&[]));
}
