//! Shows what more threads bring us, and which part of a frame they do not speed up.

use std::iter;
use std::thread;
use std::time::Instant;

use cpu_time::ProcessTime;
use ecs_core::{MemberInfo, MemberKind};
use ecs_transforms::LocalToWorld;

use crate::contestant::{Contestant, Entry, OURS};
use crate::markdown::{self, figure, percent};
use crate::ours::{self, Game};
use crate::race::{self, Mismatch, PAUSE, WARM_UP_ROUNDS};
use crate::rows::{self, Effort};
use crate::work::Checksum;

/// What the table calls each piece of work, the row that does it, and its size if that is not the row's.
const WORK: &[(&str, &str, Option<usize>)] = &[
    ("frame, 200 units", "frame_small", Some(200)),
    ("frame_small", "frame_small", None),
    ("frame, 10,000 units", "frame_small", Some(10_000)),
    ("frame, 30,000 units", "frame_large", Some(30_000)),
    ("frame_large", "frame_large", None),
    ("pairs_moving", "pairs_moving", None),
    ("rotate", "rotate_2t", None),
    ("heavy", "heavy_2t", None),
    ("wide_moving", "wide_moving", None),
];

/// Takes the number of threads and the size.
type Build = fn(usize, usize) -> Game;

/// Whole frames, all at the size and pace of `cubes_frame`.
const GAMES: &[(&str, Build)] = &[
    ("cubes_frame", ours::cubes::game),
    #[cfg(feature = "boids")]
    ("boids", ours::boids::game),
];

/// Few enough that most cubes are still falling.
const FRAMES: usize = 25;

pub fn speed_ups(effort: Effort) -> Result<String, Mismatch> {
    let counts = thread_counts();
    let mut lines = Vec::new();
    let mut measure =
        |name, id, size: Option<usize>, contestant: &dyn Fn(usize, usize) -> Contestant| {
            let row = rows::find(id);
            let size = effort.size(size.unwrap_or(row.size));
            let mut field: Vec<_> =
                counts.iter().map(|&threads| contestant(threads, size)).collect();
            let times = race::medians(name, effort.pace(row.pace), &mut field)?;
            for (&threads, time) in iter::zip(&counts, &times).skip(1) {
                let speed_up = times[0] / time;
                lines.push([
                    markdown::code(name),
                    threads.to_string(),
                    figure(times[0] / 1e6),
                    figure(time / 1e6),
                    figure(speed_up),
                    percent(karp_flatt(speed_up, threads as f64)),
                ]);
            }
            Ok(())
        };
    for &(name, id, size) in WORK {
        let work = rows::find(id).work;
        measure(name, id, size, &|threads, size| ours::on_threads(threads, work, size).remove(0))?;
    }
    for &(name, build) in GAMES {
        measure(name, "cubes_frame", None, &|threads, size| {
            Entry::new(OURS, on(threads), build(threads, size)).run(Game::frame).checksum(checksum)
        })?;
    }
    Ok(markdown::table(
        "Our median frame in ms. The Karp-Flatt share is the serial share that would explain the \
         speed-up,\nso it also counts waiting on memory and cores that share their units:",
        ["Work", "Threads", "On one", "On all", "Speed-up", "Karp-Flatt share"],
        lines,
    ))
}

/// Compares the clock with the processor time of two threads, as an idle one sleeps.
pub fn serial_shares(effort: Effort) -> Result<String, Mismatch> {
    let mut lines = Vec::new();
    for &(name, build) in GAMES {
        let (mut shares, mut checksums) = (Vec::new(), Vec::new());
        for run in 0..effort.pick(7, 2) {
            let mut game = warm(build, 2, effort);
            // The system brings a thread's processor time up to date when it sleeps.
            thread::sleep(PAUSE);
            let (processor, start) = (ProcessTime::now(), Instant::now());
            (0..FRAMES).for_each(|_| game.frame());
            let clock = start.elapsed();
            thread::sleep(PAUSE);
            shares.push(share_alone(clock.as_secs_f64(), processor.elapsed().as_secs_f64()));
            checksums.push((format!("run {run}"), checksum(&mut game)));
        }
        race::compare(name, checksums)?;
        let share = race::median(&mut shares);
        // More than all of it means that other programs had the cores.
        let cell = if share > 1.0 { "unknown: the machine is busy".into() } else { percent(share) };
        lines.push([markdown::code(name), cell]);
    }
    Ok(markdown::table(
        "The share of the work that one of two threads does while the other sleeps. A thread that \
         waits\non memory, or spins briefly before it sleeps, counts as working:",
        ["Work", "Serial share"],
        lines,
    ))
}

