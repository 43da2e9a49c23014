//! Work that is long for a frame: a hundred searches in one chunk, and a task that runs beside the frames.

use std::collections::VecDeque;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use ecs_core::prelude::*;

use crate::contestant::{Contestant, Entry, OURS};
use crate::markdown::{self, figure, percent};
use crate::ours::{self, Game};
use crate::race::{self, Mismatch, WARM_UP_ROUNDS};
use crate::rows::{self, Effort};
use crate::work::Checksum;

/// The cells along one side of the maze. A search of all takes about a millisecond.
const SIDE: usize = 400;

#[derive(Default)]
struct Search {
    distances: Vec<u32>,
    open: VecDeque<usize>,
}

impl Search {
    /// The steps from a cell of the top row to the furthest that can be reached.
    fn furthest(&mut self, side: usize, start: usize) -> u32 {
        let is_wall = |cell: usize| cell >= side && cell.wrapping_mul(0x9e37_79b9) >> 13 & 7 == 0;
        self.distances.clear();
        self.distances.resize(side * side, u32::MAX);
        self.distances[start % side] = 0;
        self.open.push_back(start % side);
        let mut last = 0;
        while let Some(cell) = self.open.pop_front() {
            last = self.distances[cell];
            for next in [cell.wrapping_sub(side), cell.wrapping_sub(1), cell + 1, cell + side] {
                if self.distances.get(next) == Some(&u32::MAX) && !is_wall(next) {
                    self.distances[next] = last + 1;
                    self.open.push_back(next);
                }
            }
        }
        last
    }
}

#[derive(Component)]
struct Scout {
    side: usize,
    start: usize,
    furthest: u32,
}

#[system(parallel, no_bootstrap)]
fn by_chunk(scout: &mut Scout, mut search: PerThread<Search>) {
    scout.furthest = search.furthest(scout.side, scout.start);
}

#[system(parallel, split, no_bootstrap)]
fn by_entity(scout: &mut Scout, search: PerThread<Search>) {
    by_chunk(scout, search);
}

fn scouts(threads: usize, side: usize, system: impl ecs_core::System) -> Contestant {
    let (mut world, mut schedule) = (World::with_threads(threads), Schedule::new());
    world.spawn_batch((0..100).map(|index| Scout { side, start: 3 * index, furthest: 0 }));
    schedule.add(system);
    let checksum = |game: &mut Game| {
        let scouts = game.world.query::<&Scout, ()>();
        Checksum::exact(&Vec::from_iter(scouts.iter().map(|scout| scout.furthest as f32)))
    };
    Entry::new(OURS, format!("threads: {threads}"), Game { world, schedule })
        .run(Game::frame)
        .checksum(checksum)
}

pub fn searches(effort: Effort) -> Result<String, Mismatch> {
    let side = effort.pick(SIDE, 20);
    let mut field = [
        scouts(1, side, ByEntitySystem),
        scouts(2, side, ByChunkSystem),
        scouts(2, side, ByEntitySystem),
    ];
    let times = race::medians("searches", effort.pace(rows::find("heavy_2t").pace), &mut field)?;
    let line = |name: &str, time: f64| {
        [name.to_owned(), figure(times[0] / 1e6), figure(time / 1e6), figure(times[0] / time)]
    };
    Ok(markdown::table(
        "100 searches of a maze, by entities in one chunk. The median frame in ms:",
        ["Job", "On one", "On two", "Speed-up"],
        [line("without `split`", times[1]), line("with `split`", times[2])],
    ))
}

/// Two equal games take turns on two threads. During the turns of one, a task searches for as long as it is let.
pub fn tasks(effort: Effort) -> Result<String, Mismatch> {
    let mut lines = Vec::new();
    for (name, period) in
        [("back to back", Duration::ZERO), ("60 a second", Duration::from_secs(1) / 60)]
    {
        let (mut times, mut checksums) = ([Vec::new(), Vec::new()], Vec::new());
        let (mut searched, mut lasted) = (0, Duration::ZERO);
        for round in 0..effort.pick(12, 1) {
            for has_task in [round % 2 == 0, round % 2 == 1] {
                let mut game = ours::cubes::game(2, effort.size(rows::find("cubes_frame").size));
                (0..WARM_UP_ROUNDS).for_each(|_| game.frame());
                let (sender, count) = mpsc::channel();
                let task = has_task.then(|| {
                    game.world.tasks().spawn(u64::MAX, move |cancellation| {
                        let mut search = Search::default();
                        let starts = (0..).take_while(|_| !cancellation.is_cancelled());
                        _ = sender
                            .send(starts.filter(|&start| search.furthest(SIDE, start) > 0).count());
                    })
                });
                let began = Instant::now();
                for _ in 0..effort.pick(25, 2) {
                    let start = Instant::now();
                    game.frame();
                    times[usize::from(has_task)].push(start.elapsed().as_secs_f64());
                    thread::sleep(period.saturating_sub(start.elapsed()));
                }
                lasted += began.elapsed() * u32::from(has_task);
                drop(task);
                searched += count.recv().unwrap_or(0);
                checksums.push((format!("task: {has_task}"), crate::threads::checksum(&mut game)));
            }
        }
        race::compare(name, checksums)?;
        let [alone, beside] = times.map(|mut times| 1e3 * race::median(&mut times));
        let rate = searched as f64 / lasted.as_secs_f64();
        lines.push([
            name.to_owned(),
            figure(alone),
            figure(beside),
            percent(beside / alone - 1.0),
            format!("{rate:.0}"),
        ]);
    }
    Ok(markdown::table(
        "`cubes_frame` on two threads, alone and beside a task that never ends. The median frame in ms:",
        ["Frames", "Alone", "Beside a task", "Longer by", "The task's searches a second"],
        lines,
    ))
}
