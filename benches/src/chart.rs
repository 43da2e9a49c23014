//! Draws the ratios as an SVG: a bar from 1 for each row, on a log scale.
//!
//! There is no background, and the colours are middle tones, so that one file
//! serves light and dark pages.

use crate::markdown::figure;
use crate::race::Outcome;

const WIDTH: f64 = 760.0;
const LEFT: f64 = 150.0;
const RIGHT: f64 = WIDTH - 60.0;
const TOP: f64 = 76.0;
const ROW_HEIGHT: f64 = 18.0;

const INK: &str = "#747d88";
const MET: &str = "#2f81f7";
const MISSED: &str = "#d9822b";

/// Places ratios between `LEFT` and `RIGHT`.
struct Scale {
    least: f64,
    most: f64,
}

impl Scale {
    /// Covers 1 and all of `ratios`, with some room to spare.
    fn covering(ratios: impl Iterator<Item = f64>) -> Self {
        let (least, most) =
            ratios.fold((1.0, 1.0), |(least, most), ratio| (ratio.min(least), ratio.max(most)));
        Self { least: least / 1.2, most: most * 1.2 }
    }

    fn x(&self, ratio: f64) -> f64 {
        (LEFT + (RIGHT - LEFT) * (ratio / self.least).log(self.most / self.least)).round()
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        (-3..=4)
            .flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit / 10_f64.powi(-power)))
            .filter(|tick| (self.least..=self.most).contains(tick))
    }
}

/// Leaves out rows that have no ratio.
pub fn draw(outcomes: &[Outcome]) -> String {
    let bars: Vec<_> = outcomes.iter().filter_map(|it| Some((it, it.ratio()?))).collect();
    let scale = Scale::covering(bars.iter().flat_map(|(it, ratio)| [*ratio, it.row.target]));
    let (one, bottom) = (scale.x(1.0), TOP + ROW_HEIGHT * bars.len() as f64);
    let height = bottom + 8.0;

    let mut svg = vec![
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' \
             viewBox='0 0 {WIDTH} {height}' font-family='sans-serif' font-size='12' fill='{INK}'>"
        ),
        text(LEFT, 12.0, "start", "The best peer's figure over ours. Right of 1, we are ahead."),
        bar(LEFT, LEFT + 20.0, 34.0, MET) + &text(LEFT + 26.0, 34.0, "start", "target met"),
        bar(LEFT + 120.0, LEFT + 140.0, 34.0, MISSED),
        text(LEFT + 146.0, 34.0, "start", "target missed"),
        target(LEFT + 264.0, 34.0) + &text(LEFT + 276.0, 34.0, "start", "target"),
    ];
    for tick in scale.ticks() {
        let (x, opacity) = (scale.x(tick), if tick == 1.0 { 1.0 } else { 0.25 });
        svg.push(text(x, TOP - 12.0, "middle", &tick.to_string()));
        svg.push(format!("<path d='M{x} {TOP}V{bottom}' stroke='{INK}' opacity='{opacity}'/>"));
    }
    for (index, (outcome, ratio)) in bars.into_iter().enumerate() {
        let y = TOP + ROW_HEIGHT * (index as f64 + 0.5);
        svg.extend([
            text(LEFT - 10.0, y, "end", outcome.row.id),
            bar(one, scale.x(ratio), y, if outcome.meets_target() { MET } else { MISSED }),
            target(scale.x(outcome.row.target), y),
            text(WIDTH - 10.0, y, "end", &figure(ratio)),
        ]);
    }
    svg.join("\n") + "\n</svg>\n"
}

fn text(x: f64, middle: f64, anchor: &str, text: &str) -> String {
    format!("<text x='{x}' y='{}' text-anchor='{anchor}'>{text}</text>", middle + 4.0)
}

fn bar(from: f64, to: f64, y: f64, colour: &str) -> String {
    format!("<path d='M{from} {y}H{to}' stroke='{colour}' stroke-width='11'/>")
}

/// White with a dark edge, to show on a bar and on either page.
fn target(x: f64, y: f64) -> String {
    format!("<circle cx='{x}' cy='{y}' r='3.5' fill='#fff' stroke='#333'/>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_factors_are_equally_far_apart() {
        let scale = Scale::covering([0.25, 16.0].into_iter());
        let [a, b, c, d] = [0.25, 1.0, 4.0, 16.0].map(|ratio| scale.x(ratio));
        assert!(LEFT < a && d < RIGHT);
        assert!([c - b, d - c].iter().all(|step| (step - (b - a)).abs() <= 1.0));
        assert_eq!(Vec::from_iter(scale.ticks()), [0.5, 1.0, 2.0, 5.0, 10.0]);
    }
}