/// Lists the systems and playback points that take a hundredth of a frame or more.
pub fn members(effort: Effort) -> Result<String, Mismatch> {
    let mut lines = Vec::new();
    for &(name, build) in GAMES {
        let mut checksums = Vec::new();
        let [one, two] = [1, 2].map(|threads| {
            let mut game = warm(build, threads, effort);
            let times = member_times(&mut game);
            checksums.push((on(threads), checksum(&mut game)));
            times
        });
        race::compare(name, checksums)?;

        let frame: f64 = one.iter().map(|(_, time)| time).sum();
        for ((member, one), (_, two)) in iter::zip(one, two) {
            if one.max(two) >= frame / 100.0 {
                let names = [name, member].map(markdown::code);
                let figures = [one / 1e6, two / 1e6, one / two].map(figure);
                lines.push(names.into_iter().chain([percent(one / frame)]).chain(figures));
            }
        }
    }
    Ok(markdown::table(
        "Where a frame goes, by `Schedule::set_timing`. Medians in ms:",
        ["Work", "Member", "Share on one", "On one", "On two", "Speed-up"],
        lines,
    ))
}

/// 1, 2 and so on by doubling, up to the number of cores.
fn thread_counts() -> Vec<usize> {
    let most = thread::available_parallelism().map_or(2, |cores| cores.get().max(2));
    iter::successors(Some(1), |&count| (count < most).then(|| most.min(2 * count))).collect()
}

/// Solves Amdahl's law for the serial share.
fn karp_flatt(speed_up: f64, threads: f64) -> f64 {
    (threads / speed_up - 1.0) / (threads - 1.0)
}

/// With `s` spent alone and `p` side by side, `clock` is `s + p` and `processor` is `s + 2p`.
fn share_alone(clock: f64, processor: f64) -> f64 {
    (2.0 * clock - processor) / processor
}

fn warm(build: Build, threads: usize, effort: Effort) -> Game {
    let mut game = build(threads, effort.size(rows::find("cubes_frame").size));
    (0..WARM_UP_ROUNDS).for_each(|_| game.frame());
    game
}

/// The name and median nanoseconds of each member that is not a group.
fn member_times(game: &mut Game) -> Vec<(&'static str, f64)> {
    game.schedule.set_timing(true);
    let frames = Vec::from_iter((0..FRAMES).map(|_| {
        game.frame();
        leaves(game.schedule.members().unwrap())
    }));
    let nanoseconds = |member: &MemberInfo| member.time.unwrap_or_default().as_nanos() as f64;
    (frames[0].iter().enumerate())
        .map(|(index, member)| {
            let times = frames.iter().map(|frame| nanoseconds(&frame[index]));
            (member.name, race::median(&mut Vec::from_iter(times)))
        })
        .collect()
}

fn leaves(members: Vec<MemberInfo>) -> Vec<MemberInfo> {
    (members.into_iter())
        .flat_map(|it| if it.kind == MemberKind::Group { leaves(it.members) } else { vec![it] })
        .collect()
}

fn on(threads: usize) -> String {
    format!("threads: {threads}")
}

/// The number of threads must not change one bit of a world matrix.
pub fn checksum(game: &mut Game) -> Checksum {
    let matrices = game.world.query::<&LocalToWorld, ()>();
    matrices.iter().map(|matrix| Checksum::exact(&matrix.0.to_cols_array())).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_methods_find_the_serial_part_of_an_ideal_frame() {
        let (serial, parallel) = (1.0, 3.0);
        let clock = |threads| serial + parallel / threads;
        assert_eq!(share_alone(clock(2.0), serial + parallel), 0.25);
        for threads in [2.0, 16.0] {
            assert!((karp_flatt(clock(1.0) / clock(threads), threads) - 0.25).abs() < 1e-9);
        }
    }
}
