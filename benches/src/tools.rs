//! What a frame pays for a server that nobody calls, and for being recorded.

use std::time::Instant;

use ecs_core::{RecordOptions, Timeline};
use ecs_reflect::Types;
use ecs_remote::Server;

use crate::markdown::{self, figure, percent};
use crate::ours::{self, Game};
use crate::race::{self, Mismatch};
use crate::rows::{self, Effort};
use crate::work::{Checksum, DT};

/// A game, and the seconds of its frames and of its calls to the server.
struct Run {
    game: Game,
    timeline: Timeline,
    server: Option<Server>,
    frames: f64,
    serving: f64,
}

impl Run {
    fn play(&mut self, frames: u32) {
        let Self { game: Game { world, schedule }, timeline, server, .. } = self;
        for _ in 0..frames {
            let start = Instant::now();
            timeline.update(schedule, world, DT).unwrap();
            let between = Instant::now();
            server.iter_mut().for_each(|server| _ = server.serve_with(timeline, schedule, world));
            self.frames += (between - start).as_secs_f64();
            self.serving += between.elapsed().as_secs_f64();
        }
    }
}

/// Three equal games take short turns. The costs come in bursts, so these are means and not medians.
pub fn costs(effort: Effort) -> Result<String, Mismatch> {
    let mut lines = Vec::new();
    type Make = fn(usize, usize) -> Game;
    let games: [(_, Make); 2] =
        [("frame_large", ours::units::game::<false>), ("cubes_frame", ours::cubes::game)];
    for (row, game) in games {
        let mut runs = [(false, false), (true, false), (false, true)].map(|(serves, records)| {
            let (mut game, mut timeline) =
                (game(2, effort.size(rows::find(row).size)), Timeline::new());
            (0..race::WARM_UP_ROUNDS).for_each(|_| game.frame());
            if records {
                timeline
                    .record(&mut game.schedule, &mut game.world, RecordOptions::default())
                    .unwrap();
            }
            let server =
                serves.then(|| Server::builder().port(0).start_in_any_build(Types::new()).unwrap());
            Run { game, timeline, server, frames: 0.0, serving: 0.0 }
        });
        let (rounds, turn) = (effort.pick(120, 3), effort.pick(40, 2));
        for round in 0..rounds {
            (0..3).for_each(|nth| runs[(round + nth) % 3].play(turn));
        }
        race::compare(
            row,
            runs.iter()
                .zip(0..)
                .map(|(run, nth)| {
                    (format!("run {nth}"), Checksum::of_total(run.game.world.checksum()))
                })
                .collect(),
        )?;
        let ([plain, served, recorded], frames) = (&runs, rounds as f64 * f64::from(turn));
        let history = recorded.timeline.history().unwrap();
        lines.push([
            format!("`{row}`"),
            plain.game.world.len().to_string(),
            figure(1e3 * plain.frames / frames),
            format!("{:.3}%", 100.0 * served.serving / served.frames),
            percent(served.frames / plain.frames - 1.0),
            percent(recorded.frames / plain.frames - 1.0),
            (history.last - history.first).to_string(),
        ]);
    }
    Ok(markdown::table(
        "The mean frame on two threads, and what the tools add to it:",
        [
            "Game",
            "Entities",
            "Frame in ms",
            "An idle `serve`",
            "The frame beside that server",
            "Recording",
            "Frames kept",
        ],
        lines,
    ))
}
