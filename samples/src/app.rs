//! What runs a sample. The sample builds an [`App`], and [`run`] does the rest.

use std::fmt::{Debug, Write as _};
use std::process::ExitCode;

use clap::{Args, Parser};
use ecs_core::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::checksum::Checksum;
use crate::cli::{self, Outcome, RunArgs};
use crate::cubes::Color;
use crate::frames::{self, Timing};
#[cfg(feature = "window")]
use crate::window::Viewer;

/// A sample that is ready for its first frame.
pub struct App {
    /// Its entities.
    pub world: World,
    /// Its systems.
    pub schedule: Schedule,
    report: Box<dyn Fn(&mut World) -> Outcome<String>>,
    hashed: Vec<fn(&World, u64) -> u64>,
    #[cfg(feature = "window")]
    prepare_window: fn(&mut Self, &mut Viewer),
}

impl App {
    /// `report` says in a few lines what has become of the world.
    pub fn new(
        world: World,
        schedule: Schedule,
        report: impl Fn(&mut World) -> Outcome<String> + 'static,
    ) -> Self {
        Self {
            world,
            schedule,
            report: Box::new(report),
            hashed: vec![hash_all::<Color>],
            #[cfg(feature = "window")]
            prepare_window: |_, _| {},
        }
    }

    /// Makes the checksum cover every `T`, besides the world matrices and the colours.
    #[must_use]
    pub fn hashing<T: Component + Debug>(mut self) -> Self {
        self.hashed.push(hash_all::<T>);
        self
    }

    /// Has `prepare` called before the first frame, if the sample runs in a window.
    #[cfg(feature = "window")]
    #[must_use]
    pub fn in_window(self, prepare: fn(&mut Self, &mut Viewer)) -> Self {
        Self { prepare_window: prepare, ..self }
    }

    fn play(&mut self, run: RunArgs) -> Outcome<Timing> {
        #[cfg(not(target_family = "wasm"))]
        let remote = crate::remote::Remote::start(run.remote, |types| types)?;
        #[cfg(feature = "window")]
        if !run.headless {
            let mut viewer = Viewer::open()?;
            viewer.set_remote(remote);
            (self.prepare_window)(self, &mut viewer);
            return viewer.run(&mut self.schedule, &mut self.world, run.frames, |_, _| Ok(()));
        }
        #[cfg(not(target_family = "wasm"))]
        if remote.is_some() {
            let game = crate::live::Game::new(&mut self.schedule, &mut self.world);
            return Ok(game.run(run.frames, remote, |_| Ok(()))?);
        }
        Ok(frames::run(&mut self.schedule, &mut self.world, run.frames)?)
    }

    /// The sample's own account of its state.
    pub fn report(&mut self) -> Outcome<String> {
        (self.report)(&mut self.world)
    }

    /// One number for the sample's state, to compare runs by.
    pub fn checksum(&mut self) -> Checksum {
        let matrices = Checksum::of(&mut self.world).0;
        Checksum(self.hashed.iter().fold(matrices, |hash, more| more(&self.world, hash)))
    }
}

/// Hashes the `Debug` text, which tells any two floats apart and asks no more of a component.
fn hash_all<T: Component + Debug>(world: &World, mut hash: u64) -> u64 {
    let mut text = String::new();
    for entity in world.entities() {
        if let Some(value) = world.get::<T>(entity) {
            text.clear();
            write!(text, "{entity:?} {value:?}").expect("a string takes any text");
            hash = xxh3_64_with_seed(text.as_bytes(), hash);
        }
    }
    hash
}

/// The arguments of a sample that has none of its own.
#[derive(Args, Clone, Copy, Debug, Default)]
#[command(about = None, long_about = None)]
pub struct NoArgs {}

#[derive(Parser)]
struct CommandLine<A: Args> {
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    own: A,
}

/// The body of a sample's `main`. `build` gets an empty world and the sample's own arguments.
///
/// It runs the frames, then prints the sample's report, the time taken and the checksum.
pub fn run<A: Args>(build: fn(World, A) -> Outcome<App>) -> ExitCode {
    cli::run(|CommandLine { run, own }, out| {
        let mut app = build(run.world(), own)?;
        let timing = app.play(run)?;
        writeln!(out, "{}", app.report()?)?;
        if timing.frames > 0 {
            let seconds = timing.per_frame.as_secs_f64();
            let (frames, milliseconds, rate) = (timing.frames, 1e3 * seconds, seconds.recip());
            writeln!(out, "{frames} frames, {milliseconds:.3} ms each ({rate:.0} a second)")?;
        }
        Ok(writeln!(out, "{}", app.checksum())?)
    })
}
