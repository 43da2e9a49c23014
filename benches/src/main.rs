//! Races the framework against bevy_ecs, hecs, flecs and legion.
//!
//! A row ([`rows`]) names a piece of [`work`]. [`ours`] and [`peers`] each
//! offer contestants for it, [`race`] measures them in turns and [`report`]
//! prints the result.

mod contestant;
mod heap;
mod ours;
mod peers;
mod race;
mod report;
mod rows;
mod work;

use std::process::ExitCode;

use clap::Parser;

use crate::contestant::Contestant;
use crate::rows::{ROWS, Row};
use crate::work::Work;

/// Races the framework against bevy_ecs, hecs, flecs and legion.
#[derive(Parser)]
struct Args {
    /// Run only the rows whose id contains this text
    filter: Option<String>,

    /// Print a JSON array instead of a table
    #[arg(long, conflicts_with_all = ["all", "check"])]
    json: bool,

    /// List every variant under its row
    #[arg(long, conflicts_with = "check")]
    all: bool,

    /// Run each workload at a small size and only compare checksums
    #[arg(long)]
    check: bool,
}

fn main() -> ExitCode {
    let args = Args::parse();
    let filter = args.filter.as_deref().unwrap_or_default();
    let rows: Vec<&Row> = ROWS.iter().filter(|row| row.id.contains(filter)).collect();
    if rows.is_empty() {
        let ids: Vec<_> = ROWS.iter().map(|row| row.id).collect();
        eprintln!("no row id contains `{filter}`");
        eprintln!("help: the rows are {}", ids.join(", "));
        return ExitCode::from(2);
    }

    peers::init();
    let agreed = if args.check { check(&rows) } else { measure(&rows, &args) };
    if agreed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn contestants(work: Work, size: usize) -> Vec<Contestant> {
    let mut all = ours::contestants(work, size);
    all.extend(peers::contestants(work, size));
    all
}

fn check(rows: &[&Row]) -> bool {
    let mut agreed = true;
    for row in rows {
        let mut field = contestants(row.work, row.check_size());
        match race::check(row, &mut field) {
            Ok(()) => println!("{:<18} {:>2} contestants agree", row.id, field.len()),
            Err(mismatch) => {
                eprintln!("{mismatch}");
                agreed = false;
            }
        }
    }
    agreed
}

/// A row whose checksums disagree yields no figures.
fn measure(rows: &[&Row], args: &Args) -> bool {
    if !args.json {
        report::print_header();
    }
    let mut outcomes = Vec::new();
    for row in rows {
        match race::measure(row, &mut contestants(row.work, row.size)) {
            Ok(outcome) => {
                if !args.json {
                    report::print_row(&outcome, args.all);
                }
                outcomes.push(outcome);
            }
            Err(mismatch) => eprintln!("{mismatch}"),
        }
    }
    if args.json {
        report::print_json(&outcomes);
    } else {
        report::print_footer(&outcomes);
    }
    outcomes.len() == rows.len()
}
