//! Writes the outcomes of a race as Markdown or as JSON.

use serde::Serialize;

use crate::contestant::{FOR_LOOP, OURS};
use crate::markdown::{self, figure};
use crate::race::{self, Outcome};

/// A plain loop should be at least level with that of hecs.
const FOR_LOOP_TARGET: f64 = 1.0;

pub fn header() -> String {
    markdown::header(["Row", "Ours", "Best peer", "Which", "Ratio", "Target", "Met"])
}

pub fn row(outcome: &Outcome) -> String {
    let peer = outcome.best_peer();
    markdown::row([
        markdown::code(outcome.row.id),
        figure(outcome.ours().map(|ours| ours.median)),
        figure(peer.map(|peer| peer.median)),
        peer.map_or(String::new(), |peer| format!("{} ({})", peer.library, peer.variant)),
        figure(outcome.ratio()),
        outcome.row.target.to_string(),
        yes_or_no(outcome.meets_target()),
    ])
}

/// What follows the rows. Variants outside the ratio are always listed; the others only with `all`.
pub fn footer(outcomes: &[Outcome], all: bool) -> String {
    let mut ratios = Vec::from_iter(outcomes.iter().filter_map(Outcome::ratio));
    let median = (!ratios.is_empty()).then(|| race::median(&mut ratios));
    let met = outcomes.iter().filter(|outcome| outcome.meets_target()).count();
    format!(
        "\nMedians in ns per item (`memory`: bytes). The ratio is the best peer's figure over ours.\n\
         The median of the ratios is {}. Targets met: {met} of {}.\n{}{}",
        figure(median),
        outcomes.len(),
        for_loops(outcomes),
        variants(outcomes, all),
    )
}

fn for_loops(outcomes: &[Outcome]) -> String {
    markdown::table(
        "Plain `for` loops over a query, outside the median:",
        ["Row", "Ours", "hecs", "Ratio", "Target", "Met"],
        outcomes.iter().filter_map(|outcome| {
            let (ours, hecs) = (outcome.for_loop(OURS)?.median, outcome.for_loop("hecs")?.median);
            Some([
                markdown::code(outcome.row.id),
                figure(ours),
                figure(hecs),
                figure(hecs / ours),
                FOR_LOOP_TARGET.to_string(),
                yes_or_no(hecs / ours >= FOR_LOOP_TARGET),
            ])
        }),
    )
}

fn variants(outcomes: &[Outcome], all: bool) -> String {
    markdown::table(
        if all { "Every variant:" } else { "Other variants outside the ratio:" },
        ["Row", "Library", "Variant", "Median", "In the ratio"],
        outcomes.iter().flat_map(|outcome| {
            (outcome.scores.iter())
                .filter(|score| all || (!score.in_ratio && score.variant != FOR_LOOP))
                .map(|score| {
                    [
                        markdown::code(outcome.row.id),
                        score.library.to_owned(),
                        score.variant.clone(),
                        figure(score.median),
                        yes_or_no(score.in_ratio),
                    ]
                })
        }),
    )
}

fn yes_or_no(met: bool) -> String {
    if met { "yes" } else { "no" }.to_owned()
}

pub fn json(outcomes: &[Outcome]) -> String {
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
    serde_json::to_string_pretty(&records).expect("records hold only text and numbers") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::race::Score;
    use crate::rows;

    #[test]
    fn plain_loops_are_compared_with_each_other_and_leave_the_median_alone() {
        let scores = [
            (OURS, "job", 1.0),
            ("hecs", FOR_LOOP, 3.0),
            ("hecs", "columns", 8.0),
            (OURS, FOR_LOOP, 12.0),
        ]
        .map(|(library, variant, median)| Score {
            library,
            variant: variant.to_owned(),
            in_ratio: variant != FOR_LOOP,
            median,
        });
        let outcome = Outcome { row: rows::find("move_10k"), scores: scores.into() };
        assert_eq!(
            row(&outcome),
            "| `move_10k` | 1.00 | 8.00 | hecs (columns) | 8.00 | 6 | yes |\n"
        );

        let footer = footer(&[outcome], false);
        assert!(footer.contains("the ratios is 8.00. Targets met: 1 of 1."), "{footer}");
        assert!(footer.ends_with("| `move_10k` | 12.0 | 3.00 | 0.250 | 1 | no |\n"), "{footer}");
    }
}
