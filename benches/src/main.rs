//! Races the framework against bevy_ecs, hecs, flecs and legion.
//!
//! A row ([`rows`]) names a piece of [`work`]. [`ours`] and [`peers`] each
//! offer contestants for it, [`race`] measures them in turns, and [`report`]
//! and [`chart`] show the result. [`scaling`] and [`threads`] vary what the
//! rows hold fixed, [`long_work`] times searches and tasks, [`snapshots`] rollback and checksums, and [`saves`] saves.

mod chart;
mod contestant;
mod heap;
mod instructions;
mod lineup;
mod long_work;
mod markdown;
mod meter;
mod models;
mod ours;
mod output;
mod peers;
mod race;
mod report;
mod rows;
mod saves;
mod scaling;
mod snapshots;
mod threads;
mod tools;
mod work;

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::lineup::contestants;
use crate::output::{complain, print};
use crate::race::{Mismatch, Outcome};
use crate::rows::{Effort, ROWS, Row};

/// Races the framework against bevy_ecs, hecs, flecs and legion.
#[derive(Parser)]
struct Args {
    /// Run only the rows whose id contains this text, or the group `relations`
    filter: Option<String>,

    /// Print a JSON array instead of Markdown
    #[arg(long, conflicts_with_all = ["all", "check"])]
    json: bool,

    /// List every variant of each row
    #[arg(long, conflicts_with = "check")]
    all: bool,

    /// Also draw the ratios as an SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,

    /// Instead of the race, show how costs grow with entities and archetypes
    #[arg(long, conflicts_with_all = RACE_ARGS)]
    scaling: bool,

    /// Instead of the race, compare numbers of threads and find the serial share
    #[arg(long, conflicts_with_all = RACE_ARGS)]
    threads: bool,

    /// Instead of the race, time searches that share a chunk, and frames beside a task
    #[arg(long, conflicts_with_all = RACE_ARGS)]
    long_work: bool,

    /// Instead of the race, compare snapshots and checksums with `memcpy`, and saves with the last release
    #[arg(long, conflicts_with_all = RACE_ARGS)]
    snapshots: bool,

    /// Instead of the race, measure what an idle server and recording cost a frame
    #[arg(long, conflicts_with_all = RACE_ARGS)]
    tools: bool,

    /// Instead of the race, count the instructions that each row takes us; needs valgrind
    #[arg(long, conflicts_with_all = ["json", "all", "chart", "scaling", "threads", "long_work", "snapshots", "tools", "check"])]
    instructions: bool,

    /// What `--instructions` runs under valgrind
    #[arg(long, hide = true, value_name = "ROW")]
    counted: Option<String>,

    /// Run each workload at a small size and only compare checksums
    #[arg(long)]
    check: bool,
}

const RACE_ARGS: [&str; 4] = ["filter", "json", "all", "chart"];

/// A name, and what measures and writes the table.
type Table = (&'static str, fn(Effort) -> Result<String, Mismatch>);

const SCALING: [Table; 3] = [
    ("entities", scaling::entities),
    ("growth", scaling::growth),
    ("archetypes", scaling::archetypes),
];

const THREADS: [Table; 3] = [
    ("speed-ups", threads::speed_ups),
    ("serial shares", threads::serial_shares),
    ("members", threads::members),
];

const LONG_WORK: [Table; 2] = [("searches", long_work::searches), ("tasks", long_work::tasks)];

const TOOLS: [Table; 1] = [("tools", tools::costs)];

const SNAPSHOTS: [Table; 3] = [
    ("snapshots", snapshots::copies),
    ("world checksums", snapshots::checksums),
    ("saves", saves::saves),
];

fn main() -> ExitCode {
    match run(&Args::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(mistake) => {
            complain(mistake);
            ExitCode::from(2)
        }
    }
}

/// Returns whether all checksums agreed, or what is wrong with the arguments.
fn run(args: &Args) -> Result<bool, String> {
    let effort = if args.check { Effort::Check } else { Effort::Full };
    let races = !args.scaling && !args.threads && !args.long_work && !args.snapshots && !args.tools;
    let checks_all = races && args.check && args.filter.is_none();
    if cfg!(debug_assertions) && !args.check {
        complain("note: this is a debug build, and the targets are for `--release`");
    }

    if let Some(id) = &args.counted {
        instructions::play(rows::find(id));
        return Ok(true);
    } else if args.instructions {
        instructions::print_table(&select(args.filter.as_deref().unwrap_or_default())?)?;
        return Ok(true);
    }

    peers::init();
    let mut agreed = !races || race_rows(args)?;
    let topics: [(bool, &[Table]); 5] = [
        (args.scaling, &SCALING),
        (args.threads, &THREADS),
        (args.long_work, &LONG_WORK),
        (args.snapshots, &SNAPSHOTS),
        (args.tools, &TOOLS),
    ];
    for (wanted, tables) in topics {
        for (name, table) in tables.iter().filter(|_| wanted || checks_all) {
            match table(effort) {
                Ok(table) => print(effort.pick(table, format!("{name:<18} checksums agree\n"))),
                Err(mismatch) => {
                    complain(mismatch);
                    agreed = false;
                }
            }
        }
    }
    Ok(agreed)
}

fn race_rows(args: &Args) -> Result<bool, String> {
    let rows = select(args.filter.as_deref().unwrap_or_default())?;
    let unwritable = |error| format!("cannot write the chart: {error}");
    if let Some(path) = &args.chart {
        // Fail before the race, and leave an older chart whole until the end.
        File::options().create(true).append(true).open(path).map_err(unwritable)?;
    }

    let outcomes = if args.check { check(&rows) } else { measure(&rows, args) };
    let chart = chart::draw(&outcomes);
    if let Some(path) = &args.chart {
        fs::write(path, &chart).map_err(unwritable)?;
    }
    let undrawn = outcomes.iter().find(|it| !chart.contains(&format!(">{}<", it.row.id)));
    if let Some(outcome) = undrawn {
        complain(format_args!("`{}` has no ratio to draw", outcome.row.id));
    }
    Ok(outcomes.len() == rows.len() && undrawn.is_none())
}

fn select(filter: &str) -> Result<Vec<&'static Row>, String> {
    let rows: Vec<&Row> = ROWS.iter().filter(|row| row.matches(filter)).collect();
    if rows.is_empty() {
        let ids = Vec::from_iter(ROWS.iter().map(|row| row.id)).join(", ");
        return Err(format!("no row id contains `{filter}`\nhelp: the rows are {ids}"));
    }
    Ok(rows)
}

fn check<'a>(rows: &[&'a Row]) -> Vec<Outcome<'a>> {
    (rows.iter())
        .map(|row| race::check(row, &mut contestants(row.work, Effort::Check.size(row.size))))
        .filter_map(|outcome| outcome.map_err(complain).ok())
        .inspect(|it| {
            print(format!("{:<18} {:>2} contestants agree\n", it.row.id, it.scores.len()))
        })
        .collect()
}

/// A row whose checksums disagree yields no figures.
fn measure<'a>(rows: &[&'a Row], args: &Args) -> Vec<Outcome<'a>> {
    let outcomes = (rows.iter())
        .map(|row| race::measure(row, &mut contestants(row.work, row.size)))
        .filter_map(|outcome| outcome.map_err(complain).ok());
    if args.json {
        let outcomes = Vec::from_iter(outcomes);
        print(report::json(&outcomes));
        return outcomes;
    }
    print(report::header());
    let outcomes = Vec::from_iter(outcomes.inspect(|outcome| print(report::row(outcome))));
    print(report::footer(&outcomes, args.all));
    outcomes
}
