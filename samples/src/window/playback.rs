//! Decides when the next frame runs: in step with the clock, or one at a time while paused.

use std::time::{Duration, Instant};

use kiss3d::egui::{Button, Key, Ui};

use crate::frames::DELTA;

pub(super) struct Playback {
    paused: bool,
    stepping: bool,
    due: Instant,
}

impl Playback {
    pub(super) fn new() -> Self {
        Self { paused: false, stepping: false, due: Instant::now() }
    }

    /// Whether to run a frame before the next picture. A slow machine never catches up: it shows
    /// every frame, in slow motion.
    pub(super) fn take_frame(&mut self, now: Instant) -> bool {
        if self.paused {
            return std::mem::take(&mut self.stepping);
        }
        // The slack keeps a display of 60 Hz from missing a frame through jitter.
        let period = Duration::from_secs_f32(DELTA);
        let is_due = now + period / 2 >= self.due;
        if is_due {
            self.due = now.max(self.due + period);
        }
        is_due
    }

    pub(super) fn show(&mut self, ui: &mut Ui) {
        // A widget that has the focus takes the keys for itself.
        let listening = ui.memory(|memory| memory.focused().is_none());
        let pressed = |ui: &Ui, key| listening && ui.input(|input| input.key_pressed(key));
        let pause = Button::new(if self.paused { "Play" } else { "Pause" });
        if ui.add_sized([48.0, 18.0], pause).on_hover_text("Space").clicked()
            || pressed(ui, Key::Space)
        {
            self.paused = !self.paused;
        }
        if ui.button("Step").on_hover_text("Right arrow").clicked() || pressed(ui, Key::ArrowRight)
        {
            (self.paused, self.stepping) = (true, true);
        }
    }
}
