//! The buttons that pause, step and record, and the slider over the history.

use ecs_core::{History, RecordOptions, Stepped, Turn};
use egui::{Button, Label, RichText, Slider, SliderClamping, Ui};

use crate::game::Game;
use crate::widgets::{from_left, from_right, named};

#[derive(Default)]
pub(super) struct Controls {
    /// The step that ended the last frame, and the revision after it. Within a frame the timeline knows its last step.
    final_step: Option<(Stepped, u64)>,
}

impl Controls {
    pub(super) fn show(&mut self, ui: &mut Ui, game: &mut Game) {
        ui.horizontal_wrapped(|ui| self.show_buttons(ui, game));
        ui.horizontal(|ui| from_right(ui, |ui| show_slider(ui, game)));
        ui.add(Label::new(self.status(ui, game)).truncate());
    }

    fn show_buttons(&mut self, ui: &mut Ui, game: &mut Game) {
        let (is_paused, is_within) = (game.timeline.is_paused(), game.timeline.is_within_frame());
        let history = game.timeline.history().ok();
        let button = |ui: &mut Ui, is_enabled, text, help| {
            let button = Button::new(text).min_size([48.0, 0.0].into());
            ui.add_enabled(is_enabled, button).on_hover_text(help).clicked()
        };
        if is_paused && button(ui, true, "Play", "Go on from here") {
            game.attempt(|timeline, schedule, world| timeline.resume(schedule, world));
        } else if !is_paused && button(ui, true, "Pause", "Stop the frames") {
            game.timeline.pause();
        }
        let previous = history.and_then(|History { first, current, .. }| {
            current.checked_sub(u64::from(!is_within)).filter(|&tick| tick >= first)
        });
        if button(
            ui,
            previous.is_some(),
            "Step back",
            "Go back by one frame, or to the start of this one",
        ) {
            previous.into_iter().for_each(|tick| game.seek(tick));
        }
        if button(ui, true, "Step frame", "Run one frame, or the rest of this one") {
            game.attempt(|timeline, schedule, world| timeline.step_frame(schedule, world));
        }
        if button(ui, true, "Step system", "Run the next system or playback point") {
            let step =
                game.attempt(|timeline, schedule, world| timeline.step_system(schedule, world));
            self.final_step = step.map(|step| (step, game.shared.revision));
        }
        if button(ui, game.timeline.is_in_past(), "To present", "Go to the end of the record") {
            history.into_iter().for_each(|history| game.seek(history.last));
        }
        let mut is_recording = history.is_some();
        let record =
            ui.add_enabled(game.is_editable(), egui::Checkbox::new(&mut is_recording, "Record"));
        if record
            .on_hover_text("Keep the frames, to go back to them. Clearing this drops the record")
            .changed()
        {
            if is_recording {
                game.attempt(|timeline, schedule, world| {
                    timeline.record(schedule, world, RecordOptions::default())
                });
            } else {
                game.timeline.stop_recording();
            }
        }
    }

    fn status(&self, ui: &Ui, game: &Game) -> RichText {
        let is_recent = |&(step, revision): &(Stepped, u64)| {
            revision == game.shared.revision && step.tick == game.timeline.current(game.world)
        };
        let step = game.timeline.last_step().or(self.final_step.filter(is_recent).map(|it| it.0));
        let warning = |text| RichText::new(text).color(ui.visuals().warn_fg_color);
        match (step, game.timeline.history()) {
            (Some(step), _) => warning(describe(step)),
            (None, Ok(History { last, current, .. })) if game.timeline.is_in_past() => {
                warning(format!(
                    "In the past, {} behind. An edit here drops the later frames.",
                    last - current
                ))
            }
            (None, Ok(History { first, last, bytes, .. })) => {
                let size = bytes as f64 / f64::from(1 << 20);
                RichText::new(format!("Recorded ticks {first} to {last}, in {size:.1} MiB")).weak()
            }
            // Its help is for a program, and we have the box.
            (None, Err(error)) => match error.to_string() {
                cause if cause.starts_with("nothing") => RichText::new(
                    "Record the game to go back in time, and to ask who changed a value.",
                )
                .weak(),
                cause => warning(cause.replace('\n', " ")),
            },
        }
    }
}

fn show_slider(ui: &mut Ui, game: &mut Game) {
    let (history, now) = (game.timeline.history().ok(), game.timeline.current(game.world));
    let (first, last, current) =
        history.map_or((now, now, now), |it| (it.first, it.last, it.current));
    ui.monospace(format!("tick {current:<6}"));
    from_left(ui, |ui| {
        ui.spacing_mut().slider_width = ui.available_width().max(20.0);
        let mut tick = current;
        // With no range at all, the handle would stand in the middle.
        let slider =
            Slider::new(&mut tick, first..=last.max(first + 1)).clamping(SliderClamping::Edits);
        let slider = slider.show_value(false).smart_aim(false).trailing_fill(true);
        if named(ui.add_enabled(first < last, slider), "History").changed() && tick != current {
            game.seek(tick);
        }
    });
}

fn describe(Stepped { ran, was_skipped, next, tick, .. }: Stepped) -> String {
    let name = |turn: Turn| match turn.group_tick {
        Some(tick) => format!("{} (its tick {tick})", turn.name),
        None => turn.name.to_owned(),
    };
    let ran = ran.map_or_else(|| "nothing".to_owned(), name);
    let verb = if was_skipped { "skipped" } else { "ran" };
    match next {
        Some(next) => format!("Tick {tick}: {verb} {ran}, next is {}", name(next)),
        None => format!("Tick {tick}: {verb} {ran}, and the frame has ended"),
    }
}
