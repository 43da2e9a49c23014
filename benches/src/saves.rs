//! Compares saving and loading with the last release, which wrote format 1.

use std::process::{Command, Stdio};

use ecs_core::Schedule;

use crate::markdown::{self, figure};
use crate::race::Mismatch;
use crate::rows::Effort;
use crate::work::saving::{measure, timed, world};

/// What `measure` gives on the last release, unless that cannot be built here. The script then says why.
fn of_release(size: usize, rounds: usize) -> Option<[f64; 3]> {
    let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/release-saves"));
    let output = script
        .args([size, rounds].map(|it| it.to_string()))
        .stderr(Stdio::inherit())
        .output()
        .ok()?;
    serde_json::from_slice(&output.stdout).ok()
}

pub fn saves(effort: Effort) -> Result<String, Mismatch> {
    let mut lines = Vec::new();
    for (size, rounds) in [(100_000, effort.pick(15, 1)), (1_000_000, effort.pick(5, 1))] {
        let release = effort.pick(true, false).then(|| of_release(size, rounds)).flatten();
        let (ours, mut world, mut schedule) =
            (measure(effort.size(size), rounds), world(effort.size(size)), Schedule::new());
        let held = timed(rounds, || schedule.begin_save(&mut world).unwrap()).0;
        let snapshot = timed(rounds, || schedule.snapshot(&mut world).unwrap()).0;
        let rows = ["Save, ms", "Load, ms", "File, MB"]
            .into_iter()
            .zip(0..)
            .map(|(name, nth)| (name, ours[nth], release.map(|it| it[nth])));
        for (name, ours, other) in
            rows.chain([("`begin_save` against a new snapshot, ms", held, Some(snapshot))])
        {
            let others = [other, other.map(|other| ours / other)]
                .map(|it| it.map_or("not run".to_owned(), figure));
            lines.push([size.to_string(), name.to_owned(), figure(ours)].into_iter().chain(others));
        }
    }
    Ok(markdown::table(
        "Units with four or five plain components, against the last release. Medians. The target for the ratio of a save and of a \
         load is at most 0.2:",
        ["Entities", "What", "Ours", "Other", "Ratio"],
        lines,
    ))
}
