//! Prints outcomes as a table or as JSON.

use serde::Serialize;

use crate::race::Outcome;

pub fn print_header() {
    print_line(["row", "ours", "best peer", "ratio", "target", ""]);
}

/// Variants outside the ratio are always listed; the others only with `all`.
pub fn print_row(outcome: &Outcome, all: bool) {
    let (row, peer, ratio) = (outcome.row, outcome.best_peer(), outcome.ratio());
    let missed = ratio.is_some_and(|ratio| ratio < row.target);
    let name = peer.map_or("", |peer| &peer.name);
    print_line([
        row.id,
        &figure(outcome.ours().map(|ours| ours.median)),
        &figure(peer.map(|peer| peer.median)),
        &figure(ratio),
        &row.target.to_string(),
        &format!("{name}{}", if missed { "  [below target]" } else { "" }),
    ]);
    for score in outcome.scores.iter().filter(|score| all || !score.in_ratio) {
        let note = if score.in_ratio { "" } else { ", outside the ratio" };
        println!("  {:>9}  {}{note}", figure(Some(score.median)), score.name);
    }
}

pub fn print_footer(outcomes: &[Outcome]) {
    let logs: Vec<f64> = (outcomes.iter().filter_map(Outcome::ratio)).map(f64::ln).collect();
    let mean = (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp());
    print_line(["geometric mean", "", "", &figure(mean), "", ""]);
    println!("\nMedians in ns per item (`memory`: bytes). Ratio is best peer over ours.");
}

pub fn print_json(outcomes: &[Outcome]) {
    #[derive(Serialize)]
    struct Record<'a> {
        id: &'a str,
        ours: Option<f64>,
        best_peer: Option<f64>,
        best_peer_name: Option<&'a str>,
        ratio: Option<f64>,
    }

    let records: Vec<_> = (outcomes.iter())
        .map(|outcome| Record {
            id: outcome.row.id,
            ours: outcome.ours().map(|ours| ours.median),
            best_peer: outcome.best_peer().map(|peer| peer.median),
            best_peer_name: outcome.best_peer().map(|peer| peer.library),
            ratio: outcome.ratio(),
        })
        .collect();
    let json = serde_json::to_string_pretty(&records).expect("records hold only text and numbers");
    println!("{json}");
}

fn print_line([id, ours, peer, ratio, target, note]: [&str; 6]) {
    let line = format!("{id:<18} {ours:>9} {peer:>9} {ratio:>7} {target:>6}  {note}");
    println!("{}", line.trim_end());
}

/// Three significant digits, or a dash.
fn figure(value: Option<f64>) -> String {
    value.map_or("-".to_owned(), |value| {
        let decimals = (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
        format!("{value:.decimals$}")
    })
}
