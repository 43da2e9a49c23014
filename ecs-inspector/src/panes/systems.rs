//! The schedule as a tree, with each member's switch, and the mean time and wait of it and its jobs.

use std::time::Duration;

use ecs_core::{MemberInfo, MemberKind, Timing};
use egui::{Align, Checkbox, Layout, RichText, Ui};

use super::scrolling;
use crate::game::Game;

pub(super) fn show(ui: &mut Ui, game: &mut Game) {
    let roots = match game.schedule.members() {
        Ok(roots) => roots,
        Err(error) => {
            ui.label(error.to_string());
            return;
        }
    };
    let id = ui.id().with("every member");
    let mut all = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    ui.checkbox(&mut all, RichText::new("Playback points and empty groups").weak());
    ui.data_mut(|data| data.insert_temp(id, all));
    ui.horizontal(|ui| {
        let timing = game.schedule.frame_timing();
        if timing.is_some() {
            ui.weak("Frame: mean and wait in ms");
            show_timing(ui, timing);
        } else if ui.button("Measure times").on_hover_text("From the next frame on").clicked() {
            game.schedule.set_timing(true);
        }
    });
    scrolling(ui, |ui| show_all(ui, game, &roots, all));
}

fn show_all(ui: &mut Ui, game: &mut Game, members: &[MemberInfo], all: bool) {
    for member in members {
        if !(all || has_system(member) || holds_next(game, member)) {
            continue;
        }
        ui.horizontal(|ui| show_one(ui, game, member));
        for job in member.jobs.iter().filter(|_| member.skipped.is_none()) {
            ui.horizontal(|ui| {
                let variant = job.variant.map_or(String::new(), |variant| format!("{variant}, "));
                ui.add_space(ui.spacing().indent);
                ui.weak(format!("job {}", job.name)).on_hover_text(format!("{variant}{}", job.isa));
                show_timing(ui, job.timing);
            });
        }
        if member.kind == MemberKind::Group {
            ui.indent(member.id, |ui| show_all(ui, game, &member.members, all));
        }
    }
}

fn has_system(member: &MemberInfo) -> bool {
    member.kind == MemberKind::System || member.members.iter().any(has_system)
}

fn is_next(game: &Game, member: &MemberInfo) -> bool {
    let next = game.timeline.last_step().and_then(|step| step.next);
    next.is_some_and(|turn| (turn.name, turn.kind) == (member.name, member.kind))
}

fn holds_next(game: &Game, member: &MemberInfo) -> bool {
    is_next(game, member) || member.members.iter().any(|member| holds_next(game, member))
}

fn show_one(ui: &mut Ui, game: &mut Game, member: &MemberInfo) {
    let name = match member.kind {
        MemberKind::Group => RichText::new(member.name).strong(),
        MemberKind::PlaybackPoint => RichText::new(member.name).italics(),
        _ => RichText::new(member.name),
    };
    let mut enabled = member.enabled;
    if ui.add_enabled(game.is_editable(), Checkbox::new(&mut enabled, name)).changed() {
        let id = member.id;
        game.edit_schedule(move |schedule| _ = schedule.set_member_enabled(id, enabled));
    }
    if is_next(game, member) {
        let mark = ui.colored_label(ui.visuals().warn_fg_color, "⏴ next");
        let last = ui.data_mut(|data| {
            let id = egui::Id::new("ecs-inspector next member");
            data.get_temp_mut_or(id, None).replace(member.id)
        });
        if last != Some(member.id) {
            mark.scroll_to_me(None);
        }
        return;
    }
    match &member.skipped {
        Some(reason) => {
            let right = Layout::right_to_left(Align::Center);
            ui.with_layout(right, |ui| ui.weak("did not run").on_hover_text(reason));
        }
        None => show_timing(ui, member.timing),
    }
}

fn show_timing(ui: &mut Ui, timing: Option<Timing>) {
    let Some(Timing { frames, mean, worst, wait, .. }) = timing else { return };
    let [mean, worst, wait] = [mean, worst, wait].map(|time: Duration| 1e3 * time.as_secs_f64());
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        ui.monospace(format!("{mean:.3} {wait:6.3}"))
            .on_hover_text(format!("The worst of {frames} frames took {worst:.3} ms"))
    });
}
