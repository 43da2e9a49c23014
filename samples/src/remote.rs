//! `--remote`: serves a sample's world to Blender or an inspector while it runs in real time.

use std::io::{self, Write};

use ecs_core::{Error, Schedule, World};
use ecs_reflect::Types;
use ecs_remote::Server;

use crate::cli::{self, Outcome, RunArgs};
use crate::cubes::Color;
use crate::frames::{self, Stopwatch, Timing};
use crate::rotation::RotationSpeed;

/// A sample's server.
#[derive(Debug)]
pub struct Remote {
    server: Server,
    /// The error of the last frame, so that one which lasts is printed once.
    fault: Option<String>,
}

impl Remote {
    /// Starts the server if `--remote` asks for it. `register` adds the sample's own types.
    pub fn start(
        args: &RunArgs,
        register: impl FnOnce(&mut Types) -> &mut Types,
    ) -> Outcome<Option<Self>> {
        let Some(port) = args.remote else { return Ok(None) };
        let mut types = Types::new();
        register(types.register::<Color>().register::<RotationSpeed>());
        let server = Server::builder().port(port).start_in_any_build(types)?;
        _ = writeln!(io::stderr(), "listening on 127.0.0.1:{}", server.port().unwrap_or(port));
        Ok(Some(Self { server, fault: None }))
    }

    /// Answers the requests that wait.
    pub fn serve(&mut self, world: &mut World) {
        self.server.serve(world);
    }

    /// Takes what a frame has returned. A client may remove what a system needs, and that must not end the game.
    pub fn note_frame(&mut self, frame: Result<(), Error>) {
        let fault = frame.err().map(|error| error.to_string());
        if let Some(new) = fault.as_ref().filter(|_| fault != self.fault) {
            cli::report("warning", new);
        }
        self.fault = fault;
    }

    /// As [`frames::run_in_real_time`], with the requests served after each frame.
    pub fn run(
        self,
        schedule: &mut Schedule,
        world: &mut World,
        frames: Option<u32>,
        mut between: impl FnMut(&mut World),
    ) -> Timing {
        let mut stopwatch = Stopwatch::default();
        self.run_with(world, frames, |world| {
            between(world);
            stopwatch.update(schedule, world)
        });
        stopwatch.timing()
    }

    /// The same with a frame of the sample's own.
    pub fn run_with(
        mut self,
        world: &mut World,
        frames: Option<u32>,
        mut frame: impl FnMut(&mut World) -> Result<(), Error>,
    ) {
        for () in frames::in_real_time(frames) {
            self.note_frame(frame(world));
            self.serve(world);
        }
    }
}
