//! The schedule as a tree, with each member's switch, and the mean time and wait of it and its jobs.

use std::time::Duration;

use ecs_core::{MemberInfo, MemberKind, Schedule, Timing};
use kiss3d::egui::{Align, Id, Layout, RichText, ScrollArea, Ui};

pub(super) fn show(ui: &mut Ui, schedule: &mut Schedule) {
    let roots = match schedule.members() {
        Ok(roots) => roots,
        Err(error) => {
            ui.label(error.to_string());
            return;
        }
    };
    let id = Id::new("every member");
    let mut all = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    ui.checkbox(&mut all, RichText::new("Playback points and empty groups").weak());
    ui.data_mut(|data| data.insert_temp(id, all));
    ui.horizontal(|ui| {
        ui.weak("Frame: mean and wait in ms");
        show_timing(ui, schedule.frame_timing());
    });
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| show_all(ui, schedule, &roots, all));
}

fn show_all(ui: &mut Ui, schedule: &mut Schedule, members: &[MemberInfo], all: bool) {
    for member in members.iter().filter(|member| all || has_system(member)) {
        ui.horizontal(|ui| show_one(ui, schedule, member));
        for job in member.jobs.iter().filter(|_| member.skipped.is_none()) {
            ui.horizontal(|ui| {
                let variant = job.variant.map_or(String::new(), |variant| format!("{variant}, "));
                ui.add_space(ui.spacing().indent);
                ui.weak(format!("job {}", job.name)).on_hover_text(format!("{variant}{}", job.isa));
                show_timing(ui, job.timing);
            });
        }
        if member.kind == MemberKind::Group {
            ui.indent(member.id, |ui| show_all(ui, schedule, &member.members, all));
        }
    }
}

fn has_system(member: &MemberInfo) -> bool {
    member.kind == MemberKind::System || member.members.iter().any(has_system)
}

fn show_one(ui: &mut Ui, schedule: &mut Schedule, member: &MemberInfo) {
    let name = match member.kind {
        MemberKind::Group => RichText::new(member.name).strong(),
        MemberKind::PlaybackPoint => RichText::new(member.name).italics(),
        _ => RichText::new(member.name),
    };
    let mut enabled = member.enabled;
    if ui.checkbox(&mut enabled, name).changed() {
        schedule.set_member_enabled(member.id, enabled);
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
