//! The keys that pause, step and quit. They are the window's and not the inspector's, since a game has keys of its own.

use ecs_core::{Error, Schedule, Timeline, World};
use kiss3d::egui::{Context, Key};

#[derive(Default)]
pub(super) struct Keys {
    /// Whether a field or a menu had the keyboard after the last picture. Escape takes it from them before we look.
    were_taken: bool,
    pub(super) wants_to_quit: bool,
}

impl Keys {
    /// Call it after all the widgets.
    pub(super) fn handle(
        &mut self,
        context: &Context,
        timeline: &mut Timeline,
        schedule: &mut Schedule,
        world: &mut World,
    ) -> Result<(), Error> {
        let are_taken = context.egui_wants_keyboard_input() || context.any_popup_open();
        if std::mem::replace(&mut self.were_taken, are_taken) || are_taken {
            return Ok(());
        }
        let pressed = |key| context.input(|input| input.key_pressed(key));
        self.wants_to_quit |= pressed(Key::Escape);
        if pressed(Key::Space) && timeline.is_paused() {
            timeline.resume(schedule, world)?;
        } else if pressed(Key::Space) {
            timeline.pause();
        } else if pressed(Key::ArrowRight) {
            timeline.step_frame(schedule, world)?;
        } else if pressed(Key::ArrowDown) {
            timeline.step_system(schedule, world)?;
        } else if pressed(Key::ArrowLeft) {
            let history = timeline.history()?;
            let back = u64::from(!timeline.is_within_frame());
            finish_frame(timeline, schedule, world)?;
            timeline.seek(
                schedule,
                world,
                history.current.saturating_sub(back).max(history.first),
            )?;
        }
        Ok(())
    }
}

/// Runs the rest of a frame that is being stepped through.
pub(super) fn finish_frame(
    timeline: &mut Timeline,
    schedule: &mut Schedule,
    world: &mut World,
) -> Result<(), Error> {
    if timeline.is_within_frame() { timeline.step_frame(schedule, world) } else { Ok(()) }
}
