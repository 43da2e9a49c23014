//! The command line of `colony`, and the ways to run it without a window.

mod script;
#[cfg(feature = "window")]
mod window;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use colony::halls::Hall;
use colony::{Colony, Player, Team};
use ecs_core::prelude::*;
use samples::cli::{self, Outcome, count};
use samples::remote::Remote;

/// Two colonies gather, build and fight. Only --ticks, --units and --seed change the checksum.
#[derive(Parser)]
struct Args {
    /// Run until this tick; there are 60 a second [default: 3600, or in a window until it is closed]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    ticks: Option<u64>,
    /// The people of both colonies together [default: 1200]
    #[arg(long, value_name = "N", value_parser = count(1_000_000), allow_negative_numbers = true)]
    units: Option<usize>,
    /// Decides all that is left to chance [default: 1]
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    seed: Option<u64>,
    /// Threads to run jobs on, the main one included [default: one per core]
    #[arg(long, value_name = "N", value_parser = count(World::MAX_THREADS), allow_negative_numbers = true)]
    threads: Option<usize>,
    /// Frames drawn for each simulated second, without a window
    #[arg(long, value_name = "F", default_value_t = 60.0, value_parser = frame_rate, allow_negative_numbers = true)]
    fps: f32,
    /// Let a script select units, strike sparks and open the pause menu
    #[arg(long, value_name = "SEED", allow_negative_numbers = true)]
    clicks: Option<u64>,
    /// Save the game at this tick, and go on
    #[arg(long, value_name = "T", requires = "save", allow_negative_numbers = true)]
    save_at: Option<u64>,
    /// Where to save it [default tick: the last]
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Go on with a saved game
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// Play each tick again under other conditions, and report any difference
    #[arg(long)]
    sync_test: bool,
    /// Print where the time went
    #[arg(long)]
    timings: bool,
    /// Run in real time until stopped, and serve the world to other programs at this port of 127.0.0.1
    #[arg(long, value_name = "PORT", conflicts_with_all = ["sync_test", "save_at"])]
    remote: Option<u16>,
    /// Open no window. Only a build with `--features window` opens one
    #[arg(long)]
    headless: bool,
}

fn frame_rate(text: &str) -> Result<f32, &'static str> {
    text.parse()
        .ok()
        .filter(|fps| (0.01..=10_000.0).contains(fps))
        .ok_or("it must be a number from 0.01 to 10000")
}

struct Game {
    world: World,
    schedule: Schedule,
}

impl Game {
    fn new(args: &Args) -> Outcome<Self> {
        let (mut world, mut schedule) =
            (args.threads.map_or_else(World::new, World::with_threads), Schedule::new());
        let settings = |or: Colony| Colony {
            units: args.units.map_or(or.units, |units| units as u32),
            seed: args.seed.unwrap_or(or.seed),
        };
        schedule
            .add_plugin(&mut world, settings(Colony { units: 1200, seed: 1 }))?
            .add_plugin(&mut world, Player)?;
        if let Some(seed) = args.clicks {
            schedule.add(script::Script::new(seed));
        }
        if args.sync_test {
            schedule.drive::<FixedStep>();
        }
        if let Some(file) = &args.resume {
            schedule.resume_file(&mut world, file)?;
            let saved = *world.resource::<Colony>()?;
            if settings(saved) != saved {
                let Colony { units, seed } = saved;
                return Err(format!(
                    "{} is a game with --units {units} --seed {seed}",
                    file.display()
                )
                .into());
            }
        }
        schedule.set_timing(args.timings);
        Ok(Self { world, schedule })
    }

    fn tick(&self) -> u64 {
        self.schedule.time_of::<FixedStep>().tick()
    }

    fn run_until(&mut self, end: u64, args: &Args) -> Outcome {
        let (ticks, delta) = (end - self.tick(), args.fps.recip());
        self.schedule.set_last_tick::<FixedStep>(Some(end)).update(&mut self.world, 0.0)?;
        if args.sync_test {
            let report =
                self.schedule.sync_test(&mut self.world, ticks, |schedule, world, _| {
                    // The script may have paused the game.
                    while !schedule.tick::<FixedStep>(world)? {
                        schedule.update(world, delta)?;
                    }
                    schedule.update(world, delta)
                })?;
            return report.save_refusal.map_or(Ok(()), |refusal| Err(refusal.into()));
        }
        let (first, progress) = (self.tick(), samples::frames::progress("ticks", ticks));
        while self.tick() < end {
            self.schedule.update(&mut self.world, delta)?;
            progress.set_position(self.tick() - first);
        }
        Ok(())
    }

    fn run(&mut self, args: &Args) -> Outcome {
        let has_window = cfg!(feature = "window")
            && !(args.headless || args.sync_test || args.save_at.is_some());
        let is_live = has_window || args.remote.is_some();
        let (now, end) = (self.tick(), args.ticks.unwrap_or(if is_live { u64::MAX } else { 3600 }));
        let save_at = args.save_at.unwrap_or(end);
        if end < now {
            return Err(format!("--ticks is {end}, but the save is at tick {now} already").into());
        } else if !(now..=end).contains(&save_at) {
            return Err(format!(
                "--save-at is {save_at}, but this run has the ticks {now} to {end}"
            )
            .into());
        }
        if is_live {
            self.play(end, has_window, args)?;
        } else {
            self.run_until(save_at, args)?;
        }
        if let Some(file) = &args.save {
            self.schedule.save(&mut self.world)?.write_file(file)?;
        }
        if is_live { Ok(()) } else { self.run_until(end, args) }
    }

    /// Runs in real time.
    fn play(&mut self, end: u64, _has_window: bool, args: &Args) -> Outcome {
        let Self { world, schedule } = self;
        let remote = Remote::start(args.remote, |types| types)?;
        schedule.set_last_tick::<FixedStep>(Some(end));
        #[cfg(feature = "window")]
        if _has_window {
            return window::run(schedule, world, end, remote);
        }
        let game = samples::live::Game::new(schedule, world);
        game.run_until(
            |game| game.schedule.time_of::<FixedStep>().tick() >= end,
            remote,
            |_| Ok(()),
        )?;
        Ok(schedule.update(world, 0.0)?)
    }
}

fn main() -> ExitCode {
    cli::run(|args: Args, out| {
        let mut game = Game::new(&args)?;
        let (first, start) = (game.tick(), Instant::now());
        game.run(&args)?;
        let (ticks, seconds) = (game.tick().saturating_sub(first), start.elapsed().as_secs_f64());
        if args.timings {
            writeln!(out, "{}", game.schedule.timing_table())?;
        }
        for (hall, team) in &game.world.query::<(&Hall, &Team), ()>() {
            let Hall { food, wood, workers, soldiers, rounds_won, .. } = hall;
            writeln!(
                out,
                "{team:?}: {workers} workers, {soldiers} soldiers, {food} food, {wood} wood, {rounds_won} rounds won"
            )?;
        }
        writeln!(
            out,
            "{ticks} ticks, {:.0} a second, up to tick {}",
            ticks as f64 / seconds,
            game.tick()
        )?;
        Ok(writeln!(out, "checksum {:016x}", game.world.try_checksum()?)?)
    })
}
