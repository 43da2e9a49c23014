//! `--remote`: serves a sample's world to Blender or an inspector while it runs in real time.

use std::io::{self, Write};

use ecs_core::Error;
use ecs_reflect::Types;
use ecs_remote::Server;

use crate::cli::{self, Outcome};
use crate::cubes::Color;
use crate::live::Game;
use crate::rotation::RotationSpeed;

/// A sample's server.
#[derive(Debug)]
pub struct Remote {
    server: Server,
    /// The error of the last frame, so that one which lasts is printed once.
    fault: Option<String>,
}

impl Remote {
    /// Starts the server if `--remote` has given a port. `register` adds the sample's own types.
    pub fn start(
        port: Option<u16>,
        register: impl FnOnce(&mut Types) -> &mut Types,
    ) -> Outcome<Option<Self>> {
        let Some(port) = port else { return Ok(None) };
        let mut types = Types::new();
        register(types.register::<Color>().register::<RotationSpeed>());
        let server = Server::builder().port(port).start_in_any_build(types)?;
        _ = writeln!(io::stderr(), "listening on 127.0.0.1:{}", server.port().unwrap_or(port));
        Ok(Some(Self { server, fault: None }))
    }

    /// Answers the requests that wait.
    pub fn serve(&mut self, game: &mut Game) {
        self.server.serve_with(&mut game.timeline, game.schedule, game.world);
    }

    /// Takes what a frame has returned. A client may remove what a system needs, and that must not end the game.
    pub fn note_frame(&mut self, frame: Result<(), Error>) {
        let fault = frame.err().map(|error| error.to_string());
        if let Some(new) = fault.as_ref().filter(|_| fault != self.fault) {
            cli::report("warning", new);
        }
        self.fault = fault;
    }
}
