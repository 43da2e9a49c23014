//! Counts the instructions that a round takes us. Unlike its time, that hardly varies between runs, so
//! it shows whether a change has cost a row anything.
//!
//! The program runs itself under Callgrind, which starts counting anew at `meter::round_begins`, and
//! writes the count down at `meter::round_ends`.

use std::fs;
use std::process::Command;

use crate::contestant::FOR_LOOP;
use crate::meter::Meter;
use crate::output::print;
use crate::race::WARM_UP_ROUNDS;
use crate::rows::Row;
use crate::{markdown, ours};

/// The fewest of these counts, since workers spin for as long as they happen to wait.
const ROUNDS: usize = 4;

/// What runs under Callgrind: our first contestant that counts towards the ratio.
pub fn play(row: &Row) {
    let field = ours::contestants(row.work, row.size).into_iter();
    for mut contestant in field.filter(|it| it.in_ratio && it.variant != FOR_LOOP).take(1) {
        contestant.play(WARM_UP_ROUNDS, Meter::Time { repeats: 1 });
        contestant.play(ROUNDS, Meter::Instructions);
    }
}

pub fn print_table(rows: &[&Row]) -> Result<(), String> {
    print(markdown::header(["Row", "Instructions per item"]));
    for row in rows {
        let count = count(row).map_err(|error| format!("cannot count `{}`: {error}", row.id))?;
        let per_item = count as f64 / row.work.items(row.size) as f64;
        print(markdown::row([markdown::code(row.id), markdown::figure(per_item)]));
    }

    Ok(())
}

fn count(row: &Row) -> Result<u64, Box<dyn std::error::Error>> {
    let counts = tempfile::NamedTempFile::new()?;
    let status = Command::new("valgrind")
        .args(["--quiet", "--tool=callgrind", "--combine-dumps=yes"])
        .args(["--zero-before=*::round_begins", "--dump-before=*::round_ends"])
        .arg(format!("--callgrind-out-file={}", counts.path().display()))
        .arg(std::env::current_exe()?)
        .args(["--counted", row.id])
        .status()
        .map_err(|error| format!("valgrind does not start: {error}"))?;
    if !status.success() {
        return Err(format!("valgrind ended with {status}").into());
    }
    let counts = fs::read_to_string(counts)?;
    let totals = counts.lines().filter_map(|line| line.strip_prefix("totals: ")?.parse().ok());
    // The program's end is written down too.
    let totals = Vec::from_iter(totals);
    Ok(*totals.get(..ROUNDS).and_then(|rounds| rounds.iter().min()).ok_or("a round is missing")?)
}
