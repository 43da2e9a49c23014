//! Decides how often to repeat work that grows with the game, such as listing its entities.
//!
//! Small work is done for every picture. Larger work waits in proportion to its size, so it takes a small share of the time.

use std::time::Duration;

use egui::Ui;

/// The most items that are gone through for every picture.
const SMALL: usize = 2_000;
const SECONDS_PER_ITEM: f64 = 3e-6;
const LEAST_SECONDS: f64 = 0.1;

#[derive(Default)]
pub(crate) struct Pace {
    /// The revision and the time of the last run, and its number of items.
    last: Option<(u64, f64, usize)>,
}

impl Pace {
    pub(crate) fn is_large(&self) -> bool {
        self.last.is_some_and(|(.., items)| items > SMALL)
    }

    /// Whether the work is to be done now. After an action of the user it always is.
    pub(crate) fn is_due(&self, ui: &Ui, revision: u64) -> bool {
        let Some((seen, time, items)) = self.last.filter(|_| self.is_large()) else { return true };
        let wait = (items as f64 * SECONDS_PER_ITEM).max(LEAST_SECONDS);
        let left = time + wait - ui.input(|input| input.time);
        if left > 0.0 {
            ui.ctx().request_repaint_after(Duration::from_secs_f64(left));
        }
        seen != revision || left <= 0.0
    }

    pub(crate) fn note(&mut self, ui: &Ui, revision: u64, items: usize) {
        self.last = Some((revision, ui.input(|input| input.time), items));
    }
}
